import type { Adjustment } from '../src/domain/adjustments.ts';
import { NO_ADJUSTMENTS } from '../src/domain/adjustments.ts';
import { stockLogOf } from '../src/domain/ids.ts';
import type { Order, OrderChange, OrderKey, OrderUpdate } from '../src/domain/order.ts';
import { LIVE_STATUSES } from '../src/domain/order.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import { insertRows } from './packed-rows.ts';
import { keysByValue, type Session } from './session.ts';
import { isoTimeColumn, sqlTime } from './time-column.ts';

/** Of a live order. */
export const UNITS = 'quantity - refunded_quantity';
export const IS_LIVE = `status IN ('${LIVE_STATUSES.join("', '")}')`;

const TRANSITION_TIMES = {
  paidAt: 'paid_at',
  shippedAt: 'shipped_at',
  receivedAt: 'received_at',
  cancelledAt: 'cancelled_at',
  expiredAt: 'expired_at',
  refundedAt: 'refunded_at',
} as const;

const CHANGEABLE_TIMES = { payBy: 'pay_by', firstPayBy: 'first_pay_by', ...TRANSITION_TIMES };
const TIMES = { createdAt: 'created_at', ...CHANGEABLE_TIMES };
const CHANGEABLE: Record<keyof OrderChange, string> = {
  status: 'status',
  cancelledBy: 'cancelled_by',
  shopMetadata: 'shop_metadata',
  shipping: 'shipping',
  refundedQuantity: 'refunded_quantity',
  ...CHANGEABLE_TIMES,
};

/** One column, so that an order which is not paid costs no look-up. */
const PAYMENT = `(SELECT JSON_ARRAY(payment_id, amount, adjustments, amount_refunded, amount_pending) FROM payments
  WHERE order_id = orders.id AND accepted)`;
type PaymentColumn = [
  paymentId: string | null,
  amount: number,
  adjustments: string | null,
  refunded: number,
  pending: number,
];
const NO_PAYMENT: PaymentColumn = [null, 0, null, 0, 0];

export const ORDER_COLUMNS = `id, sale_id AS saleId, sku, item_name AS itemName, buyer_id AS buyerId,
  idempotency_key AS idempotencyKey, quantity, unit_price AS unitPrice, quantity * unit_price AS total, currency, status,
  metadata, IF(paid_at IS NULL, NULL, ${PAYMENT}) AS payment, shipping, refunded_quantity AS refundedQuantity,
  shop_metadata AS shopMetadata, cancelled_by AS cancelledBy, cart_id AS cartId, ${Object.entries(TIMES).map(isoTimeColumn).join()}`;

/** What `ORDER_COLUMNS` gives. The JSON columns are still text. */
export type OrderRow = Omit<Order, 'metadata' | 'shopMetadata' | 'cartId'> &
  Record<'metadata' | 'shopMetadata' | 'cartId', string | null> & { payment: PaymentColumn | null };

export function toOrder({ payment, ...row }: OrderRow): Order {
  const { metadata, shopMetadata, cartId, shipping } = row;
  const [paymentId, amountPaid, adjustments, amountRefunded, amountRefundPending] =
    fromJsonColumn(payment) ?? NO_PAYMENT;
  return {
    ...row,
    metadata: fromJsonColumn(metadata),
    shopMetadata: fromJsonColumn(shopMetadata),
    shipping: fromJsonColumn(shipping),
    cartId: cartId ?? undefined,
    paymentId,
    amountPaid,
    adjustments: (fromJsonColumn(adjustments) as Adjustment[] | null) ?? NO_ADJUSTMENTS,
    amountRefunded,
    amountRefundPending,
  };
}

/** Inserts the orders of one group as unpaid. */
export function insertOrders(session: Session, orders: Order[]): Promise<void> {
  return insertRows(session, 'orders', orders, {
    id: (order) => order.id,
    buyer_id: (order) => order.buyerId,
    idempotency_key: (order) => order.idempotencyKey,
    quantity: (order) => order.quantity,
    unit_price: (order) => order.unitPrice,
    metadata: (order) => toJsonColumn(order.metadata),
    sale_id: (order) => order.saleId,
    stock_log_id: (order) => stockLogOf(order.id),
    sku: (order) => order.sku,
    item_name: (order) => order.itemName,
    currency: (order) => order.currency,
    created_at: (order) => sqlTime(order.createdAt),
    pay_by: (order) => sqlTime(order.payBy),
    cart_id: (order) => order.cartId ?? null,
  });
}

function toColumn(field: string, value: unknown): string | number | null {
  if (field === 'shopMetadata' || field === 'shipping') return toJsonColumn(value);
  return field in CHANGEABLE_TIMES && value ? sqlTime(value as string) : (value as string | number | null);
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

/** `exempt` is a condition on an order that keeps it from expiring for now, and with it the rest of its cart. */
export async function readOverdueOrderIds(session: Session, exempt: string, limit: number): Promise<string[]> {
  const rows = await session.query<{ id: string }>(
    `SELECT id FROM orders FORCE INDEX (falling_due)
     WHERE status = 'unpaid' AND pay_by <= NOW(3) AND NOT (${exempt})
       AND (cart_id IS NULL OR NOT EXISTS (SELECT 1 FROM cart_lines STRAIGHT_JOIN orders other ON other.id = order_id
         WHERE cart_lines.cart_id = orders.cart_id AND (${exempt})))
     ORDER BY pay_by LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}

/** The sales and the carts of these orders. A sale is given once for each cart. */
export async function readParentsOfOrders(
  session: Session,
  ids: string[],
): Promise<{ saleId: string; sku: string; cartId: string | null }[]> {
  if (ids.length === 0) return [];
  return session.query('SELECT DISTINCT sale_id AS saleId, sku, cart_id AS cartId FROM orders WHERE id IN (?)', [ids]);
}

export async function readOrdersByKey(session: Session, keys: readonly OrderKey[]): Promise<Order[]> {
  if (keys.length === 0) return [];
  const rows = await session.query<OrderRow>(
    `SELECT ${ORDER_COLUMNS} FROM orders FORCE INDEX (one_order_per_key) WHERE (buyer_id, sale_id, idempotency_key) IN (?)`,
    [keys.map(({ buyerId, saleId, key }) => [buyerId, saleId, key])],
  );
  return rows.map(toOrder);
}

export async function readOrders(session: Session, ids: string[]): Promise<Order[]> {
  if (ids.length === 0) return [];
  return (await session.query<OrderRow>(`SELECT ${ORDER_COLUMNS} FROM orders WHERE id IN (?)`, [ids])).map(toOrder);
}
