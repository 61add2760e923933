import mysql from 'mysql2';
import { stockLogOf } from '../src/domain/ids.ts';
import type { Order, OrderChange, OrderKey, OrderStatus, OrderUpdate } from '../src/domain/order.ts';
import { LIVE_STATUSES } from '../src/domain/order.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import { orderIdsOfPayment } from './payments.ts';
import { keysByValue, type Page, type PageRequest, type Session } from './session.ts';

export const IS_LIVE = `status IN ('${LIVE_STATUSES.join("', '")}')`;

const NOT_REHEARSED = 'sale_id NOT IN (SELECT id FROM sales WHERE rehearsal)';

const TRANSITION_TIMES = {
  paidAt: 'paid_at',
  shippedAt: 'shipped_at',
  receivedAt: 'received_at',
  cancelledAt: 'cancelled_at',
  expiredAt: 'expired_at',
} as const;

const CHANGEABLE_TIMES = { payBy: 'pay_by', firstPayBy: 'first_pay_by', ...TRANSITION_TIMES };
const TIMES = { createdAt: 'created_at', ...CHANGEABLE_TIMES };
const CHANGEABLE: Record<keyof OrderChange, string> = {
  status: 'status',
  cancelledBy: 'cancelled_by',
  shopMetadata: 'shop_metadata',
  ...CHANGEABLE_TIMES,
};

export interface OrderFilters {
  saleId?: string | undefined;
  buyerId?: string | undefined;
  status?: OrderStatus | undefined;
  paymentId?: string | undefined;
  /** Orders of rehearsals are left out, unless this is set or their sale or payment is asked for. */
  withRehearsals?: boolean;
}

function isoTimeColumn([name, column]: [string, string]): string {
  return `CONCAT(REPLACE(${column}, ' ', 'T'), 'Z') AS ${name}`;
}

function sqlTime(isoTime: string): string {
  return isoTime.slice(0, -1);
}

const COLUMNS = `id, sale_id AS saleId, sku, item_name AS itemName, buyer_id AS buyerId,
  idempotency_key AS idempotencyKey, quantity, unit_price AS unitPrice, quantity * unit_price AS total, currency, status,
  metadata, IF(paid_at IS NULL, NULL, (SELECT payment_id FROM payments WHERE order_id = orders.id AND accepted)) AS paymentId,
  shop_metadata AS shopMetadata, cancelled_by AS cancelledBy, ${Object.entries(TIMES).map(isoTimeColumn).join()}`;

/** What `COLUMNS` gives. The JSON columns are still text. */
type OrderRow = Omit<Order, 'metadata' | 'shopMetadata'> & Record<'metadata' | 'shopMetadata', string | null>;

function toOrder(row: OrderRow): Order {
  return { ...row, metadata: fromJsonColumn(row.metadata), shopMetadata: fromJsonColumn(row.shopMetadata) };
}

/** Inserts the orders of one group as unpaid. Values that the orders of a sale share are escaped only once. */
export async function insertOrders(session: Session, orders: Order[]): Promise<void> {
  if (orders.length === 0) return;
  const sharedBySale = new Map<string, string>();
  const rows = orders.map((order) => {
    let shared = sharedBySale.get(order.saleId);
    if (!shared) {
      const { saleId, sku, itemName, unitPrice, currency, createdAt, payBy } = order;
      const times = [sqlTime(createdAt), sqlTime(payBy)];
      shared = mysql.escape([saleId, stockLogOf(order.id), sku, itemName, unitPrice, currency, ...times]);
      sharedBySale.set(saleId, shared);
    }
    const { id, buyerId, idempotencyKey, quantity, metadata } = order;
    return `('${id}',${mysql.escape(buyerId)},${mysql.escape(idempotencyKey)},${quantity},${mysql.escape(toJsonColumn(metadata))},${shared})`;
  });
  await session.execute(
    `INSERT INTO orders (id, buyer_id, idempotency_key, quantity, metadata, sale_id, stock_log_id, sku, item_name,
       unit_price, currency, created_at, pay_by) VALUES ${rows.join()}`,
  );
}

