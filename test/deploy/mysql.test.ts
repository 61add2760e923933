import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { createPool, type Pool } from 'mysql2/promise';
import { startMysql } from '../../src/tools/dev-stack/mysql.ts';
import type { PrivateServer } from '../../src/tools/dev-stack/server.ts';
import { audit, settled } from '../support/auditor.ts';
import { makeCertificates } from '../support/certificates.ts';
import { Deployment } from '../support/deployment.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import { MockServer } from '../support/mock-server.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../support/wait.ts';
import { ENCODED_PASSWORD, expectNoPassword, expectRefusal, PASSWORD, UNCERTIFIED_HOSTS } from './logins.ts';

const TO_SERVE = 'SELECT, INSERT, UPDATE, DELETE';
const USERS = { server: TO_SERVE, migrator: `${TO_SERVE}, CREATE, ALTER` };
// What hosted servers commonly insist on. Each server ignores the other's `loose` options.
const AS_HOSTED = [
  '--log-bin=binlog',
  '--server-id=1',
  '--loose-gtid-mode=ON',
  '--loose-enforce-gtid-consistency=ON',
  '--loose-sql-require-primary-key=ON',
  '--loose-innodb-force-primary-key=ON',
];

/** Its database is on a server of its own, since the shared one has no certificate. */
class SecureDeployment extends Deployment {
  pool?: Pool;

  override async sql(statement: string, ...values: unknown[]) {
    const [rows] = await this.pool!.query(statement, values);
    return rows as any[];
  }
}

