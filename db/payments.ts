import mysql from 'mysql2';
import type {
  NewPayment,
  Payment,
  PaymentStatus,
  Refund,
  RefundStatus,
  ReportedPayment,
  StoredPayment,
} from '../src/domain/payment.ts';
import { PAYMENT_STATUSES } from '../src/domain/payment.ts';
import { readCartLines } from './cart-lines.ts';
import type { Page, PageRequest, Session, Value } from './session.ts';

export interface PaymentFilters {
  orderId?: string | undefined;
  paymentId?: string | undefined;
  saleId?: string | undefined;
  cartId?: string | undefined;
}

const HAS_STATUS: Record<PaymentStatus, string> = {
  accepted: 'accepted = 1 AND refund IS NULL',
  refund_due: "refund = 'due'",
  refunded: "refund = 'refunded'",
  unmatched: 'accepted = 0 AND refund IS NULL',
};
const STATUS = `CASE ${PAYMENT_STATUSES.map((status) => `WHEN ${HAS_STATUS[status]} THEN '${status}'`).join(' ')} END`;

const NOTICE_COLUMNS = 'id, order_id AS orderId, cart_id AS cartId, payment_id AS paymentId, amount, currency';
const COLUMNS = `${NOTICE_COLUMNS}, ${STATUS} AS status, created_at AS createdAt`;
const STORED_COLUMNS = `${NOTICE_COLUMNS}, accepted, refund_reason AS reason, created_at AS createdAt`;
const REFUND_COLUMNS = `${NOTICE_COLUMNS}, refund_reason AS reason, refund AS status, refund_due_at AS dueAt,
  refunded_at AS refundedAt`;

/** A payment that is for no cart has no `cartId`, where its row has NULL. */
function toPayment<Row extends ReportedPayment>(row: Row): Row {
  return Object.assign(row, { cartId: row.cartId ?? undefined });
}

async function select<Row extends ReportedPayment>(session: Session, sql: string, values: Value[]): Promise<Row[]> {
  return (await session.query<Row>(sql, values)).map(toPayment);
}

export async function readPayment(session: Session, id: string): Promise<Payment | undefined> {
  const [payment] = await select<Payment>(session, `SELECT ${COLUMNS} FROM payments WHERE id = ?`, [id]);
  return payment;
}

export async function readAcceptedPayments(session: Session, orderIds: string[]): Promise<StoredPayment[]> {
  if (orderIds.length === 0) return [];
  return select(
    session,
    `SELECT ${STORED_COLUMNS} FROM payments FORCE INDEX (once_per_order) WHERE order_id IN (?) AND accepted`,
    [orderIds],
  );
}

/** An unmatched payment can move to an order of any sale, so no sale's lock protects it. */
export async function lockPayments(session: Session, paymentIds: string[]): Promise<StoredPayment[]> {
  if (paymentIds.length === 0) return [];
  return select(
    session,
    `SELECT ${STORED_COLUMNS} FROM payments FORCE INDEX (one_per_payment_id) WHERE payment_id IN (?) FOR UPDATE`,
    [paymentIds],
  );
}

export async function orderIdsOfPayment(session: Session, paymentId: string): Promise<string[]> {
  const rows = await session.query<ReportedPayment>('SELECT order_id AS orderId FROM payments WHERE payment_id = ?', [
    paymentId,
  ]);
  return rows.map(({ orderId }) => orderId);
}

async function writePayments(
  session: Session,
  payments: (StoredPayment & Partial<NewPayment>)[],
  now: Date,
  onDuplicate = '',
): Promise<void> {
  if (payments.length === 0) return;
  await session.execute(
    `INSERT INTO payments (id, order_id, payment_id, amount, currency, accepted, refund, refund_reason, refund_due_at,
       created_at, cart_id, exclusive) VALUES ? ${onDuplicate}`,
    [
      payments.map(({ id, orderId, paymentId, amount, currency, accepted, reason, createdAt, cartId, exclusive }) => [
        id,
        orderId,
        paymentId,
        amount,
        currency,
        accepted,
        reason && 'due',
        reason,
        reason && now,
        createdAt,
        cartId ?? null,
        exclusive || null,
      ]),
    ],
  );
}

/** Fails with a duplicate key if another transaction has inserted one of their `paymentId`s meanwhile. */
export function insertPayments(session: Session, payments: NewPayment[], now: Date): Promise<void> {
  return writePayments(session, payments, now);
}

/** For stored payments of which no refund was due before. An upsert changes a thousand of them in one statement. */
export function updatePayments(session: Session, payments: StoredPayment[], now: Date): Promise<void> {
  const columns = ['order_id', 'cart_id', 'amount', 'currency', 'accepted', 'refund', 'refund_reason', 'refund_due_at'];
  const assignments = columns.map((column) => `${column} = VALUES(${column})`);
  return writePayments(session, payments, now, `ON DUPLICATE KEY UPDATE ${assignments.join()}`);
}

export async function readRefunds(session: Session, ids: string[]): Promise<Refund[]> {
  if (ids.length === 0) return [];
  return select(session, `SELECT ${REFUND_COLUMNS} FROM payments WHERE id IN (?) AND refund IS NOT NULL`, [ids]);
}

/** Payments in rehearsals are left out, unless their sale, their order, their cart or they themselves are asked for. */
function scopeOf({ saleId, orderId, paymentId, cartId }: PaymentFilters): string {
  if (saleId) return `order_id IN (SELECT id FROM orders WHERE sale_id = ${mysql.escape(saleId)})`;
  if (orderId || paymentId || cartId) return 'TRUE';
  return '(SELECT rehearsal FROM orders STRAIGHT_JOIN sales ON sales.id = sale_id WHERE orders.id = order_id) IS NOT TRUE';
}

async function list<Row extends ReportedPayment>(
  session: Session,
  columns: string,
  filters: PaymentFilters & { status?: PaymentStatus | undefined },
  page: PageRequest,
): Promise<Page<Row>> {
  const condition = `${filters.status ? HAS_STATUS[filters.status] : 'TRUE'} AND ${scopeOf(filters)}`;
  const { cartId } = filters;
  // A payment for a cart that does not exist has the cart's id in place of an order's.
  const ofCart = cartId && [cartId, ...((await readCartLines(session, [cartId])).get(cartId) ?? [])];
  const { data, next } = await session.page<Row>(
    { table: 'payments', columns, key: 'id', keyOf: ({ id }) => id, condition },
    { order_id: filters.orderId, 'payments.order_id': ofCart, payment_id: filters.paymentId },
    page,
  );
  return { data: data.map(toPayment), next };
}

export function listPayments(
  session: Session,
  filters: PaymentFilters & { status?: PaymentStatus | undefined },
  page: PageRequest,
): Promise<Page<Payment>> {
  return list(session, COLUMNS, filters, page);
}

export function listRefunds(
  session: Session,
  filters: PaymentFilters & { status: RefundStatus },
  page: PageRequest,
): Promise<Page<Refund>> {
  return list(
    session,
    REFUND_COLUMNS,
    { ...filters, status: filters.status === 'due' ? 'refund_due' : 'refunded' },
    page,
  );
}

export async function markRefunded(session: Session, id: string): Promise<Refund | undefined> {
  const [, [refund]] = await Promise.all([
    session.execute("UPDATE payments SET refund = 'refunded', refunded_at = NOW(3) WHERE id = ? AND refund = 'due'", [
      id,
    ]),
    readRefunds(session, [id]),
  ]);
  return refund;
}
