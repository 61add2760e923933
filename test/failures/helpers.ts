import { expect } from 'chai';
import type { Sale } from '../support/client.ts';
import type { Deployment } from '../support/deployment.ts';
import type { Link } from '../support/fault-proxy.ts';
import type { Instance, Role } from '../support/instance.ts';
import { eventually } from '../support/wait.ts';

export const NO_SWEEPER = { settings: { SWEEP_AFTER_SECONDS: '3600' } };
export const PURCHASE = { buyer: 'A', key: 'first' };

/** The first packet of step 3b. */
export const SALE_LOCK = [/FROM sales [^;]*FOR UPDATE[^]*FROM orders/];
/** The COMMIT of a payment, a cancellation or an expiry. */
export const TRANSITION_COMMIT = [/UPDATE orders /, /\bCOMMIT\b/];
/** The pre-decrement, and not the scripts that share counts at any time. */
export const REDIS_SCRIPT = [/\beval[^]*dropped-holds/i];

/**
 * Starts an instance whose links to the stores can be broken. One that is to die should be an `api`: the broker would
 * hand a message to a dead consumer's long poll, and hide it for 15 s.
 */
export async function startBehindProxies(shop: Deployment, role?: Role) {
  const [mysql, redis] = await Promise.all([shop.proxy('DATABASE_URL'), shop.proxy('REDIS_URL')]);
  return { mysql, redis, instance: await shop.start({ role, DATABASE_URL: mysql.url, REDIS_URL: redis.url }) };
}

/** Kills the instance as soon as its link is held, and loses what was on the wire. */
export async function killWhen(held: Promise<Link>, instance: Instance) {
  const link = await held;
  await instance.kill();
  link.suffer('cut');
}

export function stockLogs(shop: Deployment, sale: Sale) {
  return shop.sql(
    `SELECT id, status, decided_by AS decidedBy, stock_applied_by AS stock, sales_applied_by AS sales
     FROM stock_logs WHERE sale_id = ? ORDER BY id`,
    sale.id,
  );
}

export async function latestLog(shop: Deployment, sale: Sale) {
  return (await stockLogs(shop, sale)).at(-1);
}

export async function countOrders(shop: Deployment, sale: Sale) {
  return (await shop.sql('SELECT id FROM orders WHERE sale_id = ?', sale.id)).length;
}

export async function eventTypes(shop: Deployment, orderId: string) {
  const { data } = await shop.read('/events?limit=1000');
  return data.filter((event) => event.data.id === orderId).map((event) => event.type);
}

/** Brings the deadline forward, so that a test chooses the moment of the expiry. */
export function makeOverdue(shop: Deployment, orderId: string) {
  return shop.sql('UPDATE orders SET pay_by = created_at WHERE id = ?', orderId);
}

export function untilExpired(shop: Deployment, orderId: string) {
  return eventually(async () => {
    const answer = await shop.admin('GET', `/orders/${orderId}`);
    expect(answer.body.status).to.equal('expired');
    return answer;
  });
}

/** The time is only shown in the test's title: a busy machine would break any limit. `npm run chaos` judges it. */
export async function timed<T>(work: () => Promise<T>) {
  const began = performance.now();
  const result = await work();
  return { result, ms: Math.round(performance.now() - began) };
}

/** How long new buyers, one after another, take to get an order. */
export async function timeToSell(shop: Deployment, sale: Sale, via: Instance) {
  return (await timed(() => eventually(() => shop.buy(sale, { via })))).ms;
}
