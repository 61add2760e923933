import mysql from 'mysql2';
import { stockLogOf } from '../src/common/ids.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import { orderIdsOfPayment } from './payments.ts';
import { keysByValue, type Page, type PageRequest, type Session } from './session.ts';

export const ORDER_STATUSES = ['unpaid', 'paid', 'shipped', 'received', 'cancelled', 'expired'] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

const LIVE: readonly OrderStatus[] = ['unpaid', 'paid', 'shipped', 'received'];

/** A live order holds units. */
export function isLive(status: OrderStatus): boolean {
  return LIVE.includes(status);
}

export const IS_LIVE = `status IN ('${LIVE.join("', '")}')`;

const STEP_TIMES = {
  paidAt: 'paid_at',
  shippedAt: 'shipped_at',
  receivedAt: 'received_at',
  cancelledAt: 'cancelled_at',
  expiredAt: 'expired_at',
} as const;
export type StepTime = keyof typeof STEP_TIMES;

const TIMES = { createdAt: 'created_at', payBy: 'pay_by', ...STEP_TIMES };

/** As the API gives it. Times are ISO 8601 text, which a whole group shares. */
export interface Order extends Record<StepTime, string | null> {
  id: string;
  saleId: string;
  sku: string;
  itemName: string;
  buyerId: string;
  idempotencyKey: string;
  quantity: number;
  unitPrice: number;
  total: number;
  currency: string;
  status: OrderStatus;
  metadata: unknown;
  paymentId: string | null;
  createdAt: string;
  payBy: string;
}

export type OrderChange = Partial<Pick<Order, 'status' | 'metadata' | 'payBy' | StepTime>>;

export interface OrderKey {
  saleId: string;
  buyerId: string;
  key: string;
}

/** A buyer who has ordered in a sale, and the units of those orders that are live. */
export interface Holding {
  saleId: string;
  campaign: string | null;
  buyerId: string;
  units: number;
}

export interface OrderFilters {
  saleId?: string | undefined;
  buyerId?: string | undefined;
  status?: OrderStatus | undefined;
  paymentId?: string | undefined;
}

const TIME_COLUMNS = Object.entries(TIMES).map(
  ([name, column]) => `CONCAT(REPLACE(${column}, ' ', 'T'), 'Z') AS ${name}`,
);

function sqlTime(isoTime: string): string {
  return isoTime.slice(0, -1);
}

const COLUMNS = `id, sale_id AS saleId, sku, item_name AS itemName, buyer_id AS buyerId,
  idempotency_key AS idempotencyKey, quantity, unit_price AS unitPrice, quantity * unit_price AS total, currency, status,
  metadata, IF(paid_at IS NULL, NULL, (SELECT payment_id FROM payments WHERE order_id = orders.id AND accepted)) AS paymentId,
  ${TIME_COLUMNS.join()}`;

function toOrder(row: Order): Order {
  row.metadata = fromJsonColumn(row.metadata);
  return row;
}

/** For one group. Its orders in a sale differ only in their buyers' parts, so the rest is escaped once for all of them. */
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
  await session.change(
    `INSERT INTO orders (id, buyer_id, idempotency_key, quantity, metadata, sale_id, stock_log_id, sku, item_name,
       unit_price, currency, created_at, pay_by) VALUES ${rows.join()}`,
  );
}

export function updateOrders(session: Session, changes: Map<string, OrderChange>): Promise<unknown> {
  return Promise.all(
    keysByValue(changes).map(([{ status, metadata, ...times }, ids]) => {
      const columns: [string, string | null][] = Object.entries(times).map(([name, time]) => [
        TIMES[name as keyof typeof TIMES],
        time && sqlTime(time),
      ]);
      if (status) columns.push(['status', status]);
      if (metadata !== undefined) columns.push(['metadata', toJsonColumn(metadata)]);
      return session.change(`UPDATE orders SET ${columns.map(([column]) => `${column} = ?`).join()} WHERE id IN (?)`, [
        ...columns.map(([, value]) => value),
        ids,
      ]);
    }),
  );
}

export async function readOverdueOrderIds(session: Session, limit: number): Promise<string[]> {
  const rows = await session.rows<{ id: string }>(
    `SELECT id FROM orders FORCE INDEX (falling_due) WHERE status = 'unpaid' AND pay_by <= NOW(3) ORDER BY pay_by LIMIT ?`,
    [limit],
  );
  return rows.map(({ id }) => id);
}

export function readSalesOfOrders(
  session: Session,
  ids: string[],
): Promise<{ saleId: string; sku: string; rehearsal: 0 | 1 }[]> {
  return session.rows(
    `SELECT id AS saleId, sku, rehearsal
     FROM (SELECT DISTINCT sale_id FROM orders WHERE id IN (?)) named STRAIGHT_JOIN sales ON id = sale_id`,
    [ids],
  );
}

export function readHoldings(session: Session, buyerIds: string[], saleIds: string[]): Promise<Holding[]> {
  // CONCAT keeps the sales out of the range plan, which would otherwise have a range for every buyer in every sale.
  return session.rows(
    `SELECT sale_id AS saleId, buyer_id AS buyerId, SUM(IF(${IS_LIVE}, quantity, 0)) AS units,
       (SELECT campaign FROM sales WHERE sales.id = sale_id) AS campaign
     FROM orders FORCE INDEX (one_order_per_key)
     WHERE buyer_id IN (?) AND CONCAT(sale_id) IN (?) GROUP BY buyer_id, sale_id`,
    [buyerIds, saleIds],
  );
}

export async function readOrdersByKey(session: Session, keys: readonly OrderKey[]): Promise<Order[]> {
  if (keys.length === 0) return [];
  const rows = await session.rows<Order>(
    `SELECT ${COLUMNS} FROM orders FORCE INDEX (one_order_per_key) WHERE (buyer_id, sale_id, idempotency_key) IN (?)`,
    [keys.map(({ buyerId, saleId, key }) => [buyerId, saleId, key])],
  );
  return rows.map(toOrder);
}

export async function readOrders(session: Session, ids: string[]): Promise<Order[]> {
  return (await session.rows<Order>(`SELECT ${COLUMNS} FROM orders WHERE id IN (?)`, [ids])).map(toOrder);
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
  const { data, next } = await session.page<Order>(
    {
      table: `orders FORCE INDEX (${indexes.join() || 'PRIMARY'})`,
      columns: COLUMNS,
      key: 'id',
      keyOf: ({ id }) => id,
    },
    { id: ids, sale_id: filters.saleId, buyer_id: filters.buyerId, status: filters.status },
    request,
  );
  return { data: data.map(toOrder), next };
}
