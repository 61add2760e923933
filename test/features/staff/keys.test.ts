import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useDeployment } from '../../support/deployment.ts';
import { bodyOf, expectInvalid, expectProblem } from '../../support/http.ts';
import { tokenFor } from '../../support/tokens.ts';
import { eventually, secondsFromNow } from '../../support/wait.ts';

const words = (text: string) => text.trim().split(/\s+/);
const MONITOR = words('getCaller getStatus getMetrics');
const READ = [
  ...MONITOR,
  ...words(`listItems getItem listSales getSale listCampaigns getCampaign listOrders getOrder getCart listEntries getEntry
    getEntryStats getWaitingRoom getPulse auditSale listEvents listFailingWebhooks listStockLogs listUnreadableMessages`),
];
const MONEY = words('listPayments listRefunds getCampaignReport');
const SERVE = words('extendOrder extendCart cancelOrder cancelCart refundOrder refundPayment retryRefund');
const KEYS = words('createKey listKeys revokeKey');

/** Written out here, so that a slip in the product's table does not pass. */
const ALLOWED: Record<string, (operation: string) => boolean> = {
  owner: () => true,
  manager: (operation) => !KEYS.includes(operation),
  support: (operation) =>
    [...READ, ...MONEY, ...SERVE, ...words('listActions shipOrder changeOrder rejectEntry exportBuyer')].includes(
      operation,
    ),
  warehouse: (operation) => [...READ, ...words('shipOrder changeOrder restockItem')].includes(operation),
  payments: (operation) =>
    [...READ, ...MONEY, ...SERVE, ...words('payOrder payCart completeRefund')].includes(operation),
  viewer: (operation) => [...READ, ...MONEY, 'listActions'].includes(operation),
  metrics: (operation) => MONITOR.includes(operation),
};

describe('keys', () => {
  const shop = useDeployment({ broker: 'embedded' });
  const me = (token: string, via?) => shop.admin('GET', '/me', undefined, { token, via });

  for (const [role, isAllowed] of Object.entries(ALLOWED)) {
    it(`let the role ${role} call just its own routes, as /openapi.json says`, async () => {
      const { token } = await shop.key(role);
      const { paths } = bodyOf(await shop.call('GET', '/openapi.json'));
      let walked = 0;
      for (const [template, operations] of Object.entries<any>(paths)) {
        for (const [method, { operationId, tags, 'x-roles': roles }] of Object.entries<any>(operations)) {
          const { status } = await shop.call(method, template.replaceAll(/\{\w+\}/g, randomUUID()), { token });
          if (tags.includes('buyer')) expect(status, operationId).to.equal(401);
          if (!template.startsWith('/v1/admin') && template !== '/metrics') continue;
          walked++;
          expect(status, operationId).to.be.oneOf(isAllowed(operationId) ? [200, 400, 404] : [403]);
          expect(roles.includes(role), operationId).to.equal(isAllowed(operationId));
        }
      }
      expect(walked).to.be.above(50);
    });
  }

  it('work on every instance at once, are stored hashed, and end everywhere when revoked', async () => {
    const { id, name, token } = await shop.key('viewer');
    for (const via of shop.instances) expect(bodyOf(await me(token, via))).to.deep.equal({ name, role: 'viewer' });
    const stored = JSON.stringify([
      await shop.sql('SELECT * FROM staff_keys'),
      await shop.sql('SELECT * FROM actions'),
      await shop.read('/keys'),
    ]);
    expect(stored).to.include(id).and.not.include(token.slice(4));
    expectProblem(await shop.admin('POST', '/keys', { name: ` ${name} `, role: 'owner' }), 409, 'already_exists');

    const revoked = bodyOf(await shop.admin('POST', `/keys/${id}/revoke`));
    expect(bodyOf(await shop.admin('POST', `/keys/${id}/revoke`))).to.deep.equal(revoked);
    await Promise.all(
      shop.instances.map((via) =>
        eventually(async () => expectProblem(await me(token, via), 401, 'unauthorized'), 5000),
      ),
    );
    await shop.key('viewer', { name });
  });

  it('end when they expire', async () => {
    const { token } = await shop.key('viewer', { expiresAt: secondsFromNow(2) });
    bodyOf(await me(token));
    await eventually(async () => expectProblem(await me(token), 401, 'unauthorized'));
  });

  it('refuse bad input, and tokens that are no key', async () => {
    expectInvalid(await shop.admin('POST', '/keys', { name: '', role: 'root' }), 'name', 'role');
    expectInvalid(
      await shop.admin('POST', '/keys', { name: 'old', role: 'viewer', expiresAt: secondsFromNow(-5) }),
      'expiresAt',
    );
    expectProblem(await shop.admin('POST', '/keys', { name: 'ADMIN_TOKEN', role: 'viewer' }), 409, 'already_exists');
    for (const token of [`dbk_${'0'.repeat(64)}`, tokenFor('buyer', { role: 'owner' })])
      expectProblem(await me(token), 401, 'unauthorized');
  });

  it('keep the status and the metrics, and nothing else, while MySQL is down', async () => {
    const { token } = await shop.key('owner');
    const proxy = await shop.proxy('DATABASE_URL');
    const via = await shop.start({ DATABASE_URL: proxy.url });
    proxy.breakAll('cut');
    await eventually(async () =>
      expect((await shop.admin('GET', '/sales', undefined, { token, via })).body.detail).to.include(
        'key cannot be checked',
      ),
    );
    expect(bodyOf(await shop.admin('GET', '/status', undefined, { token, via })).servers.mysql).to.equal('down');
    expect(bodyOf(await shop.call('GET', '/metrics', { token, via }))).to.include('server="mysql"} 0');
    await via.kill();
  });
});
