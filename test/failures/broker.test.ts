import { expect } from 'chai';
import { writeMessage } from '../../src/infra/broker/message.ts';
import { CONSUMER_NAMES, type ConsumerName, groupOf } from '../../src/infra/broker/names.ts';
import { RocketMqBroker } from '../../src/infra/broker/rocketmq.ts';
import { audit, settled } from '../support/auditor.ts';
import type { Sale } from '../support/client.ts';
import { type Deployment, useDeployment } from '../support/deployment.ts';
import { type FaultProxy, ORDER_COMMIT } from '../support/fault-proxy.ts';
import { bodyOf, tally } from '../support/http.ts';
import { expectOutage, expectSellingResumes, expectUnavailable, win } from '../support/outage.ts';
import { PrivateBroker } from '../support/private-broker.ts';
import { INSTALL_MS } from '../support/servers.ts';
import { together } from '../support/together.ts';
import { atOnce, eventually } from '../support/wait.ts';

// Each deployment is given its broker later, by `adopt`.
const PLAN = { broker: 'embedded', instances: 0, settings: { SWEEP_AFTER_SECONDS: '3600' } } as const;
const UNAPPLIED = { stock: null, sales: null };
const BY_CONSUMERS = { stock: 'consumer', sales: 'consumer' };
const BY_SWEEPER = { stock: 'sweeper', sales: 'sweeper' };
const SWEEPING = { role: 'worker', SWEEP_AFTER_SECONDS: '1' } as const;
/** Where RocketMQ puts a half message that it has stopped asking about. */
const GIVEN_UP = 'TRANS_CHECK_MAX_TIME_TOPIC';

async function appliersOf(shop: Deployment, order: { id: string }) {
  const [appliers] = await shop.sql(
    `SELECT stock_applied_by AS stock, sales_applied_by AS sales FROM stock_logs
     WHERE id = (SELECT stock_log_id FROM orders WHERE id = ?)`,
    order.id,
  );
  return appliers;
}

function applied(shop: Deployment, order: { id: string }, appliers: object) {
  return eventually(async () => expect(await appliersOf(shop, order)).to.deep.equal(appliers), 30_000);
}

/** Buys, with `fault` striking after MySQL has committed and before the message can be. */
async function winAcross(shop: Deployment, mysql: FaultProxy, sale: Sale, fault: () => unknown) {
  const held = mysql.strike({ at: ORDER_COMMIT, on: 'reply', fault: 'stall' });
  const [winner] = await Promise.all([win(shop, sale), held.then(fault).then(() => mysql.heal())]);
  return winner;
}

function groupsOf(namespace: string) {
  return CONSUMER_NAMES.map((name) => groupOf(namespace, name));
}

async function send(client: RocketMqBroker, body: string) {
  await (await client.sendHalf(body)).commit();
}

/** Takes whatever comes next for a consumer group, and never acks it. */
function nextBodies(client: RocketMqBroker, name: ConsumerName, withinMs: number) {
  return eventually(async () => {
    const { bodies } = await client.receive(name);
    expect(bodies, `a message for ${name}`).not.to.be.empty;
    return bodies;
  }, withinMs);
}

