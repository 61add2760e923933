// Judges a run from the buyers' history and MySQL's rows. It imports nothing from the product.
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import pLimit from 'p-limit';
import { run } from '../support/program.ts';
import { LIVE, liveUnits, violationsInAnswers, violationsInBooks } from '../support/violations.ts';
import { eventually } from '../support/wait.ts';
import type { Buyers } from './buyers.ts';
import type { Cluster } from './cluster.ts';
import type { Ledger, Offer } from './ledger.ts';
import { untrueRefusals } from './refusals.ts';

const SAMPLE_MS = 500;
const SETTLE_MS = 45_000;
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
export async function sample(cluster: Cluster, ledger: Ledger, shelves: Offer[], over: AbortSignal) {
  while (!over.aborted) {
    const offers = [...shelves];
    await delay(SAMPLE_MS);
    const units = await liveUnitsBySale(cluster, offers).catch((error) => {
      // MySQL is one of the victims.
      if (!error.fatal && !/closed state/.test(error.message)) throw error;
    });
    if (!units) continue;
    ledger.samples++;
    for (const { id, ceiling } of offers) {
      if (units.get(id)! > ceiling) ledger.violations.push(`sale ${id}: ${units.get(id)} live units of ${ceiling}`);
    }
  }
}

/** Buys every unit that is in no live order, and then asks each sale for one too many. Gives the units bought. */
export async function buyTheRest(cluster: Cluster, { offers, violations }: Ledger, buyers: Buyers) {
  const live = await liveUnitsBySale(cluster, offers);
  const inTurn = pLimit(BUYERS_AT_ONCE);
  let bought = 0;

  async function ask(offer: Offer, quantity: number, expected: string) {
    const outcome = await inTurn(() => buyers.caller.order(buyers.newcomer(offer, quantity)));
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

/** One sale at a time, which keeps memory small. Each sale has an item of its own. */
export async function judge(cluster: Cluster, { offers, violations }: Ledger) {
  for (const offer of offers) {
    const [[sale], [item], orders, logs] = await Promise.all([
      cluster.sql('SELECT * FROM sales WHERE id = ?', offer.id),
      cluster.sql('SELECT * FROM items WHERE sku = ?', offer.sku),
      cluster.sql(
        `SELECT id, stock_log_id, buyer_id, idempotency_key, quantity, unit_price, status
           FROM orders WHERE sale_id = ?`,
        offer.id,
      ),
      cluster.sql('SELECT id, status, quantity FROM stock_logs WHERE sale_id = ?', offer.id),
    ]);
    const units = liveUnits(orders);
    const found = [
      ...violationsInBooks({ sale, item, orders, logs, itemUnits: units }, offer.ceiling),
      ...violationsInAnswers(orders, offer.history),
      ...untrueRefusals(offer, orders),
    ];
    if (units < offer.ceiling) found.push(`${offer.ceiling - units} units are stranded`);
    if (item.supplied !== offer.ceiling) found.push(`${item.supplied} units were supplied, not ${offer.ceiling}`);
    for (const violation of found) violations.push(`sale ${offer.id}: ${violation}`);
  }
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
