// Brings the refunds of a Stripe payment into line with one of its refunds or disputes at Stripe.
import { sumOf } from './adjustments.ts';
import type { StoredPayment } from './payment.ts';
import type { StoredRefund } from './refund.ts';
import { leftOf, type RefundLedger } from './refund-ledger.ts';

/** A repayment only ever moves on through these, so notices of it can come in any order. A dispute that is won has failed. */
export const REPAYMENT_STATES = ['pending', 'made', 'failed'] as const;

/** A refund or a dispute, as Stripe last told of it. */
export interface Repayment {
  id: string;
  kind: 'refund' | 'dispute';
  paymentId: string;
  amount: number;
  state: (typeof REPAYMENT_STATES)[number];
  /** These two are set if we sent it. */
  refundId: string | null;
  round: number | null;
  failure: string | null;
}

/** One `paymentId`, which has a row for each order if it paid a cart. */
export interface LockedPayment {
  payments: StoredPayment[];
  refunds: StoredRefund[];
  ledger: RefundLedger;
}

export function paymentOf({ payments }: LockedPayment, { paymentRow }: StoredRefund): StoredPayment {
  return payments.find(({ id }) => id === paymentRow) as StoredPayment;
}

function follow(locked: LockedPayment, refund: StoredRefund, { id, state, round, failure }: Repayment): StoredRefund[] {
  const status = ({ pending: 'sending', made: 'refunded', failed: 'failed' } as const)[state];
  // An earlier round had failed before this one began.
  if (round !== refund.round) return [];
  const hasNews = refund.status !== status;
  locked.ledger.change(paymentOf(locked, refund), refund, { status, providerId: id, failure });
  return hasNews ? [refund] : [];
}

/** What it had settled is owed again, and what it had added no longer counts. */
function reverse(locked: LockedPayment, settled: StoredRefund[], { failure }: Repayment): StoredRefund[] {
  return settled
    .filter(({ status }) => status === 'refunded')
    .map((refund) => {
      const status = refund.reason === 'chargeback' || refund.reason === 'dashboard' ? 'reversed' : 'failed';
      return locked.ledger.change(paymentOf(locked, refund), refund, { status, failure });
    });
}

/**
 * Money has gone back with no refund of ours. It settles the refunds that it stands in for, so that they are not paid as
 * well, and the rest becomes new refunds.
 */
function allocate(
  locked: LockedPayment,
  { id, kind }: Repayment,
  amount: number,
): { news: StoredRefund[]; rest: number } {
  const { payments, refunds, ledger } = locked;
  const isTypedChargeback = (refund: StoredRefund): boolean =>
    kind === 'dispute' && refund.reason === 'chargeback' && !refund.providerId;
  const replaced = [...refunds.filter(isTypedChargeback), ...refunds.filter(({ status }) => status === 'failed')];
  const room = payments.reduce((sum, payment) => sum + leftOf(payment), sumOf(replaced));
  // Stripe is about to refuse a refund that is being sent for the same money.
  if (room < amount && refunds.some(({ status }) => status === 'sending')) return { news: [], rest: amount };

  const settled = { status: 'refunded', providerId: id, failure: null } as const;
  const news: StoredRefund[] = [];
  let rest = amount;
  for (const refund of replaced) {
    const [payment, part, { status, reason, failure }] = [
      paymentOf(locked, refund),
      Math.min(rest, refund.amount),
      refund,
    ];
    if (part === 0) continue;
    const unsettled = refund.amount - part;
    ledger.change(payment, refund, { ...settled, amount: part, round: refund.round + 1 });
    if (status === 'failed') news.push(refund);
    if (unsettled > 0) ledger.add(payment, { amount: unsettled, status, reason, failure });
    rest -= part;
  }
  for (const payment of payments) {
    const part = Math.min(rest, leftOf(payment));
    if (part > 0)
      news.push(
        ledger.add(payment, { ...settled, amount: part, reason: kind === 'dispute' ? 'chargeback' : 'dashboard' }),
      );
    rest -= part;
  }
  return { news, rest };
}

/**
 * A repeat changes nothing. `news` are the refunds whose status has changed. It is not `isDone` while some of it does not
 * fit in the payment: Stripe may yet tell that another repayment has failed, which makes room.
 */
export function applyRepayment(locked: LockedPayment, repayment: Repayment): { news: StoredRefund[]; isDone: boolean } {
  const { payments, refunds, ledger } = locked;
  const own = refunds.find(({ id }) => id === repayment.refundId);
  if (own) return { news: follow(locked, own, repayment), isDone: true };
  const settled = refunds.filter(({ providerId }) => providerId === repayment.id);
  const { news, rest } =
    repayment.state === 'failed'
      ? { news: reverse(locked, settled, repayment), rest: 0 }
      : allocate(locked, repayment, repayment.amount - sumOf(settled));
  // A payment that is not to be kept stays wholly refunded.
  for (const payment of payments) {
    const reason = payment.reason ?? (!payment.accepted && payment.amountRefunded > 0 && 'unmatched');
    if (reason) ledger.giveUp(payment, reason);
  }
  return { news, isDone: rest === 0 };
}
