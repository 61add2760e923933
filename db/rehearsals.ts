import { newCampaign } from '../src/domain/campaign.ts';
import { addTo } from '../src/domain/maps.ts';
import { type Order } from '../src/domain/order.ts';
import { insertCampaign } from './campaigns.ts';
import { readCartLines } from './cart-lines.ts';
import type { Database } from './database.ts';
import { saveDraw } from './draws.ts';
import { insertItem } from './items.ts';
import { lock } from './locks.ts';
import { IS_LIVE } from './orders.ts';
import { removeEntries } from './rehearsal-draws.ts';
import { readSales } from './sales.ts';
import type { Page, Session } from './session.ts';

/** Tells the command's own sales from those that a shop flags as rehearsals by hand, and wants to keep. */
export const REHEARSAL_SKU = 'doorbuster-rehearsal-';

const ROWS_PER_BATCH = 1000;
const DAY_SECONDS = 86_400;
/** No buyer orders in such a sale, and no worker goes on with its draw. */
const STOPPED =
  "paused = TRUE, draw_pay_seconds = NULL, draw_closes_at = NULL, draw_status = 'open', version = version + 1";

export interface Rehearsal {
  id: string;
  sku: string;
}

export type RehearsalOrder = Pick<Order, 'id' | 'buyerId' | 'idempotencyKey'>;

/** Marks the rehearsal as running until this connection closes, however its process ends. */
export async function markRunning(session: Session, { id }: Rehearsal): Promise<void> {
  await session.query("SELECT GET_LOCK(CONCAT('rehearsal:', ?), 0)", [id]);
}

export function readAbandoned(session: Session): Promise<Rehearsal[]> {
  return session.query(
    "SELECT id, sku FROM sales WHERE rehearsal AND sku LIKE ? AND IS_FREE_LOCK(CONCAT('rehearsal:', id))",
    [`${REHEARSAL_SKU}%`],
  );
}

/**
 * In one transaction, so that no kill leaves an item without the sale that marks it as a rehearsal's.
 * Several sales are a campaign. Each offers all the units, and the capacity holds them to that many in all.
 */
export async function insertRehearsals(
  session: Session,
  rehearsals: Rehearsal[],
  { units, lines, isDraw }: { units: number; lines: number; isDraw: boolean },
): Promise<void> {
  const details = { name: 'Rehearsal item', description: null, imageUrl: null, listPrice: null };
  const campaign = rehearsals.length > 1 ? (rehearsals[0] as Rehearsal).sku : null;
  if (campaign) await insertCampaign(session, newCampaign(campaign, { title: 'Rehearsal', capacity: units }));
  for (const { id, sku } of rehearsals) {
    await insertItem(session, { sku, stock: units, ...details });
    await session.execute(
      `INSERT INTO sales SET id = ?, sku = ?, campaign = ?, quantity = ?, pay_within_seconds = ?, listed = FALSE, rehearsal = TRUE,
         price = 1999, currency = 'USD', limit_per_buyer = ?, highest_limit = ?, starts_at = NOW(), campaign_since = NOW()`,
      [id, sku, campaign, units, DAY_SECONDS, lines, lines],
    );
    if (!isDraw) continue;
    await session.execute('UPDATE sales SET draw_pay_seconds = pay_within_seconds WHERE id = ?', [id]);
    await saveDraw(session, {
      id,
      draw: { closesAt: new Date(Date.now() + 2 * DAY_SECONDS * 1000), payWithinSeconds: DAY_SECONDS },
    });
  }
}

export function readStored(session: Session, saleId: string, after: string | undefined): Promise<Page<RehearsalOrder>> {
  const columns = 'id, buyer_id AS buyerId, idempotency_key AS idempotencyKey';
  return session.page<RehearsalOrder>(
    { table: 'orders', columns, key: 'id', keyOf: ({ id }) => id },
    { sale_id: saleId },
    { limit: ROWS_PER_BATCH, after },
  );
}

/** Each batch leaves the counts consistent, so an audit, a consumer or an expiry may come between any two. */
export async function removeRehearsal(database: Database, rehearsal: Rehearsal): Promise<void> {
  while (await database.transaction((session) => removeBatch(session, rehearsal)));
}

