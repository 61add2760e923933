import type { Page, PageRequest, Session } from './session.ts';

export const REFUND_STATUSES = ['due', 'refunded'] as const;
export const REFUND_REASONS = ['expired', 'cancelled', 'second_payment'] as const;
export type RefundStatus = (typeof REFUND_STATUSES)[number];
export type RefundReason = (typeof REFUND_REASONS)[number];

export interface Payment {
  id: string;
  orderId: string;
  /** The shop's own name for it. */
  paymentId: string;
  amount: number;
  currency: string;
  /** Why it is owed back; null while it is not. */
  reason: RefundReason | null;
}

export interface Refund extends Payment {
  status: RefundStatus;
  dueAt: Date;
  refundedAt: Date | null;
}

const COLUMNS = 'id, order_id AS orderId, payment_id AS paymentId, amount, currency, refund_reason AS reason';
const REFUND_COLUMNS = `${COLUMNS}, refund AS status, refund_due_at AS dueAt, refunded_at AS refundedAt`;

export function readPayments(session: Session, orderIds: string[]): Promise<Payment[]> {
  return session.rows(`SELECT ${COLUMNS} FROM payments WHERE order_id IN (?)`, [orderIds]);
}

export async function orderIdsOfPayment(session: Session, paymentId: string): Promise<string[]> {
  const rows = await session.rows<Payment>('SELECT order_id AS orderId FROM payments WHERE payment_id = ?', [
    paymentId,
  ]);
  return rows.map(({ orderId }) => orderId);
}

/** Inserts new payments, and records of old ones that they are now owed back. */
export async function savePayments(
  session: Session,
  payments: (Payment & { accepted?: boolean })[],
  now: Date,
): Promise<void> {
  if (payments.length === 0) return;
  await session.change(
    `INSERT INTO payments (id, order_id, payment_id, amount, currency, accepted, refund, refund_reason, refund_due_at)
     VALUES ? ON DUPLICATE KEY UPDATE
       refund = VALUES(refund), refund_reason = VALUES(refund_reason), refund_due_at = VALUES(refund_due_at)`,
    [
      payments.map(({ id, orderId, paymentId, amount, currency, accepted = false, reason }) => [
        id,
        orderId,
        paymentId,
        amount,
        currency,
        accepted,
        reason && 'due',
        reason,
        reason && now,
      ]),
    ],
  );
}

export async function readRefunds(session: Session, ids: string[]): Promise<Refund[]> {
  if (ids.length === 0) return [];
  return session.rows(`SELECT ${REFUND_COLUMNS} FROM payments WHERE id IN (?) AND refund IS NOT NULL`, [ids]);
}

export function listRefunds(
  session: Session,
  { status, orderId }: { status: RefundStatus; orderId?: string | undefined },
  page: PageRequest,
): Promise<Page<Refund>> {
  const source = { table: 'payments', columns: REFUND_COLUMNS, key: 'id', keyOf: ({ id }: Refund) => id };
  return session.page(source, { refund: status, order_id: orderId }, page);
}

export async function markRefunded(session: Session, id: string): Promise<Refund | undefined> {
  const [, [refund]] = await Promise.all([
    session.change("UPDATE payments SET refund = 'refunded', refunded_at = NOW(3) WHERE id = ? AND refund = 'due'", [
      id,
    ]),
    readRefunds(session, [id]),
  ]);
  return refund;
}
