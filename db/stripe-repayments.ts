// The refunds and disputes that Stripe has told of. Each is stored first and applied afterwards, since it may come before
// its payment, or be for one that is not ours.
import { REPAYMENT_STATES, type Repayment } from '../src/domain/apply-repayment.ts';
import { claimDue } from './claim-due.ts';
import type { Session } from './session.ts';

/** Stripe keeps its events for this long, so after it nothing can bring the payment, or repeat an older state. */
const KEPT_DAYS = 30;

/** A notice that is older than the stored one, or the same, changes nothing. */
export function saveRepayment(session: Session, repayment: Repayment): Promise<unknown> {
  const { id, kind, paymentId, amount, state, refundId, round, failure } = repayment;
  return session.execute(
    `INSERT INTO stripe_repayments SET id = ?, kind = ?, payment_id = ?, amount = ?, progress = ?, refund_id = ?, round = ?,
       failure = ?, next_attempt_at = NOW(3)
     ON DUPLICATE KEY UPDATE next_attempt_at = IF(VALUES(progress) > progress, NOW(3), next_attempt_at),
       failure = IF(VALUES(progress) > progress, VALUES(failure), failure), progress = GREATEST(progress, VALUES(progress))`,
    [id, kind, paymentId, amount, REPAYMENT_STATES.indexOf(state), refundId, round, failure],
  );
}

export function claimRepayments(session: Session, limit: number): Promise<Pick<Repayment, 'id' | 'paymentId'>[]> {
  const rows = {
    table: 'stripe_repayments',
    key: 'id',
    dueAt: 'next_attempt_at',
    since: 'created_at',
    shortestPauseSeconds: 1,
  };
  return claimDue(session, rows, limit, (ids) =>
    session.query('SELECT id, payment_id AS paymentId FROM stripe_repayments WHERE id IN (?)', [ids]),
  );
}

/** Undefined if it has been applied since it was claimed. */
export async function lockRepayment(session: Session, id: string): Promise<Repayment | undefined> {
  const [repayment] = await session.query<Repayment>(
    `SELECT id, kind, payment_id AS paymentId, amount, ELT(progress + 1, ?) AS state, refund_id AS refundId, round, failure
     FROM stripe_repayments WHERE id = ? AND next_attempt_at IS NOT NULL FOR UPDATE`,
    [[...REPAYMENT_STATES], id],
  );
  return repayment;
}

export function markRepaymentApplied(session: Session, id: string): Promise<unknown> {
  return session.execute('UPDATE stripe_repayments SET next_attempt_at = NULL WHERE id = ?', [id]);
}

/** For one whose payment is not ours, or is not known yet, or has no room for it. */
export function dropRepaymentIfOld(session: Session, id: string): Promise<unknown> {
  return session.execute('DELETE FROM stripe_repayments WHERE id = ? AND created_at < NOW(3) - INTERVAL ? DAY', [
    id,
    KEPT_DAYS,
  ]);
}
