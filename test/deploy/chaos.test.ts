import { expect } from 'chai';
import { closingFigures } from '../chaos/report.ts';
import { runChaos } from '../chaos/run.ts';
import { INSTALL_MS } from '../support/servers.ts';

describe('a short chaos run', function () {
  this.timeout(INSTALL_MS);

  for (const broker of ['embedded', 'rabbitmq'] as const) {
    it(`keeps the promises on ${broker}`, async () => {
      const report = await runChaos({ seed: 137, broker, seconds: 3, faults: 6, orders: 500 });
      expect(report.ledger.violations, closingFigures(report)).to.be.empty;
    });
  }
});
