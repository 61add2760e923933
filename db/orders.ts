import { stockLogOf } from '../src/common/ids.ts';
import type { Page, PageRequest, Session } from './session.ts';

export const ORDER_STATUSES = ['unpaid', 'paid', 'shipped', 'received', 'cancelled', 'expired'] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

/** SQL for an order that holds units. */
export const IS_LIVE = "status IN ('unpaid', 'paid', 'shipped', 'received')";

/** As the API gives it. Times are ISO 8601 text, which a whole group shares. */
export interface Order {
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

export interface OrderKey {
  saleId: string;
  buyerId: string;
  key: string;
}

/** A buyer who has ordered in a sale, and the units of those orders that are live. */
export interface Holding {
  saleId: string;
  buyerId: string;
  units: number;
}

export interface OrderFilters {
  saleId?: string | undefined;
  buyerId?: string | undefined;
  status?: OrderStatus | undefined;
}

function iso(column: string): string {
  return `CONCAT(REPLACE(${column}, ' ', 'T'), 'Z')`;
}

function sqlTime(isoTime: string): string {
  return isoTime.slice(0, -1);
}

const COLUMNS = `id, sale_id AS saleId, sku, item_name AS itemName, buyer_id AS buyerId,
  idempotency_key AS idempotencyKey, quantity, unit_price AS unitPrice, quantity * unit_price AS total, currency, status,
  metadata, NULL AS paymentId, ${iso('created_at')} AS createdAt, ${iso('pay_by')} AS payBy`;

function toOrder(row: Order): Order {
  return { ...row, metadata: typeof row.metadata === 'string' ? JSON.parse(row.metadata) : null };
}

export async function insertOrders(session: Session, orders: Order[]): Promise<void> {
  if (orders.length === 0) return;
  await session.change(
    `INSERT INTO orders (id, sale_id, stock_log_id, buyer_id, idempotency_key, sku, item_name, quantity, unit_price,
       currency, metadata, created_at, pay_by) VALUES ?`,
    [
      orders.map((order) => [
        order.id,
        order.saleId,
        stockLogOf(order.id),
        order.buyerId,
        order.idempotencyKey,
        order.sku,
        order.itemName,
        order.quantity,
        order.unitPrice,
        order.currency,
        order.metadata === null ? null : JSON.stringify(order.metadata),
        sqlTime(order.createdAt),
        sqlTime(order.payBy),
      ]),
    ],
  );
}

export function readHoldings(session: Session, buyerIds: string[], saleIds: string[]): Promise<Holding[]> {
  // CONCAT keeps the sales out of the range plan, which would otherwise have a range for every buyer in every sale.
  return session.rows(
    `SELECT sale_id AS saleId, buyer_id AS buyerId, SUM(IF(${IS_LIVE}, quantity, 0)) AS units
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
  const { data, next } = await session.page<Order>(
    { table: 'orders', columns: COLUMNS, key: 'id', keyOf: ({ id }) => id },
    { sale_id: filters.saleId, buyer_id: filters.buyerId, status: filters.status },
    request,
  );
  return { data: data.map(toOrder), next };
}
