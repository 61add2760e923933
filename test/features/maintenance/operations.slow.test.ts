import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { settled } from '../../support/auditor.ts';
import { useDeployment, withDeployment } from '../../support/deployment.ts';
import { bodyOf, expectInvalid, expectProblem } from '../../support/http.ts';
import { atOnce } from '../../support/wait.ts';

const OPERATIONS = [
  'GET /healthz',
  'GET /readyz',
  'GET /openapi.json',
  'GET /v1/time',
  'GET /v1/sales',
  'GET /v1/sales/{}',
  'POST /v1/sales/{}/orders',
  'POST /v1/sales/{}/passes',
  'POST /v1/sales/{}/challenges',
  'GET /v1/admin/sales/{}/waiting-room',
  'GET /v1/orders',
  'GET /v1/orders/{}',
  'GET /v1/admin/items',
  'POST /v1/admin/items',
  'GET /v1/admin/items/{}',
  'PATCH /v1/admin/items/{}',
  'POST /v1/admin/items/{}/restock',
  'GET /v1/admin/sales',
  'POST /v1/admin/sales',
  'GET /v1/admin/sales/{}',
  'PATCH /v1/admin/sales/{}',
  'POST /v1/admin/sales/{}/restock',
  'GET /v1/admin/sales/{}/audit',
  'GET /v1/admin/sales/{}/pulse',
  'GET /v1/admin/stock-logs',
  'GET /v1/admin/orders',
  'GET /v1/admin/orders/{}',
  'POST /v1/orders/{}/cancel',
  'POST /v1/orders/{}/receive',
  'POST /v1/admin/orders/{}/pay',
  'POST /v1/admin/orders/{}/extend',
  'POST /v1/admin/orders/{}/ship',
  'POST /v1/admin/orders/{}/cancel',
  'GET /v1/admin/refunds',
  'POST /v1/admin/refunds/{}/complete',
  'GET /v1/admin/events',
  'GET /v1/admin/failing-webhooks',
  'POST /v1/admin/failing-webhooks/retry',
  'GET /v1/admin/status',
];

describe('routes for running the service', () => {
  const shop = useDeployment({ instances: 1 });

  it('shows each stock log, and who applied it', async () => {
    const sale = await shop.sale({ limitPerBuyer: 2 });
    await shop.buy(sale, { quantity: 2 });
    await settled(shop, sale);
    const { data } = await shop.read(`/stock-logs?saleId=${sale.id}&status=committed`);
    expect(data).to.have.lengthOf(1);
    expect(data[0]).to.include({ saleId: sale.id, sku: sale.sku, kind: 'purchase', quantity: 2, status: 'committed' });
    expect(data[0]).to.include({ decidedBy: 'producer', stockAppliedBy: 'consumer', salesAppliedBy: 'consumer' });
    expect((await shop.read(`/stock-logs?saleId=${sale.id}&status=pending`)).data).to.be.empty;
    expectInvalid(await shop.admin('GET', '/stock-logs?status=done'), 'status');
  });

  it('audits a sale with no false alarm during a rush, and finds a lost order', async () => {
    const sale = await shop.sale({ quantity: 300 });
    const report = () => shop.read(`/sales/${sale.id}/audit`);
    await atOnce(10, async () => {
      for (let round = 0; round < 10; round++) {
        const [during] = await Promise.all([report(), atOnce(3, () => shop.buy(sale))]);
        expect(during).to.deep.include({ ok: true, problems: [] });
      }
    });
    await settled(shop, sale);
    expect(await report()).to.deep.include({ ok: true, settled: true, problems: [] });

    await shop.sql('DELETE FROM orders WHERE sale_id = ? LIMIT 1', sale.id);
    const after = await report();
    expect(after.ok).to.equal(false);
    expect(after.problems).not.to.be.empty;
  });

  it(
    "reports the consumers' lag, and a server that is down, while it stays ready",
    withDeployment({}, async (own) => {
      const redis = await own.proxy('REDIS_URL');
      await own.start({ role: 'api', REDIS_URL: redis.url });
      const lagOf = ({ consumers }) => Object.fromEntries(consumers.map(({ name, behind }) => [name, behind]));
      const idle = await own.read('/status');
      expect(idle).to.deep.include({ servers: { mysql: 'up', redis: 'up', broker: 'up' }, queueDepth: 0 });
      expect(lagOf(idle)).to.deep.equal({ 'decrease-stock': 0, 'increase-sales': 0 });

      await own.buy(await own.sale());
      redis.breakAll('cut');
      const troubled = await own.read('/status');
      expect(troubled.servers).to.deep.equal({ mysql: 'up', redis: 'down', broker: 'up' });
      expect(lagOf(troubled)).to.deep.equal({ 'decrease-stock': 1, 'increase-sales': 1 });
      for (const path of ['/healthz', '/readyz']) bodyOf(await own.call('GET', path));
    }),
  );

  it('tells the time, never from a cache', async () => {
    const askedAt = Date.now();
    const answer = await shop.call('GET', '/v1/time');
    expect(Date.parse(bodyOf(answer).now)).to.be.within(askedAt - 50, Date.now() + 50);
    expect(answer.headers['cache-control']).to.include('no-store');
  });

  it('answers a problem for an unknown route or method', async () => {
    expectProblem(await shop.call('GET', '/v1/nothing'), 404, 'not_found');
    expect((await shop.admin('DELETE', '/items')).status).to.be.oneOf([404, 405]);
  });

  it('describes every route in /openapi.json, and guards each as it says', async () => {
    const document = bodyOf(await shop.call('GET', '/openapi.json'));
    expect(document.openapi).to.match(/^3\.1\./);
    const { location } = await shop.enqueue(await shop.sale());
    const described: string[] = [];
    for (const [template, operations] of Object.entries<object>(document.paths)) {
      for (const [method, operation] of Object.entries(operations)) {
        const name = `${method.toUpperCase()} ${template.replaceAll(/\{\w+\}/g, '{}')}`;
        described.push(name);
        const answer = await shop.call(method, template.replaceAll(/\{\w+\}/g, randomUUID()));
        expect(answer.status === 401, `${name} needs a token`).to.equal(operation.security?.length > 0);
        if (template.startsWith('/v1/admin')) expect(answer.status, name).to.equal(401);
      }
    }
    expect(described).to.include.members([...OPERATIONS, `GET ${location!.replace(/[^/]+$/, '{}')}`]);
    for (const [, pointer] of JSON.stringify(document).matchAll(/"\$ref":"#\/([^"]+)"/g)) {
      expect(document).to.have.nested.property(pointer.replaceAll('/', '.'));
    }
  });
});
