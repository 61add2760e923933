// Judges a run from the buyers' history and MySQL's rows. It imports nothing from the product.
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import pLimit from 'p-limit';
import { run } from '../support/program.ts';
import { groupBy, LIVE, liveUnits, violationsInAnswers, violationsInRows } from '../support/violations.ts';
import { eventually } from '../support/wait.ts';
import type { Buyers } from './buyers.ts';
import { judgeCampaign } from './campaign-auditor.ts';
import type { Cluster } from './cluster.ts';
import { violationsInLifeCycle } from './life-cycle.ts';
import { judgeLine } from './line-judge.ts';
import { earlyExpiries, GRACE_MS, outageAtDeadline } from './long-outages.ts';
import type { Operator } from './operator.ts';
import { type OrderRecord, pathOf } from './order-history.ts';
import { untrueRefusals } from './refusals.ts';
import type { Offer, RunLog } from './run-log.ts';
import { judgeStripeSales } from './stripe-judge.ts';
import { buyersOverLimit, recordedMoves, Timeline } from './timeline.ts';
import { waitForPass } from './waiting-room.ts';

const SAMPLE_MS = 500;
const SETTLE_MS = 45_000;
/** The longest time to pay, and then the time in which the service must have recovered. */
const EXPIRY_MS = 3000 + 10_000;
const BUYERS_AT_ONCE = 500;

async function liveUnitsBySale(cluster: Cluster, offers: Offer[]) {
  const rows = await cluster.sql(
    'SELECT sale_id, SUM(quantity) AS units FROM orders WHERE sale_id IN (?) AND status IN (?) GROUP BY sale_id',
    offers.map(({ id }) => id),
    LIVE,
  );
  return new Map<string, number>(rows.map((row) => [row.sale_id, row.units]));
}

/** Looks for an oversell in the open sales while the run goes on, as a later restock could hide it. */
export async function sample(cluster: Cluster, log: RunLog, openSales: Offer[], over: AbortSignal) {
  while (!over.aborted) {
    const offers = [...openSales];
    await delay(SAMPLE_MS);
    const units = await liveUnitsBySale(cluster, offers).catch((error) => {
      // MySQL is one of the victims.
      if (!error.fatal && !/closed state/.test(error.message)) throw error;
    });
    if (!units) continue;
    log.samples++;
    for (const { id, ceiling } of offers) {
      if (units.get(id)! > ceiling) log.violations.push(`sale ${id}: ${units.get(id)} live units of ${ceiling}`);
    }
  }
}

export function awaitExpiries(cluster: Cluster, log: RunLog, cutsGrace = false) {
  if (cutsGrace) log.graceCutAt = Date.now();
  return eventually(
    async () => {
      if (cutsGrace) await cluster.sql('DELETE FROM outages');
      const [{ unpaid }] = await cluster.sql("SELECT COUNT(*) AS unpaid FROM orders WHERE status = 'unpaid'");
      expect(unpaid, 'orders that have not expired').to.equal(0);
    },
    EXPIRY_MS + (cutsGrace ? 0 : GRACE_MS),
  );
}

/** Buys every unit that is in no live order, through its gate if it has one, and then asks each sale for one too many. Gives the units bought. */
export async function buyTheRest(cluster: Cluster, { offers, violations }: RunLog, buyers: Buyers, operator: Operator) {
  const live = await liveUnitsBySale(cluster, offers);
  const inTurn = pLimit(BUYERS_AT_ONCE);
  let bought = 0;

  async function ask(offer: Offer, quantity: number, expected: string) {
    const intent = buyers.newcomer(offer, quantity);
    if (offer.isGated && expected === 'ordered') {
      intent.pass = { askedAt: performance.now(), token: await waitForPass(buyers.caller, intent) };
    }
    const outcome = await inTurn(() => buyers.caller.order(intent));
    const answer = outcome.status === 'refused' ? outcome.code : outcome.status;
    if (answer === 'ordered') bought += quantity;
    if (answer !== expected) violations.push(`sale ${offer.id}: a closing buyer got ${answer}, not ${expected}`);
  }
  async function empty(offer: Offer) {
    const purchases: Promise<void>[] = [];
    for (let left = offer.ceiling - (live.get(offer.id) ?? 0); left > 0; left -= offer.limit) {
      purchases.push(ask(offer, Math.min(left, offer.limit), 'ordered'));
    }
    await Promise.all(purchases);
    if (offer.isGated) await operator.removeGate(offer);
    await ask(offer, 1, 'sold_out');
  }
  await Promise.all(offers.map(empty));
  return bought;
}

export function settle(cluster: Cluster) {
  return eventually(async () => {
    const [{ open }] = await cluster.sql(
      `SELECT COUNT(*) AS open FROM stock_logs WHERE status = 'pending'
         OR status = 'committed' AND (stock_applied_by IS NULL OR sales_applied_by IS NULL)`,
    );
    expect(open, 'unsettled stock logs').to.equal(0);
  }, SETTLE_MS);
}

