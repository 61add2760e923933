// What buyers' earlier orders mean for their next one. This is read under the sales' locks, so every read is bounded:
// however many orders one buyer has had, the others do not wait for them to be counted.

import mysql from 'mysql2';
import { LIMITS } from '../src/domain/limits.ts';
import type { BuyerUsage, RecentReleases } from '../src/domain/order-snapshot.ts';
import { readAliases } from './erased-buyers.ts';
import { IS_LIVE } from './orders.ts';
import { MOST_PACKED_ROWS, packedColumn } from './packed-rows.ts';
import { readSales, readSiblingIds } from './sales.ts';
import type { Session } from './session.ts';

const SCANNED_AT_LEAST = 500;
const SCANNED_PER_BUYER = 10;
/** It is not in the index that is scanned, so it is looked up only for the paid orders of the wanted sales. */
const REFUNDED = `IF(status = 'unpaid' OR sales.id IS NULL, 0, (SELECT refunded_quantity FROM orders paid WHERE paid.id = order_id))`;

/** Orders outside the wanted sales and their campaigns add up to one row, whose `saleId` is null. */
type Sums = (BuyerUsage | { saleId: null }) & { orders: number; lastBuyer: number };

const SCANNED_COLUMNS = 'id AS order_id, buyer_id, sale_id, status, quantity';
const BY_BUYER = 'orders FORCE INDEX (orders_of_buyer)';

/** `scan` selects the `SCANNED_COLUMNS`, and as `n` the index of each order's buyer in the caller's list. */
function sumOrders(session: Session, scan: string, saleIds: string[]): Promise<Sums[]> {
  const wanted = mysql.escape(saleIds);
  return session.query(
    `SELECT sales.id AS saleId, campaign, IF(sales.id IS NULL, NULL, buyer_id) AS buyerId, COUNT(*) AS orders,
       SUM(IF(${IS_LIVE}, scanned.quantity - ${REFUNDED}, 0)) AS units, SUM(NOT ${IS_LIVE}) AS released, MAX(n) AS lastBuyer
     FROM (${scan}) scanned LEFT JOIN sales ON sales.id = sale_id
       AND (sales.id IN (${wanted}) OR campaign IN (SELECT campaign FROM sales WHERE id IN (${wanted})))
     GROUP BY 1, 2, 3`,
  );
}

/** For a buyer with too many orders to scan: reads only the live ones, in these sales and their campaigns. */
async function readLiveUsage(session: Session, buyerId: string, saleIds: string[]): Promise<BuyerUsage[]> {
  const ids = [...saleIds, ...(await readSiblingIds(session, saleIds))];
  const scan = mysql.format(
    `SELECT 0 AS n, ${SCANNED_COLUMNS} FROM ${BY_BUYER} WHERE buyer_id = ? AND sale_id IN (?) AND ${IS_LIVE}`,
    [buyerId, ids],
  );
  const [sales, sums] = await Promise.all([readSales(session, ids), sumOrders(session, scan, saleIds)]);
  const units = new Map((sums as BuyerUsage[]).map((sum) => [sum.saleId, sum.units]));
  return sales.map(({ id, campaign }) => ({
    saleId: id,
    campaign,
    buyerId,
    units: units.get(id) ?? 0,
    released: Infinity,
  }));
}

/**
 * Covers these sales and the others of their campaigns. One scan of the buyers' orders is nearly always enough, and its
 * statement is queued before this returns. A scan that reaches its limit goes on after the buyer at whom it stopped.
 */
async function scanUsage(session: Session, buyerIds: string[], saleIds: string[]): Promise<BuyerUsage[]> {
  const usage: BuyerUsage[][] = [];
  for (const unscanned = [...new Set(buyerIds)]; unscanned.length > 0; ) {
    const buyers = unscanned.slice(0, MOST_PACKED_ROWS);
    const limit = SCANNED_AT_LEAST + SCANNED_PER_BUYER * buyers.length;
    const scan = `SELECT n, ${SCANNED_COLUMNS} FROM numbers FORCE INDEX (PRIMARY)
      STRAIGHT_JOIN ${BY_BUYER} ON buyer_id = CONVERT(${packedColumn(buyers)} USING utf8mb4)
      WHERE n < ${buyers.length} ORDER BY n LIMIT ${limit}`;
    const sums = await sumOrders(session, scan, saleIds);
    const scanned = sums.reduce((total, { orders }) => total + orders, 0);
    const last = sums.reduce((highest, { lastBuyer }) => Math.max(highest, lastBuyer), 0);
    const stoppedAt = scanned === limit ? buyers[last] : undefined;
    usage.push(sums.filter((sum): sum is Sums & BuyerUsage => sum.saleId !== null && sum.buyerId !== stoppedAt));
    if (stoppedAt !== undefined) usage.push(await readLiveUsage(session, stoppedAt, saleIds));
    unscanned.splice(0, stoppedAt === undefined ? buyers.length : last + 1);
  }
  return usage.flat();
}

/** It counts what buyers had before they were erased, too. Its first statements are queued before this returns. */
export async function readUsage(session: Session, buyerIds: string[], saleIds: string[]): Promise<BuyerUsage[]> {
  const [usage, aliases] = await Promise.all([
    scanUsage(session, buyerIds, saleIds),
    readAliases(session, buyerIds, saleIds),
  ]);
  if (aliases.size === 0) return usage;
  const erased = await scanUsage(session, [...aliases.keys()], saleIds);
  return [
    ...usage,
    ...erased.map((each) => ({ ...each, buyerId: aliases.get(each.buyerId) as string, alias: each.buyerId })),
  ];
}

function sumReleases(session: Session, usage: BuyerUsage[], limit: number): Promise<RecentReleases[]> {
  const pairs = usage.map(({ alias, buyerId, saleId }) =>
    mysql.format('buyer_id = ? AND sale_id = ?', [alias ?? buyerId, saleId]),
  );
  const newest = (condition: string, time: string): string =>
    `(SELECT buyer_id, sale_id, created_at, paid_at IS NULL AND NOT cancelled_by <=> 'operator' AS abandoned
      FROM ${BY_BUYER}
      WHERE (${pairs.join(' OR ')}) AND ${condition} AND ${time} > NOW(3) - INTERVAL 1 DAY ORDER BY ${time} DESC LIMIT ${limit})`;
  return session.query(
    `SELECT sale_id AS saleId, buyer_id AS buyerId, SUM(abandoned) AS abandoned, MAX(created_at) AS lastCreatedAt
     FROM (${newest("status = 'cancelled'", 'cancelled_at')}
       UNION ALL ${newest("status = 'expired' AND cancelled_at IS NULL", 'expired_at')}) released
     GROUP BY sale_id, buyer_id`,
  );
}

/** Counts no further than the highest cap that a sale can have. */
export async function readRecentReleases(session: Session, usage: BuyerUsage[]): Promise<RecentReleases[]> {
  const most = LIMITS.abandonedOrders;
  const few = usage.filter(({ released }) => released > 0 && released <= most);
  const many = usage.filter(({ released }) => released > most);
  const groups = [few, ...many.map((one) => [one])].filter((group) => group.length > 0);
  const releases = await Promise.all(groups.map((group) => sumReleases(session, group, most * group.length)));
  const buyers = new Map(groups.flat().map(({ alias, buyerId }) => [alias, buyerId]));
  return releases.flat().map((each) => ({ ...each, buyerId: buyers.get(each.buyerId) ?? each.buyerId }));
}
