import { readFile } from 'node:fs/promises';
import { expect } from 'chai';
import { execa } from 'execa';
import { Program } from '../support/program.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';

describe('The example shop and the walk-throughs', () => {
  let dev: Program;
  let DATA_DIR: string;
  const run = async (file: string) => (await execa('tsx', [file], { preferLocal: true, env: { DATA_DIR } })).stdout;

  before(async function () {
    this.timeout(INSTALL_MS);
    DATA_DIR = await temporaryDir();
    dev = new Program(['dev'], { DATA_DIR, PORT: '0' });
    await dev.printed(/Doorbuster is running/);
  });
  after(() => dev.stop());

  it('runs against the dev stack, again and again, and prints what its guide shows', async () => {
    const guide = await readFile('docs/connect-a-shop.md', 'utf8');
    const shown = /\$ npx tsx docs\/example-shop\.ts\n([^`]+)\n```/.exec(guide)![1];
    expect([await run('docs/example-shop.ts'), await run('docs/example-shop.ts')]).to.deep.equal([shown, shown]);
  });

  for (const page of ['docs/sell-a-drop.md', 'docs/sell-tickets.md']) {
    it(`prints what ${page} shows, when its commands are run`, async () => {
      const commands = [...(await readFile(page, 'utf8')).matchAll(/```sh\n(.*?)```/gs)]
        .map(([, block]) => block)
        .join('');
      const shown = [...commands.matchAll(/# → (.*)/g)].map(([, line]) => line);
      const { stdout } = await execa('bash', ['-euo', 'pipefail', '-c', commands], {
        env: { DATA_DIR, no_proxy: '127.0.0.1' },
      });
      expect(stdout.split('\n')).to.deep.equal(shown).and.have.length.above(5);
    });
  }

  it('runs unchanged as it was released', async () => {
    expect((await run('test/upgrade/releases/4689e99-example-shop.ts')).split('\n')).to.deep.equal([
      'buyer-1: unpaid',
      'buyer-2: sold_out',
      'payment-1: paid',
      'payment-2: refund_due',
      'event: order.created',
      'event: order.paid',
      'event: payment.refund_due',
      'payment-2: refunded',
    ]);
  });
});