describe('With a RocketMQ of its own, and the sweeper out of the way', () => {
  const broker = new PrivateBroker();
  before(function () {
    this.timeout(INSTALL_MS);
    return broker.open(['lagging', 'repeated', 'unanswered', 'impatient', 'survivor'], groupsOf('impatient'));
  });
  after(() => broker.close());

  describe('when messages are late, repeated or dropped', () => {
    together(PLAN, {
      async 'an instance that starts while the consumers lag leaves the count as it is'(shop) {
        broker.adopt(shop, 'lagging');
        await shop.start({ role: 'api' });
        const sale = await shop.sale({ quantity: 5 });
        await atOnce(3, () => shop.buy(sale));
        const via = await shop.start({ role: 'api' });
        expect(await shop.read(`/items/${sale.sku}`)).to.include({ stock: 5, sold: 0 });
        expect(bodyOf(await shop.call('GET', `/v1/sales/${sale.id}`, { via }))).to.include({ remaining: 2 });
        expect(tally(await atOnce(10, () => shop.order(sale, { via })))).to.deep.equal({ 201: 2, sold_out: 8 });

        await shop.start({ role: 'worker' });
        expect(await audit(shop, sale)).to.equal(5);
      },

      async 'each effect comes once, garbage is dead-lettered, and workers that stop leave the queue empty'(shop) {
        broker.adopt(shop, 'repeated');
        const redis = await shop.proxy('REDIS_URL');
        await shop.start({ role: 'api', REDIS_URL: redis.url });
        const sale = await shop.sale({ quantity: 10 });
        for (let bought = 0; bought < 4; bought++) await shop.buy(sale);
        const failing = await shop.sale();
        void redis.strike({ at: [new RegExp(`sale:${failing.id}`)], on: 'request', fault: 'cut' });
        await expectUnavailable(shop, failing);
        await settled(shop, failing);
        const rolledBack = () => shop.sql("SELECT * FROM stock_logs WHERE status = 'rolled_back'");
        const untouched = await rolledBack();
        expect(untouched).to.have.length(1);

        const client = new RocketMqBroker(new URL(broker.proxy.url), shop.settings.NAMESPACE!);
        try {
          await client.connect(async () => 'unknown', CONSUMER_NAMES, AbortSignal.timeout(20_000));
          const copies = (await shop.sql('SELECT id FROM stock_logs')).map(({ id }) => writeMessage([id]));
          await Promise.all(['garbage', ...copies].map((body) => atOnce(3, () => send(client, body))));
          const workers = await atOnce(2, () => shop.start({ role: 'worker' }));
          await applied(shop, await eventually(() => shop.buy(sale)), BY_CONSUMERS);
          await eventually(async () => {
            const { data } = await shop.read('/unreadable-messages');
            expect(data.map(({ body }) => body)).to.deep.equal(['garbage']);
          });
          expect(await rolledBack()).to.deep.equal(untouched);
          expect(await Promise.all(workers.map((worker) => worker.stop()))).to.deep.equal([0, 0]);

          // A poll that a worker left behind would hide the marker for 10 s. And by the time that the marker
          // comes again, so has any message before it that was not acked.
          const marker = writeMessage([untouched[0].id, untouched[0].id]);
          await send(client, marker);
          for (const withinMs of [5000, 30_000]) {
            const deliveries = await Promise.all(CONSUMER_NAMES.map((name) => nextBodies(client, name, withinMs)));
            expect(deliveries).to.deep.equal([[marker], [marker]]);
          }
        } finally {
          await client.close();
        }
        await shop.start({ role: 'worker' });
        expect(await audit(shop, sale)).to.equal(5);
      },

      async 'the sweeper applies an order whose message the broker gave up checking'(shop) {
        broker.adopt(shop, 'unanswered');
        const mysql = await shop.proxy('DATABASE_URL');
        const producer = await shop.start({ role: 'api', DATABASE_URL: mysql.url });
        const sale = await shop.sale();
        expect(await winAcross(shop, mysql, sale, () => producer.kill()).catch((error) => error)).to.be.an('error');
        const [order] = await shop.sql('SELECT id FROM orders');
        await eventually(() => expect(broker.hasStored(GIVEN_UP), 'the broker gave up').to.equal(true), 45_000);

        await shop.start();
        await applied(shop, await shop.buy(sale), BY_CONSUMERS);
        expect(await appliersOf(shop, order)).to.deep.equal(UNAPPLIED);
        await shop.start(SWEEPING);
        await applied(shop, order, BY_SWEEPER);
        expect(await audit(shop, sale, { repairs: ['sweeper'] })).to.equal(2);
      },

      async 'consumers lose nothing when their MySQL is down for longer than the broker retries'(shop) {
        broker.adopt(shop, 'impatient');
        const mysql = await shop.proxy('DATABASE_URL');
        const startWorker = () => shop.start({ role: 'worker', DATABASE_URL: mysql.url });
        await Promise.all([shop.start({ role: 'api' }), atOnce(2, startWorker)]);
        const sale = await shop.sale();
        mysql.breakAll('cut');
        const order = await shop.buy(sale);
        await eventually(() => {
          for (const group of groupsOf('impatient'))
            expect(broker.hasStored(`%DLQ%${group}`), 'dead-lettered').to.equal(true);
        }, 45_000);
        expect(await appliersOf(shop, order)).to.deep.equal(UNAPPLIED);

        mysql.heal();
        await applied(shop, order, BY_CONSUMERS);
        expect(await audit(shop, sale)).to.equal(1);
      },
    });
  });

  describe('when the broker goes down between the MySQL commit and the message commit', () => {
    const shop = useDeployment(PLAN);
    let mysql: FaultProxy;
    // One instance lives through every outage.
    before(async () => {
      broker.adopt(shop, 'survivor');
      mysql = await shop.proxy('DATABASE_URL');
      await shop.start({ DATABASE_URL: mysql.url });
    });

    /** Gives the order whose message commit was lost, once the instance sells and consumes again. */
    async function liveThrough(sale: Sale, outage: () => unknown, comeBack: () => unknown) {
      const winner = await winAcross(shop, mysql, sale, outage);
      try {
        await expectOutage(shop, sale, winner);
        expect(await appliersOf(shop, winner.order)).to.deep.equal(UNAPPLIED);
      } finally {
        await comeBack();
      }
      const [order] = await expectSellingResumes(shop, sale);
      await applied(shop, order, BY_CONSUMERS);
      return winner.order;
    }

    it('replaces the clients on a silent link, and the check-back reaches the new producer', async () => {
      const sale = await shop.sale();
      const { proxy } = broker;
      // The links that lost bytes stay open and silent after the healing.
      const order = await liveThrough(
        sale,
        () => proxy.breakAll('swallow'),
        () => proxy.heal(),
      );
      await applied(shop, order, BY_CONSUMERS);
      expect(await audit(shop, sale)).to.equal(2);
    });

    it('gets the check-back of a broker that was killed and came back', async () => {
      const sale = await shop.sale();
      const order = await liveThrough(
        sale,
        () => broker.kill(),
        () => broker.start(),
      );
      await applied(shop, order, BY_CONSUMERS);
      expect(await audit(shop, sale)).to.equal(2);
    });

    it('needs the sweeper only for what a broker lost with its whole store', async () => {
      const sale = await shop.sale();
      const order = await liveThrough(
        sale,
        () => broker.kill(),
        () => broker.loseStore().then(() => broker.start()),
      );
      expect(await appliersOf(shop, order)).to.deep.equal(UNAPPLIED);
      await shop.start(SWEEPING);
      await applied(shop, order, BY_SWEEPER);
      expect(await audit(shop, sale, { repairs: ['sweeper'] })).to.equal(2);
    });
  });
});
