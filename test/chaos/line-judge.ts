// Judges the lines of a run from what their buyers were told, the feed and MySQL's rows.
import { expect } from 'chai';
import { violationsInLine } from '../support/line-auditor.ts';
import { violationsInTotals } from '../support/money.ts';
import { eventually } from '../support/wait.ts';
import { readCampaignRows, violationsInSales } from './campaign-auditor.ts';
import type { LineOffer, RunLog } from './run-log.ts';
import { recordedMoves, Timeline } from './timeline.ts';

type Sql = (statement: string, ...values: unknown[]) => Promise<any[]>;

const LOSING_MS = 60_000;

/** All the lines have been ended by then. */
export function awaitLosers(sql: Sql) {
  return eventually(
    async () => expect(await sql("SELECT id FROM entries WHERE status = 'waiting' LIMIT 3")).to.deep.equal([]),
    LOSING_MS,
  );
}

/** Gives the violations, and the orders that it has judged. */
export async function judgeLine(sql: Sql, offer: LineOffer, { entryEvents }: RunLog) {
  const [{ orders, payments }, entries] = await Promise.all([
    readCampaignRows(sql, offer),
    sql('SELECT * FROM entries WHERE sale_id IN (?)', offer.saleIds),
  ]);
  const found = [
    ...(await violationsInLine(sql, offer.saleIds)),
    ...(await violationsInSales(sql, offer, orders)),
    ...violationsInTotals(orders, payments),
  ];
  if (new Timeline(orders.flatMap(recordedMoves)).exceeds(offer.capacity))
    found.push('was over its capacity for a time');
  if (
    entries.filter(({ order_id }) => order_id).length !==
    orders.filter((order) => order.idempotency_key !== 'key').length
  ) {
    found.push('has not one order for each winner');
  }
  for (const [id, { buyer, quantity, status }] of offer.told) {
    const entry = entries.find((each) => each.id === id);
    if (entry?.buyer_id !== buyer || entry.quantity !== quantity || (status && entry.status !== status)) {
      found.push(`entry ${id} is not stored as it was told`);
    }
  }
  for (const { id, status } of entries) {
    const seen = entryEvents.get(id)?.join();
    if (seen !== `waiting,${status}`) found.push(`entry ${id} is ${status}, but the feed had [${seen}]`);
  }
  return { violations: found.map((violation) => `${offer.name}: ${violation}`), orders };
}
