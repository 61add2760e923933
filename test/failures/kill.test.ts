import { expect } from 'chai';
import { audit, settled } from '../support/auditor.ts';
import type { Sale } from '../support/client.ts';
import type { Deployment } from '../support/deployment.ts';
import { type Aim, ORDER_COMMIT } from '../support/fault-proxy.ts';
import { type Answer, bodyOf } from '../support/http.ts';
import type { Role } from '../support/instance.ts';
import { sharedRocketMq } from '../support/servers.ts';
import { together } from '../support/together.ts';
import { tokenFor } from '../support/tokens.ts';
import {
  countOrders,
  eventTypes,
  killWhen,
  latestLog,
  makeOverdue,
  NO_SWEEPER,
  PURCHASE,
  REDIS_SCRIPT,
  startBehindProxies,
  TRANSITION_COMMIT,
  untilExpired,
} from './helpers.ts';

/** Something that changes a sale, and is safe to repeat. */
interface Change {
  /** Readies a new sale of 3 units, whose item has 10. */
  prepare?(shop: Deployment, sale: Sale): Promise<unknown>;
  send(shop: Deployment, sale: Sale): Promise<Answer>;
  timesMade(shop: Deployment, sale: Sale): Promise<number>;
  /** What is true once it has been made. */
  after: { status: number; quantity: number; liveUnits: number };
  /** By the title of the step after which a process dies. */
  steps: Record<string, Step>;
}

interface Scene {
  shop: Deployment;
  sale: Sale;
  api: Awaited<ReturnType<typeof startBehindProxies>>;
  send: () => Promise<Answer>;
}

interface Step {
  /** Sends the change, kills a process, shows where it died, and starts what takes over. */
  crash: (scene: Scene) => Promise<void>;
  made: boolean;
  /** Who rolls the stock log back. */
  repairedBy?: 'sweeper' | 'check_back';
  /** The log is committed, but no message names it. */
  swept?: boolean;
}

interface Remains {
  made: boolean;
  /** The stock log as the dead instance left it. */
  log?: object;
  /** Whether it left a hold in Redis. */
  hold?: boolean;
  repairedBy?: Step['repairedBy'];
}

const PENDING = { status: 'pending' };
const UNAPPLIED = { status: 'committed', decidedBy: 'producer', stock: null, sales: null };
const STOCK_EFFECT = [/UPDATE items SET stock/, /\bCOMMIT\b/];

function apiDies(store: 'mysql' | 'redis', at: RegExp[], on: Aim['on'], remains: Remains): Step {
  const { made, log, hold, repairedBy } = remains;
  async function crash({ shop, sale, api, send }: Scene) {
    const killed = killWhen(api[store].strike({ at, on, fault: 'stall' }), api.instance);
    expect(await send().catch((error) => error), 'the caller heard nothing').to.be.an('error');
    await killed;
    if (log) {
      const left = await latestLog(shop, sale);
      expect(left).to.include(log);
      const holds = await shop.redis.hexists(`{${shop.settings.NAMESPACE}}:sale:${sale.id}`, left.id);
      expect(holds === 1, 'a hold in Redis').to.equal(hold);
    }
    await shop.start(repairedBy === 'sweeper' ? { SWEEP_AFTER_SECONDS: '3' } : {});
  }
  return { crash, made, repairedBy };
}

/** gRPC hides which call is the commit, but a consumer that has the message shows that it was made. */
const apiDiesAfterMessageCommit: Step = {
  made: true,
  async crash({ shop, sale, api, send }) {
    const { mysql } = await startBehindProxies(shop);
    await settled(shop, sale);
    const delivered = mysql.strike({ at: STOCK_EFFECT, on: 'request', fault: 'stall' });
    await send();
    await delivered;
    await api.instance.kill();
    expect(await latestLog(shop, sale)).to.include({ status: 'committed', stock: null });
    mysql.heal();
  },
};

function workerDiesAtEffectCommit(on: Aim['on']): Step {
  async function crash({ shop, sale, send }: Scene) {
    const worker = await startBehindProxies(shop, 'worker');
    await settled(shop, sale);
    const killed = killWhen(worker.mysql.strike({ at: STOCK_EFFECT, on, fault: 'stall' }), worker.instance);
    await send();
    await killed;
    const log = await latestLog(shop, sale);
    expect(log.stock, 'who applied it').to.equal(on === 'reply' ? 'consumer' : null);

    const mysql = await shop.proxy('DATABASE_URL');
    const read = new RegExp(`${log.id}[^;]*stock_applied_by IS NULL`);
    const redelivered = mysql.strike({ at: [read], on: 'request', fault: 'stall' }).then((link) => link.heal());
    await Promise.all([shop.start({ role: 'worker', DATABASE_URL: mysql.url }), redelivered]);
  }
  return { crash, made: true };
}

