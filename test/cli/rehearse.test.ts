import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { Database } from '../../db/database.ts';
import { audit } from '../../src/features/maintenance/audit.ts';
import { formatEnvFile } from '../../src/tools/dev-stack/env-file.ts';
import { useDeployment } from '../support/deployment.ts';
import { Program, run } from '../support/program.ts';
import { temporaryDir } from '../support/servers.ts';
import { eventually } from '../support/wait.ts';

describe('doorbuster rehearse', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  const args = (buyers: number, units: number) =>
    `rehearse --url ${shop.instances[0]!.url} --connections 32 --buyers ${buyers} --units ${units}`.split(' ');
  const rows = () =>
    Promise.all(
      [
        'items',
        'sales',
        'orders',
        'stock_logs',
        'campaigns',
        'carts',
        'cart_lines',
        'entries',
        'entry_counts',
        'entry_lines',
        'line_places',
        'line_demand',
        'line_departures',
        'draws',
      ].map((table) => shop.sql(`SELECT * FROM ${table}`)),
    );
  const rushedOrders = () => shop.sql("SELECT id FROM orders WHERE item_name = 'Rehearsal item' LIMIT 1500");
  let shopRows: unknown;

  before(async () => {
    await shop.buy(await shop.sale());
    await shop.buy(await shop.sale({ rehearsal: true }));
    await eventually(async () => expect(await shop.sql('SELECT id FROM stock_logs WHERE unsettled')).to.be.empty);
    shopRows = await rows();
  });

  async function expectShopAsBefore() {
    expect(await rows()).to.deep.equal(shopRows);
    expect(await shop.sql('SELECT size FROM events')).to.deep.equal([{ size: 1 }]);
  }

  it('reports as text, with the settings in DATA_DIR', async () => {
    const DATA_DIR = await temporaryDir();
    const PORT = new URL(shop.instances[0]!.url).port;
    await writeFile(join(DATA_DIR, 'env'), formatEnvFile({ ...shop.settings, PORT }));
    const { code, stdout, stderr } = await run(['rehearse', '--buyers', '300'], { DATA_DIR });
    expect(code, stderr).to.equal(0);
    expect(stdout).to.include('20 of 20 units').and.include('280 sold_out').and.include('ok: every promise holds');
    await expectShopAsBefore();
  });

  it('rushes sales that share a capacity, with single orders or with carts', async () => {
    for (const [options, orders] of [
      ['--sales 3', 20],
      ['--sales 4 --lines 3', 18],
    ] as const) {
      const { stdout, stderr } = await shop.run([...args(100, 20), ...options.split(' '), '--json']);
      expect(JSON.parse(stdout), stderr).to.deep.include({ ok: true, orders, problems: [] });
      await expectShopAsBefore();
    }
  });

  it('rehearses a draw, alone or over sales that share a capacity', async () => {
    const { stdout, stderr } = await shop.run([...args(2500, 20), '--draw']);
    expect(stdout, stderr)
      .to.include('Entries   2,500')
      .and.include('20 of 20 units')
      .and.include('ok: every promise holds');
    const shared = await shop.run([...args(100, 20), '--draw', '--sales', '3', '--json']);
    expect(JSON.parse(shared.stdout), shared.stderr).to.deep.include({ ok: true, orders: 20, problems: [] });
    await expectShopAsBefore();
  });

  it('exits 1 when a draw is not stored as its seed gives it', async () => {
    await shop.sql('CREATE TRIGGER fault BEFORE INSERT ON line_places FOR EACH ROW SET NEW.number = 31 - NEW.number');
    const { code, stdout } = await shop.run([...args(30, 5), '--draw']).finally(() => shop.sql('DROP TRIGGER fault'));
    expect(code).to.equal(1);
    expect(stdout).to.include('wrong_draw').and.include('line_jumped');
    await expectShopAsBefore();
  });

  it('exits 1 when orders are not stored as they were told', async () => {
    await shop.sql("CREATE TRIGGER fault BEFORE INSERT ON orders FOR EACH ROW SET NEW.buyer_id = CONCAT('x', NEW.id)");
    const { code, stdout } = await shop.run([...args(5, 9), '--json']).finally(() => shop.sql('DROP TRIGGER fault'));
    expect(code).to.equal(1);
    expect(JSON.parse(stdout)).to.include({ ok: false, orders: 5 });
    expect(stdout).to.include('lost_order: 5');
    await expectShopAsBefore();
  });

  it('spares a running rehearsal, and cleans up after Ctrl-C', async () => {
    const running = new Program([...args(1e6, 1e6), '--connections', '1'], shop.settings);
    await eventually(async () => expect(await rushedOrders()).not.to.be.empty);
    const { stdout, stderr } = await shop.run([...args(50, 10), '--json']);
    expect(JSON.parse(stdout)).to.deep.include({ ok: true, orders: 10, refusals: { sold_out: 40 } });
    expect(stderr).not.to.include('Removing');
    running.signal('SIGINT');
    expect(await running.exited, running.stderr).to.equal(130);
    await expectShopAsBefore();
  });

  it('removes what a killed rehearsal left, while orders expire, with no false alarm', async () => {
    const killed = new Program(args(1e6, 1e6), shop.settings);
    await eventually(async () => expect(await rushedOrders()).to.have.length(1500));
    await killed.kill();
    await shop.fallDue(...(await rushedOrders()).slice(300));
    const next = shop.run(args(5, 5));
    const done = next.then(() => true);
    const database = new Database(shop.settings.DATABASE_URL!);
    try {
      do expect((await audit(database, undefined, 10))!.problems).to.deep.equal([]);
      while (!(await Promise.race([done, Promise.resolve(false)])));
    } finally {
      await database.close();
    }
    expect((await next).stderr).to.include('Removing');
    await expectShopAsBefore();
  });

  it('names what is wrong with its settings', async () => {
    const wrong = 'not-what-the-instance-has';
    const jwks = { JWT_SECRET: '', JWKS_URL: shop.instances[0]!.url, JWT_ISSUER: 'login', JWT_AUDIENCE: 'shop' };
    const stopped = await shop.start();
    await stopped.kill();
    const cases = [
      [['--url', stopped.url], {}, 'Cannot reach an instance'],
      [[], { ADMIN_TOKEN: wrong }, 'refuses ADMIN_TOKEN'],
      [[], { JWT_SECRET: wrong }, 'Set JWT_SECRET'],
      [[], jwks, 'extra instance'],
      [['--url', shop.instances[0]!.url.replace('http', 'https')], {}, 'does not speak https'],
      [['--buyers', 'many'], {}, '--buyers must be a whole number'],
    ] as const;
    for (const [more, settings, message] of cases) {
      const { code, stderr } = await shop.run([...args(5, 5), ...more], settings);
      expect(stderr).to.include(message);
      expect(code).to.equal(1);
    }
    await expectShopAsBefore();
  });

  it('kills each part of a private stack while units are selling', async () => {
    const TMPDIR = await temporaryDir();
    const command = 'rehearse --chaos --broker embedded --buyers 2000 --connections 32 --json'.split(' ');
    const { code, stdout, stderr } = await shop.run(command, { TMPDIR, QUEUE_SIZE: 'not for the private stack' });
    expect(code, stdout + stderr).to.equal(0);
    const { orders, kills } = JSON.parse(stdout);
    expect(orders).to.equal(1000);
    expect(kills.map(({ part }: any) => part)).to.have.members(['instance 1', 'instance 2', 'Redis', 'MySQL']);
    for (const { ordered } of kills) expect(ordered).to.be.within(1, 999);
    expect(await readdir(TMPDIR)).to.be.empty;
    await expectShopAsBefore();
  });
});
