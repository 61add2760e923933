import { expect } from 'chai';
import { audit } from '../support/auditor.ts';
import { withDeployment } from '../support/deployment.ts';
import { send } from '../support/http.ts';
import { Instance } from '../support/instance.ts';
import { atOnce, eventually } from '../support/wait.ts';

const linesOf = ({ stdout }: Instance, msg: string) =>
  stdout
    .split('\n')
    .filter((line) => line.endsWith(`"msg":"${msg}"}`))
    .map((line) => JSON.parse(line));

/** Resolves to the process ids of the workers that have been ready, once there are so many. */
function readyPids(instance: Instance, count: number) {
  return eventually(() => {
    const pids = linesOf(instance, 'ready').map(({ pid }) => pid);
    expect(pids).to.have.length(count);
    return pids;
  });
}

async function startTwo(shop) {
  const instance = new Instance(['serve', '--workers', '2'], shop.settings);
  const pids = await readyPids(instance, 2);
  instance.url = linesOf(instance, 'listening')[0].url;
  shop.instances.push(instance);
  return { instance, pids };
}

/** Each order has a new connection, so only the worker that is not frozen can take it. */
async function buyBeside(frozenPid: number, shop, sale, count: number) {
  process.kill(frozenPid, 'SIGSTOP');
  await atOnce(count, () => shop.buy(sale, { headers: { connection: 'close' } })).finally(() =>
    process.kill(frozenPid, 'SIGCONT'),
  );
}

describe('serve --workers', () => {
  it(
    'sells through every worker on one port, and gives the metrics of all',
    withDeployment({ broker: 'embedded' }, async (shop) => {
      const { instance, pids } = await startTwo(shop);
      const close = { headers: { connection: 'close' } };
      const { sku } = (await shop.admin('POST', '/items', { sku: 'kettle', name: 'Kettle', stock: 10 }, close)).body;
      const terms = { sku, price: 1999, currency: 'USD', quantity: 10 };
      const { body: sale } = await shop.admin('POST', '/sales', terms, close);
      await buyBeside(pids[1], shop, sale, 3);
      await buyBeside(pids[0], shop, sale, 4);
      expect(await instance.metrics()).to.include({
        'orders_total{worker="1"}': 3,
        'orders_total{worker="2"}': 4,
        'server_up{server="mysql",worker="2"}': 1,
        'order_request_duration_seconds_count{worker="1"}': 3,
      });
      expect(await audit(shop, sale)).to.equal(7);
      await instance.stop();
    }),
  );

  it(
    'replaces a worker that dies, and gives the new one no request before it is ready',
    withDeployment({ broker: 'embedded' }, async (shop) => {
      const { instance, pids } = await startTwo(shop);
      process.kill(pids[0], 'SIGKILL');
      await instance.printed(/a worker has ended/);
      const statuses = new Set<number>();
      while (linesOf(instance, 'ready').length < 3) {
        statuses.add((await send(instance.url, 'GET', '/readyz', { headers: { connection: 'close' } })).status);
      }
      expect([...statuses]).to.deep.equal([200]);
      expect(new Set(linesOf(instance, 'listening').map(({ url }) => url)).size).to.equal(1);
      await eventually(async () =>
        expect(await instance.metrics()).to.include.keys('orders_total{worker="1"}', 'orders_total{worker="2"}'),
      );
      await instance.stop();
    }),
  );

  it(
    'drains all at SIGTERM, and exits 0',
    withDeployment({}, async (shop) => {
      const { instance, pids } = await startTwo(shop);
      const sale = await shop.sale({ quantity: 50 });
      await shop.buy(sale);
      const queued = await atOnce(40, () => shop.enqueue(sale));
      expect(await instance.stop()).to.equal(0);
      expect(linesOf(instance, 'stopped').map(({ pid }) => pid)).to.have.members(pids);

      shop.instances = [];
      await shop.start();
      for (const attempt of queued) expect(await shop.outcome(attempt)).to.include({ status: 'ordered' });
      expect(await audit(shop, sale)).to.equal(41);
    }),
  );

  it(
    'leaves no worker when the primary is killed',
    withDeployment({ broker: 'embedded' }, async (shop) => {
      const { instance } = await startTwo(shop);
      // The workers share its output, so this waits for them too.
      await instance.kill();
      expect(await send(instance.url, 'GET', '/healthz').catch(({ code }) => code)).to.equal('ECONNREFUSED');
    }),
  );

  it(
    'says once why it cannot start, and refuses a count that is not one',
    withDeployment({ broker: 'embedded', migrated: false }, async (shop) => {
      const { code, stderr } = await shop.run(['serve', '--workers', '3']);
      expect(code).to.equal(1);
      expect(stderr.match(/doorbuster migrate/g)).to.have.length(1);
      for (const count of ['0', '1.5', 'many', '65']) {
        expect((await shop.run(['serve', '--workers', count])).stderr).to.include('from 1 to 64, or "auto"');
      }
      expect((await shop.run(['serve', '--workers', 'auto'])).stderr).to.include('doorbuster migrate');
    }),
  );
});