describe('MySQL over TLS, for users with the least privileges', () => {
  const shop = new SecureDeployment();
  let mysql: PrivateServer;
  let hookStatus = 204;
  let hooksTaken = 0;
  const hooks = new MockServer((_request, response) => {
    if (hookStatus === 204) hooksTaken++;
    response.writeHead(hookStatus).end();
  });
  const urlOf = (user: keyof typeof USERS) =>
    `mysql://${user}:${ENCODED_PASSWORD}@localhost:${mysql.port}/doorbuster?ssl=true`;
  const refused = (DATABASE_URL: string, advice: string, settings = {}) =>
    expectRefusal(shop, 'serve', { DATABASE_URL, ...settings }, 'DATABASE_URL', advice);

  before(async function () {
    this.timeout(INSTALL_MS);
    const { ca, cert, key } = await makeCertificates();
    mysql = await startMysql({
      dir: await temporaryDir(),
      args: [`--ssl-cert=${cert}`, `--ssl-key=${key}`, ...AS_HOSTED],
    });
    await hooks.open();
    await shop.open({ broker: 'embedded', instances: 0, migrated: false });
    shop.pool = createPool({ uri: mysql.url, timezone: 'Z', decimalNumbers: true });
    for (const [user, privileges] of Object.entries(USERS)) {
      await shop.sql("CREATE USER ?@'%' IDENTIFIED BY ? REQUIRE SSL", user, PASSWORD);
      await shop.sql(`GRANT ${privileges} ON doorbuster.* TO ?@'%'`, user);
    }
    Object.assign(shop.settings, {
      DATABASE_URL: urlOf('server'),
      NODE_EXTRA_CA_CERTS: ca,
      WEBHOOK_URL: hooks.url,
      WEBHOOK_SECRET: `whsec_${randomBytes(32).toString('base64')}`,
    });
  });

  after(async () => {
    await shop.close();
    await shop.pool?.end();
    hooks.close();
    await mysql?.stop();
  });

  async function expectSuccess(args: string[], settings = {}) {
    const result = await shop.run(args, settings);
    expect(result.code, result.stdout + result.stderr).to.equal(0);
    return result.stdout;
  }

  it('migrates, and names the privileges that a user lacks for it', async () => {
    await expectRefusal(shop, 'migrate', {}, 'DATABASE_URL', 'CREATE and ALTER');
    await expectSuccess(['migrate'], { DATABASE_URL: urlOf('migrator') });
    await Promise.all([shop.start(), shop.start({ DATABASE_URL: urlOf('server').replace('localhost', '127.0.0.1') })]);
  });

  it('sells exactly its stock in a rush on a campaign', async () => {
    const sales = await atOnce(2, () => shop.sale({ quantity: 20, campaign: 'shoe' }));
    await atOnce(200, (index) => shop.order(sales[index % 2]!, { buyer: `buyer-${index >> 1}` }));
    for (const sale of sales) expect(await audit(shop, sale)).to.equal(20);
  });

  it("takes every step of an order's life, and tells of each in the feed", async () => {
    const sale = await shop.sale();
    bodyOf(await shop.admin('PATCH', `/items/${sale.sku}`, { name: 'Théière 🫖' }));
    for (const path of [`/items/${sale.sku}`, `/sales/${sale.id}`]) bodyOf(await shop.restock(path, 1));
    const order = await shop.buy(sale, { metadata: { size: 42, note: "it's \\ é" } });
    bodyOf(await shop.transition('extend', order, { payBy: secondsFromNow(3600) }));
    await shop.expire(order);
    bodyOf(await shop.pay(order));
    bodyOf(await shop.transition('ship', order));
    expect(bodyOf(await shop.receive(order)).metadata).to.deep.equal({ size: 42, note: "it's \\ é" });

    const cancelled = (await shop.outcome(await shop.enqueue(sale))).order;
    bodyOf(await shop.cancel(cancelled));
    expectProblem(await shop.pay(cancelled), 409, 'refund_due');
    const [refund] = (await shop.read('/refunds?status=due')).data;
    bodyOf(await shop.admin('POST', `/refunds/${refund.id}/complete`));

    const { data } = await shop.read('/events?limit=1000');
    expect(data.filter((event) => event.data.id === order.id).map(({ type }) => type)).to.include.members(
      ['created', 'expired', 'paid', 'shipped', 'received'].map((step) => `order.${step}`),
    );
    expect(await audit(shop, { ...sale, quantity: 6 })).to.equal(1);
  });

  it('delivers webhooks, and retries one that failed', async () => {
    const events = (await shop.read('/events?limit=1000')).data.length;
    await eventually(() => expect(hooksTaken).to.be.at.least(events));
    hookStatus = 500;
    await shop.buy(await shop.sale());
    await eventually(async () => expect((await shop.read('/failing-webhooks')).data).not.to.be.empty);
    hookStatus = 204;
    bodyOf(await shop.admin('POST', '/failing-webhooks/retry'));
    await eventually(async () => expect((await shop.read('/failing-webhooks')).data).to.be.empty);
  });

  it('lists, exports and audits', async () => {
    const sale = await shop.sale();
    const order = await shop.buy(sale);
    await settled(shop, sale);
    for (const list of ['items', 'sales', 'orders', 'stock-logs']) {
      const { data, next } = await shop.read(`/${list}?limit=1`);
      expect((await shop.read(`/${list}?limit=1&after=${next}`)).data, list)
        .to.have.length(1)
        .and.not.eql(data);
    }
    for (const path of ['/v1/sales', `/v1/sales/${sale.id}`, '/v1/orders']) {
      expect(JSON.stringify(bodyOf(await shop.call('GET', path, { token: tokenFor(order.buyerId) })))).to.include(
        'USD',
      );
    }
    const csv = await shop.admin('GET', `/orders?saleId=${sale.id}`, undefined, { headers: { accept: 'text/csv' } });
    expect(bodyOf(csv)).to.include(order.id);
    expect((await shop.read('/unreadable-messages')).data).to.deep.equal([]);
    expect((await shop.read(`/sales/${sale.id}/pulse`)).stockLogs).to.include({ committed: 1 });
    expect((await shop.read('/status')).servers.mysql).to.equal('up');
    await expectSuccess(['audit']);
  });

  it('rehearses', async () => {
    const report = await expectSuccess(['rehearse', '--url', shop.instances[0]!.url, '--buyers', '300']);
    expect(report).to.include('20 of 20 units');
  });

  it('prunes', async () => {
    await shop.sql('UPDATE stock_logs SET created_at = created_at - INTERVAL 31 DAY');
    await shop.start({ role: 'worker' });
    await eventually(async () => expect(await shop.sql('SELECT id FROM stock_logs')).to.be.empty);
    await expectSuccess(['audit']);
  });

  it('has logged no password, and no statement that was denied or not understood', () => {
    for (const instance of shop.instances) {
      expectNoPassword(instance);
      expect(instance.stdout).not.to.match(/denied|SQL syntax/);
    }
  });

  it('refuses a CA that is not trusted, unless it is told not to verify', async () => {
    const untrusted = { NODE_EXTRA_CA_CERTS: undefined };
    await refused(urlOf('server'), 'NODE_EXTRA_CA_CERTS', untrusted);
    await expectSuccess(['migrate'], { ...untrusted, DATABASE_URL: urlOf('server').replace(/true$/, 'unverified') });
  });

  it("refuses another host's certificate", () =>
    Promise.all(
      UNCERTIFIED_HOSTS.map((host) => refused(urlOf('server').replace('localhost', host), 'does not match')),
    ));

  it('names a wrong password, and the lack of TLS', () =>
    Promise.all([
      refused(urlOf('server').replace(ENCODED_PASSWORD, 'hunter2'), 'user and password'),
      refused(urlOf('server').replace('?ssl=true', ''), '?ssl=true'),
    ]));
});