/** A consumer acknowledges one delivery before it takes the next, so a later effect shows the ack. */
const workerDiesAfterAck: Step = {
  made: true,
  async crash({ shop, sale, send }) {
    const worker = await shop.start({ role: 'worker' });
    await send();
    await settled(shop, sale);
    const later = await shop.sale();
    await shop.buy(later);
    await settled(shop, later);
    await worker.kill();
    await shop.start({ role: 'worker' });
  },
};

const CONSUMER_STEPS = {
  'in the middle of the effect': workerDiesAtEffectCommit('request'),
  'after the effect, before the ack': workerDiesAtEffectCommit('reply'),
  'after the ack': workerDiesAfterAck,
};
/** The steps of any change whose message an `api` sends. */
const MESSAGE_STEPS = { 'after the message commit': apiDiesAfterMessageCommit, ...CONSUMER_STEPS };

const RESTOCK_COMMIT = [/INSERT INTO restocks/, /\bCOMMIT\b/];
/** A restock is one transaction, and sends no message. */
const RESTOCK_STEPS = {
  'before the MySQL commit': apiDies('mysql', RESTOCK_COMMIT, 'request', { made: false }),
  'after the MySQL commit': apiDies('mysql', RESTOCK_COMMIT, 'reply', { made: true }),
};

/** Starts a return, and holds the link of the process that makes it at its COMMIT. Only a worker expires orders. */
async function holdReturn({ shop, sale, api, send }: Scene, role: Role, on: Aim['on']) {
  const victim = role === 'api' ? api : await startBehindProxies(shop, role);
  if (role === 'worker') await settled(shop, sale);
  const held = victim.mysql.strike({ at: TRANSITION_COMMIT, on, fault: 'stall' });
  // Its caller hears nothing, or nothing new. The retry is what is judged.
  send().catch(() => {});
  await held;
  return { ...victim, held };
}

/** A return commits its stock log first, and then sends its message. */
function returnSteps(role: Role): Record<string, Step> {
  return {
    'before the MySQL commit': {
      // The next worker finds the overdue order by itself.
      made: role === 'worker',
      async crash(scene) {
        const { shop, sale } = scene;
        const { held, instance } = await holdReturn(scene, role, 'request');
        await killWhen(held, instance);
        expect(await onlyOrder(shop, sale)).to.include({ status: 'unpaid' });
        await shop.start();
        if (role === 'worker') await untilExpired(shop, (await onlyOrder(shop, sale)).id);
      },
    },
    'after the MySQL commit': {
      made: true,
      swept: true,
      async crash(scene) {
        const { held, instance } = await holdReturn(scene, role, 'reply');
        await killWhen(held, instance);
        expect(await latestLog(scene.shop, scene.sale)).to.include(UNAPPLIED);
        await scene.shop.start({ SWEEP_AFTER_SECONDS: '3' });
      },
    },
    // With no sweeper, only the check-back can deliver it.
    'after the half message': {
      made: true,
      async crash(scene) {
        const { shop, sale } = scene;
        const { proxy } = await sharedRocketMq();
        const { mysql, instance } = await holdReturn(scene, role, 'reply');
        const { id } = await latestLog(shop, sale);
        const sent = proxy.strike({ at: [new RegExp(id)], on: 'reply', fault: 'stall' });
        mysql.heal();
        const link = await sent;
        await instance.kill();
        expect(await latestLog(shop, sale)).to.include(UNAPPLIED);
        await shop.start();
        // Not sooner, or the broker may drop the call that it is still serving.
        link.suffer('cut');
      },
    },
  };
}

async function onlyOrder(shop: Deployment, sale: Sale) {
  const [order] = await shop.sql('SELECT id, status FROM orders WHERE sale_id = ?', sale.id);
  return order;
}

function returnOf(kind: string, event: string): Omit<Change, 'send' | 'steps'> {
  return {
    prepare: (shop, sale) => shop.buy(sale, { ...PURCHASE, quantity: 2 }),
    async timesMade(shop, sale) {
      const logs = await shop.sql('SELECT id FROM stock_logs WHERE sale_id = ? AND kind = ?', sale.id, kind);
      const events = await eventTypes(shop, (await onlyOrder(shop, sale)).id);
      expect(events).to.deep.equal(['order.created', ...logs.map(() => event)]);
      return logs.length;
    },
    after: { status: 200, quantity: 3, liveUnits: 0 },
  };
}

