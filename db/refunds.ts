import mysql from 'mysql2';
import type { RefundStatus, StoredRefund } from '../src/domain/refund.ts';
import { claimDue } from './claim-due.ts';
import { listByPayment, type PaymentFilters } from './payments.ts';
import type { Page, PageRequest, Session, Value } from './session.ts';

const FIELDS = {
  id: 'id',
  paymentRow: 'payment_row',
  orderId: 'order_id',
  cartId: 'cart_id',
  paymentId: 'payment_id',
  amount: 'amount',
  currency: 'currency',
  reason: 'reason',
  status: 'status',
  quantity: 'quantity',
  restock: 'restock',
  key: 'idempotency_key',
  dueAt: 'due_at',
  refundedAt: 'refunded_at',
  failure: 'failure',
  providerId: 'provider_id',
  round: 'round',
} satisfies Record<keyof StoredRefund, string>;
const CHANGEABLE = ['amount', 'status', 'refunded_at', 'failure', 'provider_id', 'round', 'next_attempt_at'];
const COLUMNS = Object.entries(FIELDS)
  .map(([field, column]) => `${column} AS \`${field}\``)
  .join();

function toStored(row: StoredRefund): StoredRefund {
  return Object.assign(row, { cartId: row.cartId ?? undefined, restock: Boolean(row.restock) });
}

async function select(session: Session, rest: string, values: Value[]): Promise<StoredRefund[]> {
  return (await session.query<StoredRefund>(`SELECT ${COLUMNS} FROM refunds ${rest}`, values)).map(toStored);
}

/** Inserts or updates them. The caller holds the locks of their orders' sales, or of their payments. */
export async function saveRefunds(session: Session, refunds: StoredRefund[], now: Date): Promise<void> {
  if (refunds.length === 0) return;
  const rows = refunds.map((refund) => [
    ...(Object.keys(FIELDS) as (keyof StoredRefund)[]).map((field) => refund[field] ?? null),
    refund.status === 'sending' && refund.providerId === null ? now : null,
  ]);
  await session.execute(
    `INSERT INTO refunds (${Object.values(FIELDS).join()}, next_attempt_at) VALUES ?
     ON DUPLICATE KEY UPDATE ${CHANGEABLE.map((column) => `${column} = VALUES(${column})`).join()}`,
    [rows],
  );
}

export async function readRefunds(session: Session, ids: string[]): Promise<StoredRefund[]> {
  return ids.length === 0 ? [] : select(session, 'WHERE id IN (?)', [ids]);
}

export function readRefundsOfPayment(session: Session, paymentId: string): Promise<StoredRefund[]> {
  return select(session, 'WHERE payment_id = ? ORDER BY id', [paymentId]);
}

export async function readRefundsOfOrders(session: Session, orderIds: string[]): Promise<StoredRefund[]> {
  return orderIds.length === 0 ? [] : select(session, 'WHERE order_id IN (?) ORDER BY id', [orderIds]);
}

export async function readRefundsByKey(
  session: Session,
  keys: [orderId: string, key: string][],
): Promise<StoredRefund[]> {
  const conditions = keys.map((key) => mysql.format('order_id = ? AND idempotency_key = ?', key));
  if (conditions.length === 0) return [];
  return (await session.query<StoredRefund>(`SELECT ${COLUMNS} FROM refunds WHERE ${conditions.join(' OR ')}`)).map(
    toStored,
  );
}

export async function listRefunds(
  session: Session,
  filters: PaymentFilters & { status: RefundStatus | 'any' },
  page: PageRequest,
): Promise<Page<StoredRefund>> {
  const condition = filters.status === 'any' ? 'TRUE' : `refunds.status = ${mysql.escape(filters.status)}`;
  const { data, next } = await listByPayment<StoredRefund>(
    session,
    { table: 'refunds', columns: COLUMNS, condition },
    filters,
    page,
  );
  return { data: data.map(toStored), next };
}

/** Those that have yet to reach Stripe. */
export function claimRefundsToSend(session: Session, limit: number): Promise<StoredRefund[]> {
  return claimDue(session, { table: 'refunds', key: 'id', dueAt: 'next_attempt_at', since: 'due_at' }, limit, (ids) =>
    readRefunds(session, ids),
  );
}

/** For an attempt that got no clear answer. The refund is tried again, and shows why it is late meanwhile. */
export function noteSendingFault(session: Session, id: string, failure: string): Promise<unknown> {
  return session.execute('UPDATE refunds SET failure = ? WHERE id = ? AND next_attempt_at IS NOT NULL', [failure, id]);
}