/** One campaign at a time, which keeps memory small. */
export async function judge(cluster: Cluster, log: RunLog) {
  const { offers, histories, violations } = log;
  for (const family of new Set(offers.map((offer) => offer.family))) {
    const ids = family.map(({ id }) => id);
    const [rows, payments] = await Promise.all([
      cluster.sql('SELECT * FROM orders WHERE sale_id IN (?)', ids),
      cluster.sql(
        `SELECT payments.*, (SELECT MIN(due_at) FROM refunds WHERE refunds.order_id = orders.id AND payment_row = payments.id) AS refund_due_at
         FROM orders JOIN payments ON order_id = orders.id WHERE sale_id IN (?)`,
        ids,
      ),
    ]);
    const orders: OrderRecord[] = rows.map((row) => Object.assign(row, { history: log.historyOf(row.id) }));
    const paymentsOf = groupBy(payments, (payment) => payment.order_id);
    for (const violation of buyersOverLimit(orders, family[0]!.limit)) violations.push(violation);
    for (const violation of untrueRefusals(family, orders, payments)) violations.push(violation);
    for (const violation of earlyExpiries(orders, log)) violations.push(violation);
    log.ordersDueInOutages += orders.filter((order) => outageAtDeadline(order, log.outages)).length;
    for (const order of orders) {
      violations.push(...violationsInLifeCycle(order, paymentsOf.get(order.id) ?? []));
      histories.delete(order.id);
    }
    for (const offer of family) {
      const own = orders.filter((order) => order.sale_id === offer.id);
      for (const found of await judgeSale(cluster, offer, own)) violations.push(`sale ${offer.id}: ${found}`);
    }
  }
  const sql = (statement: string, ...values: unknown[]) => cluster.sql(statement, ...values);
  for (const offer of [...log.campaigns, ...log.lines]) {
    const judged = await ('told' in offer ? judgeLine(sql, offer, log) : judgeCampaign(sql, offer));
    violations.push(...judged.violations, ...earlyExpiries(judged.orders, log));
    for (const order of judged.orders) {
      const path = pathOf(order).map(({ status }) => status);
      const seen = log.historyOf(order.id).events.map(({ name }) => name);
      if (seen.filter((name) => !name.startsWith('payment-')).join() !== path.join()) {
        violations.push(`order ${order.id} was [${path.join()}], but the feed had [${seen.join()}]`);
      }
      histories.delete(order.id);
    }
  }
  violations.push(...(await judgeStripeSales(sql, log)));
  for (const id of histories.keys()) violations.push(`order ${id} was heard of, but is not stored`);
  const [{ sales }] = await cluster.sql('SELECT COUNT(*) AS sales FROM sales');
  const asked =
    offers.length +
    log.stripeSaleIds.length +
    [...log.campaigns, ...log.lines].flatMap(({ saleIds }) => saleIds).length;
  if (sales !== asked) violations.push(`${asked} sales were asked for, and ${sales} were made`);
}

/** Each sale has an item of its own. */
async function judgeSale(cluster: Cluster, offer: Offer, orders: OrderRecord[]) {
  const [[sale], [item], logs] = await Promise.all([
    cluster.sql('SELECT * FROM sales WHERE id = ?', offer.id),
    cluster.sql('SELECT * FROM items WHERE sku = ?', offer.sku),
    cluster.sql('SELECT id, status, quantity FROM stock_logs WHERE sale_id = ?', offer.id),
  ]);
  const units = liveUnits(orders);
  const found = [
    ...violationsInRows({ sale, item, orders, logs, itemUnits: units }, offer.ceiling),
    ...violationsInAnswers(orders, offer.history),
  ];
  if (new Timeline(orders.flatMap(recordedMoves)).exceeds(offer.ceiling)) found.push('it was oversold for a time');
  if (units < offer.ceiling) found.push(`${offer.ceiling - units} units are stranded`);
  if (item.supplied !== offer.ceiling) found.push(`${item.supplied} units were supplied, not ${offer.ceiling}`);
  return found;
}

export async function askOwnAudit(cluster: Cluster) {
  const { code, stdout, stderr } = await run(['audit', '--json'], cluster.settings);
  expect(code, stdout + stderr).to.equal(0);
  expect(JSON.parse(stdout)).to.deep.equal({ ok: true, settled: true, problems: [] });
}

/** Stock logs that their producer or a consumer did not finish. */
export async function countRepairs(cluster: Cluster): Promise<Record<string, number>> {
  const [repairs] = await cluster.sql(
    `SELECT SUM(decided_by <=> 'check_back') AS 'rolled back by the check-back',
            SUM(decided_by <=> 'sweeper') AS 'rolled back by the sweeper',
            SUM(stock_applied_by <=> 'sweeper' OR sales_applied_by <=> 'sweeper') AS 'applied by the sweeper'
       FROM stock_logs`,
  );
  return repairs;
}