function toColumn(field: string, value: unknown): string | null {
  if (field === 'shopMetadata') return toJsonColumn(value);
  return field in CHANGEABLE_TIMES && value ? sqlTime(value as string) : (value as string | null);
}

/** The caller holds the locks of the orders' sales, so an unexpected status is a bug, and fails the transaction. */
export async function updateOrders(session: Session, updates: Iterable<[string, OrderUpdate]>): Promise<void> {
  await Promise.all(
    keysByValue(updates).map(async ([{ expectedStatus, change }, ids]) => {
      const fields = Object.entries(change) as [keyof OrderChange, unknown][];
      const found = await session.execute(
        `UPDATE orders FORCE INDEX (PRIMARY) SET ${fields.map(([field]) => `${CHANGEABLE[field]} = ?`).join()}
         WHERE id IN (?) AND status = ?`,
        [...fields.map(([field, value]) => toColumn(field, value)), ids, expectedStatus],
      );
      if (found !== ids.length) throw new Error(`${ids.length - found} orders are no longer ${expectedStatus}`);
    }),
  );
}

/** `exempt` is a condition on an order that keeps it from expiring for now. */
export async function readOverdueOrderIds(session: Session, exempt: string, limit: number): Promise<string[]> {
  const rows = await session.query<{ id: string }>(
    `SELECT id FROM orders FORCE INDEX (falling_due)
     WHERE status = 'unpaid' AND pay_by <= NOW(3) AND NOT (${exempt}) ORDER BY pay_by LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}

export function readSalesOfOrders(
  session: Session,
  ids: string[],
): Promise<{ saleId: string; sku: string; rehearsal: 0 | 1 }[]> {
  return session.query(
    `SELECT id AS saleId, sku, rehearsal
     FROM (SELECT DISTINCT sale_id FROM orders WHERE id IN (?)) named STRAIGHT_JOIN sales ON id = sale_id`,
    [ids],
  );
}

export async function readOrdersByKey(session: Session, keys: readonly OrderKey[]): Promise<Order[]> {
  if (keys.length === 0) return [];
  const rows = await session.query<OrderRow>(
    `SELECT ${COLUMNS} FROM orders FORCE INDEX (one_order_per_key) WHERE (buyer_id, sale_id, idempotency_key) IN (?)`,
    [keys.map(({ buyerId, saleId, key }) => [buyerId, saleId, key])],
  );
  return rows.map(toOrder);
}

export async function readOrders(session: Session, ids: string[]): Promise<Order[]> {
  return (await session.query<OrderRow>(`SELECT ${COLUMNS} FROM orders WHERE id IN (?)`, [ids])).map(toOrder);
}

export async function listOrders(session: Session, filters: OrderFilters, request: PageRequest): Promise<Page<Order>> {
  const ids = filters.paymentId === undefined ? undefined : await orderIdsOfPayment(session, filters.paymentId);
  // Left to itself, MySQL walks all orders by id in the hope of early matches, and the matches are often the newest.
  const indexes = [
    ids && 'PRIMARY',
    filters.buyerId && 'one_order_per_key',
    filters.saleId && 'orders_of_sale',
    filters.status && 'orders_in_status',
  ].filter(Boolean);
  const { data, next } = await session.page<OrderRow>(
    {
      table: `orders FORCE INDEX (${indexes.join() || 'PRIMARY'})`,
      columns: COLUMNS,
      key: 'id',
      keyOf: ({ id }) => id,
      condition: filters.withRehearsals || filters.saleId || ids ? 'TRUE' : NOT_REHEARSED,
    },
    { id: ids, sale_id: filters.saleId, buyer_id: filters.buyerId, status: filters.status },
    request,
  );
  return { data: data.map(toOrder), next };
}
