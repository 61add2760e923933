import mysql from 'mysql2';
import { NO_ADJUSTMENTS, sumOf } from '../src/domain/adjustments.ts';
import {
  type NewPayment,
  type Payment,
  type PaymentStatus,
  type StoredPayment,
  statusOf,
  toPayment,
} from '../src/domain/payment.ts';
import { readCartLines } from './cart-lines.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import type { Page, PageRequest, Session, Value } from './session.ts';

export interface PaymentFilters {
  orderId?: string | undefined;
  paymentId?: string | undefined;
  saleId?: string | undefined;
  cartId?: string | undefined;
}

/** The column `refund` is kept so that each status can be listed from an index. */
const HAS_STATUS: Record<PaymentStatus, string> = {
  accepted: 'accepted = 1 AND refund IS NULL',
  refund_due: "refund = 'due'",
  refunded: "refund = 'refunded'",
  unmatched: 'accepted = 0 AND refund IS NULL',
};
const REFUND_OF: Partial<Record<PaymentStatus, string>> = { refund_due: 'due', refunded: 'refunded' };

const COLUMNS = `id, order_id AS orderId, cart_id AS cartId, payment_id AS paymentId, amount, currency, adjustments, provider,
  accepted, refund_reason AS reason, amount_refunded AS amountRefunded, amount_pending AS amountPending, created_at AS createdAt`;

/** A payment that is for no cart has no `cartId`, where its row has NULL. */
function toStored(row: StoredPayment): StoredPayment {
  return Object.assign(row, {
    cartId: row.cartId ?? undefined,
    adjustments: fromJsonColumn(row.adjustments) ?? NO_ADJUSTMENTS,
  });
}

async function select(session: Session, rest: string, values: Value[]): Promise<StoredPayment[]> {
  return (await session.query<StoredPayment>(`SELECT ${COLUMNS} FROM payments ${rest}`, values)).map(toStored);
}

export async function readPayment(session: Session, id: string): Promise<StoredPayment | undefined> {
  const [payment] = await select(session, 'WHERE id = ?', [id]);
  return payment;
}

/** The caller holds the locks of the orders' sales, under which an accepted payment changes. */
export async function readAcceptedPayments(session: Session, orderIds: string[]): Promise<StoredPayment[]> {
  return orderIds.length === 0
    ? []
    : select(session, 'FORCE INDEX (once_per_order) WHERE order_id IN (?) AND accepted', [orderIds]);
}

export async function readPaymentsOfOrders(session: Session, orderIds: string[]): Promise<StoredPayment[]> {
  return orderIds.length === 0 ? [] : select(session, 'WHERE order_id IN (?) ORDER BY id', [orderIds]);
}

/** An unmatched payment can move to an order of any sale, so no sale's lock protects it. */
export async function lockPayments(session: Session, paymentIds: string[]): Promise<StoredPayment[]> {
  return paymentIds.length === 0
    ? []
    : select(session, 'FORCE INDEX (one_per_payment_id) WHERE payment_id IN (?) FOR UPDATE', [paymentIds]);
}

export async function orderIdsOfPayment(session: Session, paymentId: string): Promise<string[]> {
  const rows = await session.query<{ orderId: string }>(
    'SELECT order_id AS orderId FROM payments WHERE payment_id = ?',
    [paymentId],
  );
  return rows.map(({ orderId }) => orderId);
}

const CHANGEABLE: Record<string, (payment: StoredPayment) => string | number | boolean | null> = {
  order_id: ({ orderId }) => orderId,
  cart_id: ({ cartId }) => cartId ?? null,
  amount: ({ amount }) => amount,
  currency: ({ currency }) => currency,
  adjustments: ({ adjustments }) => toJsonColumn(adjustments.length > 0 ? adjustments : null),
  adjustment_total: ({ adjustments, accepted }) => (accepted ? sumOf(adjustments) : 0),
  provider: ({ provider }) => provider,
  accepted: ({ accepted }) => accepted,
  refund: (payment) => REFUND_OF[statusOf(payment)] ?? null,
  refund_reason: ({ reason }) => reason,
  amount_refunded: ({ amountRefunded }) => amountRefunded,
  amount_pending: ({ amountPending }) => amountPending,
};

async function writePayments(
  session: Session,
  payments: (StoredPayment & Partial<NewPayment>)[],
  onDuplicate = '',
): Promise<void> {
  if (payments.length === 0) return;
  const valuesOf = Object.values(CHANGEABLE);
  await session.execute(
    `INSERT INTO payments (id, payment_id, created_at, exclusive, ${Object.keys(CHANGEABLE).join()}) VALUES ? ${onDuplicate}`,
    [
      payments.map((each) => [
        each.id,
        each.paymentId,
        each.createdAt,
        each.exclusive || null,
        ...valuesOf.map((valueOf) => valueOf(each)),
      ]),
    ],
  );
}

/** Fails with a duplicate key if another transaction has inserted one of their `paymentId`s meanwhile. */
export function insertPayments(session: Session, payments: NewPayment[]): Promise<void> {
  return writePayments(session, payments);
}

/** An upsert changes a thousand of them in one statement. */
export function updatePayments(session: Session, payments: StoredPayment[]): Promise<void> {
  const assignments = Object.keys(CHANGEABLE).map((column) => `${column} = VALUES(${column})`);
  return writePayments(session, payments, `ON DUPLICATE KEY UPDATE ${assignments.join()}`);
}

/** Rows of rehearsals are left out, unless their sale, their order, their cart or their payment is asked for. */
function scopeOf({ saleId, orderId, paymentId, cartId }: PaymentFilters): string {
  if (saleId) return `order_id IN (SELECT id FROM orders WHERE sale_id = ${mysql.escape(saleId)})`;
  if (orderId || paymentId || cartId) return 'TRUE';
  return '(SELECT rehearsal FROM orders STRAIGHT_JOIN sales ON sales.id = sale_id WHERE orders.id = order_id) IS NOT TRUE';
}

/** A page of payments or of refunds, which have the same filters. */
export async function listByPayment<Row extends { id: string }>(
  session: Session,
  { table, columns, condition }: Record<'table' | 'columns' | 'condition', string>,
  filters: PaymentFilters,
  page: PageRequest,
): Promise<Page<Row>> {
  const { cartId } = filters;
  // A payment for a cart that does not exist has the cart's id in place of an order's.
  const ofCart = cartId && [cartId, ...((await readCartLines(session, [cartId])).get(cartId) ?? [])];
  return session.page<Row>(
    { table, columns, key: 'id', keyOf: ({ id }) => id, condition: `${condition} AND ${scopeOf(filters)}` },
    { order_id: filters.orderId, [`${table}.order_id`]: ofCart, payment_id: filters.paymentId },
    page,
  );
}

export async function listPayments(
  session: Session,
  filters: PaymentFilters & { status?: PaymentStatus | undefined },
  page: PageRequest,
): Promise<Page<Payment>> {
  const source = {
    table: 'payments',
    columns: COLUMNS,
    condition: filters.status ? HAS_STATUS[filters.status] : 'TRUE',
  };
  const { data, next } = await listByPayment<StoredPayment>(session, source, filters, page);
  return { data: data.map(toStored).map(toPayment), next };
}