/** Resolves to whether there is more. */
async function removeBatch(session: Session, rehearsal: Rehearsal): Promise<boolean> {
  const { id, sku } = rehearsal;
  await lock(session, { items: [sku] });
  const found = await session.execute(`UPDATE sales SET ${STOPPED} WHERE id = ? AND sku = ? AND rehearsal`, [id, sku]);
  if (found === 0) return false;
  const campaign = await removeCapacity(session, id);
  if (await removeEntries(session, id, campaign)) return true;
  if (await removeOrders(session, rehearsal)) return true;
  if (
    await session.execute('DELETE FROM stock_logs WHERE sale_id = ? AND quantity = 0 LIMIT ?', [id, ROWS_PER_BATCH])
  ) {
    return true;
  }
  await Promise.all([
    // Only the logs of returns are left. Their sum is 0, so they must be deleted together.
    session.execute('DELETE FROM stock_logs WHERE sale_id = ?', [id]),
    session.execute('DELETE FROM pruned_stock_logs WHERE sale_id = ?', [id]),
    session.execute("DELETE FROM restocks WHERE target = 'sale' AND target_id = ?", [id]),
    session.execute('DELETE FROM sales WHERE id = ?', [id]),
    session.execute('DELETE FROM campaigns WHERE name = ? AND NOT EXISTS (SELECT 1 FROM sales WHERE campaign = ?)', [
      campaign,
      campaign,
    ]),
  ]);
  if (await session.execute('DELETE FROM items WHERE sku = ? AND sku NOT IN (SELECT sku FROM sales)', [sku])) {
    await session.execute("DELETE FROM restocks WHERE target = 'item' AND target_id = ?", [sku]);
  }
  return false;
}

/** Locks the rehearsal's own campaign, if it has one, and gives its name. With no capacity it has no count to keep right. */
async function removeCapacity(session: Session, saleId: string): Promise<string | null> {
  const [sale] = await readSales(session, [saleId]);
  if (!sale?.campaign?.startsWith(REHEARSAL_SKU)) return null;
  // The entries of its other sales would win the units that this frees.
  await session.execute(`UPDATE sales SET ${STOPPED} WHERE campaign = ? AND rehearsal AND NOT paused`, [sale.campaign]);
  await session.execute(
    'UPDATE campaigns SET capacity = NULL, claimed = 0, unpaid = 0, version = version + 1 WHERE name = ?',
    [sale.campaign],
  );
  return sale.campaign;
}

/** The other orders of these carts become single orders, so that no cart is left with a line missing. */
async function dissolveCarts(session: Session, cartIds: string[]): Promise<void> {
  const orderIds = [...(await readCartLines(session, cartIds)).values()].flat();
  if (orderIds.length === 0) return;
  await Promise.all([
    session.execute('UPDATE orders SET cart_id = NULL WHERE id IN (?)', [orderIds]),
    session.execute('DELETE FROM cart_lines WHERE cart_id IN (?)', [cartIds]),
    session.execute('DELETE FROM carts WHERE id IN (?)', [cartIds]),
  ]);
}

async function removeOrders(session: Session, { id: saleId, sku }: Rehearsal): Promise<boolean> {
  const orders = await session.query<{
    id: string;
    logId: string;
    cartId: string | null;
    quantity: number;
    live: number;
    unpaid: number;
  }>(
    `SELECT id, stock_log_id AS logId, cart_id AS cartId, quantity, ${IS_LIVE} AS live, status = 'unpaid' AS unpaid
     FROM orders WHERE sale_id = ? LIMIT ?`,
    [saleId, ROWS_PER_BATCH],
  );
  if (orders.length === 0) return false;
  await dissolveCarts(
    session,
    orders.flatMap(({ cartId }) => cartId ?? []),
  );

  const unitsByLog = new Map<string, number>();
  const units = { live: 0, unpaid: 0, returned: 0 };
  for (const { logId, quantity, live, unpaid } of orders) {
    addTo(unitsByLog, logId, quantity);
    units[live ? 'live' : 'returned'] += quantity;
    if (unpaid) units.unpaid += quantity;
  }
  if (units.returned > 0) {
    // No row says which log returned an order's units, and only their sum is audited.
    const returns = await session.query<{ id: string }>(
      'SELECT id FROM stock_logs WHERE sale_id = ? AND quantity < 0 LIMIT 1',
      [saleId],
    );
    for (const { id } of returns) unitsByLog.set(id, -units.returned);
  }
  const ids = orders.map(({ id }) => id);
  await Promise.all([
    ...[...unitsByLog].map(([logId, less]) =>
      session.execute(
        `UPDATE items, stock_logs SET quantity = quantity - ?, stock = stock + IF(stock_applied_by IS NULL, 0, ?),
           sold = sold - IF(sales_applied_by IS NULL, 0, ?)
         WHERE items.sku = ? AND id = ? AND sale_id = ?`,
        [less, less, less, sku, logId, saleId],
      ),
    ),
    // A rehearsal that found wrong counts must still be removable.
    session.execute('UPDATE sales SET claimed = GREATEST(claimed - ?, 0), unpaid = unpaid - ? WHERE id = ?', [
      units.live,
      units.unpaid,
      saleId,
    ]),
    session.execute('DELETE FROM refunds WHERE order_id IN (?)', [ids]),
    session.execute('DELETE FROM payments WHERE order_id IN (?)', [ids]),
    session.execute('DELETE FROM orders WHERE id IN (?)', [ids]),
  ]);
  return true;
}