const CHANGES: Record<string, Change> = {
  'an order': {
    send: (shop, sale) => shop.order(sale, { ...PURCHASE, via: shop.instances[0] }),
    timesMade: countOrders,
    after: { status: 201, quantity: 3, liveUnits: 1 },
    steps: {
      // The broker has not heard of this one, so only the sweeper can end it.
      'after the log row': apiDies('mysql', [/INSERT INTO stock_logs/], 'reply', {
        made: false,
        log: PENDING,
        hold: false,
        repairedBy: 'sweeper',
      }),
      'after the half message': apiDies('redis', REDIS_SCRIPT, 'request', {
        made: false,
        log: PENDING,
        hold: false,
        repairedBy: 'check_back',
      }),
      'after the pre-decrement': apiDies('redis', REDIS_SCRIPT, 'reply', {
        made: false,
        log: PENDING,
        hold: true,
        repairedBy: 'check_back',
      }),
      'before the MySQL commit': apiDies('mysql', ORDER_COMMIT, 'request', {
        made: false,
        log: PENDING,
        hold: true,
        repairedBy: 'check_back',
      }),
      // It died without knowing of the commit, so only the check-back can deliver the message.
      'after the MySQL commit': apiDies('mysql', ORDER_COMMIT, 'reply', { made: true, log: UNAPPLIED, hold: true }),
      ...MESSAGE_STEPS,
    },
  },
  'a restock': {
    prepare: (shop, sale) => shop.buy(sale, { quantity: 3 }),
    send: (shop, sale) => shop.restock(`/sales/${sale.id}`, 2, 'more'),
    async timesMade(shop, sale) {
      const [{ quantity }] = await shop.sql('SELECT quantity FROM sales WHERE id = ?', sale.id);
      return (quantity - 3) / 2;
    },
    after: { status: 200, quantity: 5, liveUnits: 3 },
    steps: RESTOCK_STEPS,
  },
  'a cancellation': {
    ...returnOf('cancellation', 'order.cancelled'),
    async send(shop, sale) {
      const { id } = await onlyOrder(shop, sale);
      return shop.call('POST', `/v1/orders/${id}/cancel`, { token: tokenFor(PURCHASE.buyer), via: shop.instances[0] });
    },
    steps: { ...returnSteps('api'), ...MESSAGE_STEPS },
  },
  'an expiry': {
    ...returnOf('expiry', 'order.expired'),
    async send(shop, sale) {
      const { id } = await onlyOrder(shop, sale);
      await makeOverdue(shop, id);
      return untilExpired(shop, id);
    },
    // The worker that expires an order also consumes its message, so it dies after the message commit in all of these.
    steps: { ...returnSteps('worker'), ...CONSUMER_STEPS },
  },
};

async function crashAndRecover(shop: Deployment, change: Change, { crash, made, repairedBy, swept }: Step) {
  const api = await startBehindProxies(shop, 'api');
  const { sku } = await shop.item({ stock: 10 });
  const sale = await shop.sale({ sku, quantity: 3, limitPerBuyer: 3 });
  await change.prepare?.(shop, sale);

  await crash({ shop, sale, api, send: () => change.send(shop, sale) });
  await settled(shop, sale);
  expect(await change.timesMade(shop, sale), 'before the retry').to.equal(made ? 1 : 0);
  if (repairedBy) expect(await latestLog(shop, sale)).to.include({ status: 'rolled_back', decidedBy: repairedBy });
  if (swept) expect(await latestLog(shop, sale)).to.include({ stock: 'sweeper', sales: 'sweeper' });

  const { status, quantity, liveUnits } = change.after;
  bodyOf(await change.send(shop, sale), status);
  expect(await change.timesMade(shop, sale), 'after the retry').to.equal(1);
  const repairer = swept ? 'sweeper' : repairedBy;
  expect(await audit(shop, { ...sale, quantity }, { repairs: repairer ? [repairer] : [] })).to.equal(liveUnits);
}

describe('kill -9', () => {
  const cases = Object.entries(CHANGES).flatMap(([name, change]) =>
    Object.entries(change.steps).map(([when, step]) => [
      `during ${name}, ${when}`,
      (shop: Deployment) => crashAndRecover(shop, change, step),
    ]),
  );
  together(NO_SWEEPER, Object.fromEntries(cases));
});
