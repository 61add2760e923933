// What an operator does with payments and refunds that exist already. A repeat of each changes nothing.

import { Database } from '../../../db/database.ts';
import { readPayment } from '../../../db/payments.ts';
import { readRefunds } from '../../../db/refunds.ts';
import type { Act } from '../../domain/action.ts';
import { paymentOf } from '../../domain/apply-repayment.ts';
import type { Payment } from '../../domain/payment.ts';
import { isUnmatched, statusOf, toPayment } from '../../domain/payment.ts';
import type { Refund, StoredRefund } from '../../domain/refund.ts';
import { toRefund } from '../../domain/refund.ts';
import { Refusal } from '../../domain/refusal.ts';
import { type PaymentWork, REPLACED, withPaymentLocked } from './locked-payment.ts';

const ACCEPTED = new Refusal('wrong_status', 'The payment has paid for its order. Refund or cancel the order instead.');

export async function refundUnmatched(database: Database, act: Act, id: string): Promise<Payment | Refusal> {
  const seen = await database.use((session) => readPayment(session, id));
  if (!seen) return Refusal.missing('payment');
  if (!isUnmatched(seen)) return statusOf(seen) === 'accepted' ? ACCEPTED : toPayment(seen);
  return withPaymentLocked(database, seen.paymentId, ({ payments, ledger, changes, announce }) => {
    const payment = payments.find((each) => each.id === id);
    if (payment?.orderId !== seen.orderId || payment.accepted) return REPLACED;
    const before = { paymentStatus: statusOf(payment) };
    if (isUnmatched(payment)) announce([ledger.giveUp(payment, 'unmatched')]);
    changes.action(act, payment.orderId, before, { paymentStatus: statusOf(payment) });
    return toPayment(payment);
  });
}

/** `step` gives the change, or a refusal. What staff do is logged under their `act`, and what Stripe does has an event. */
export async function changeRefund(
  database: Database,
  id: string,
  step: (refund: StoredRefund) => Partial<StoredRefund> | Refusal | undefined,
  act?: Act,
): Promise<Refund | Refusal> {
  const [seen] = await database.use((session) => readRefunds(session, [id]));
  if (!seen) return Refusal.missing('refund');
  const apply = (locked: PaymentWork): Refund | Refusal => {
    const refund = locked.refunds.find((each) => each.id === id) ?? seen;
    const change = step(refund);
    if (change instanceof Refusal) return change;
    if (!change) return toRefund(refund);
    const before = { refundStatus: refund.status };
    locked.ledger.change(paymentOf(locked, refund), refund, change);
    if (act) locked.changes.action(act, refund.orderId, before, { refundId: id, refundStatus: refund.status });
    else locked.announce([refund]);
    return toRefund(refund);
  };
  // A refund with no payment is complete from the start.
  return withPaymentLocked(database, seen.paymentId ?? '', apply);
}

function wrongStatus({ status }: Refund, advice: string): Refusal {
  return new Refusal('wrong_status', `The refund's status is ${status}. ${advice}`);
}

/** What Stripe says later of the attempt that failed no longer applies. */
function newRound({ round }: StoredRefund): Partial<StoredRefund> {
  return { round: round + 1, providerId: null, failure: null };
}

export function completeRefund(database: Database, act: Act, id: string): Promise<Refund | Refusal> {
  return changeRefund(
    database,
    id,
    (refund) => {
      if (refund.status === 'refunded') return undefined;
      if (refund.status === 'due' || refund.status === 'failed') return { status: 'refunded', ...newRound(refund) };
      return wrongStatus(refund, 'Only one that is due or has failed is paid back by the shop.');
    },
    act,
  );
}

export function retryRefund(database: Database, act: Act, id: string): Promise<Refund | Refusal> {
  return changeRefund(
    database,
    id,
    (refund) => {
      if (refund.status === 'failed') return { status: 'sending', ...newRound(refund) };
      return refund.status === 'sending' || refund.status === 'refunded'
        ? undefined
        : wrongStatus(refund, 'Only one that has failed is sent again.');
    },
    act,
  );
}
