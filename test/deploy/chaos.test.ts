import { expect } from 'chai';
import type { BrokerName } from '../../src/broker/names.ts';
import { closingFigures } from '../chaos/report.ts';
import { runChaos } from '../chaos/run.ts';
import { INSTALL_MS } from '../support/servers.ts';

async function faultsSurvived(broker: BrokerName, seed: number) {
  const report = await runChaos({ seed, broker, seconds: 3, faults: 6, orders: 500 });
  expect(report.ledger.violations, closingFigures(report)).to.be.empty;
  return report.ledger.faults.counts;
}

describe('a short chaos run', function () {
  this.timeout(INSTALL_MS);

  // Each seed deals that kill among its first faults.
  it('keeps the promises with no broker', async () => {
    expect(await faultsSurvived('embedded', 137)).to.include.keys('kill -9 an instance');
  });

  it('keeps the promises on RabbitMQ', async () => {
    expect(await faultsSurvived('rabbitmq', 14804)).to.include.keys('kill -9 the broker');
  });
});
