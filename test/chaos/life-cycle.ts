// Judges one order's life: its row and its payments, against what its callers and the feed's reader were told.
import { isUnmatched } from '../support/money.ts';
import { type OrderRecord, pathOf, type TransitionName, type TransitionTry } from './order-history.ts';

const RULES: Record<TransitionName, { from: string[]; to: string }> = {
  pay: { from: ['unpaid', 'expired'], to: 'paid' },
  ship: { from: ['paid'], to: 'shipped' },
  receive: { from: ['shipped'], to: 'received' },
  cancelAsBuyer: { from: ['unpaid'], to: 'cancelled' },
  cancelAsOperator: { from: ['unpaid', 'paid'], to: 'cancelled' },
};
/** The status that an order must have reached for a payment to be due for refund, by the reason. */
const REFUND_DUE_AFTER = { expired: 'expired', cancelled: 'cancelled', second_payment: 'paid' };

export function* violationsInLifeCycle(order: OrderRecord, payments: any[]) {
  for (const check of [inPath, inAnswers, inPayments, inUnmatchedPayments, inEvents]) {
    for (const violation of check(order, payments)) yield `order ${order.id} ${violation}`;
  }
}

function* inPath(order: OrderRecord) {
  const path = pathOf(order);
  if (path.at(-1)!.status !== order.status) yield `is ${order.status}, but its times say ${path.at(-1)!.status}`;
  for (const [index, { status, on }] of path.slice(1).entries()) {
    const before = path[index]!;
    if (on < before.on) yield `was ${status} before it was ${before.status}`;
    if (status === 'expired') {
      if (on < Number(order.pay_by)) yield 'expired before its deadline';
      continue;
    }
    const wasAsked = order.history.transitions.some(
      ({ transition, answer }) =>
        RULES[transition].to === status &&
        RULES[transition].from.includes(before.status) &&
        ['done', 'unknown'].includes(answer),
    );
    if (!wasAsked) yield `went from ${before.status} to ${status}, which no accepted request could do`;
  }
}

function* inAnswers(order: OrderRecord, payments: any[]) {
  for (const attempt of order.history.transitions) {
    if (!isTrue(attempt, order, payments)) yield `was untruly answered ${attempt.answer} for ${attempt.transition}`;
  }
}

function isTrue(
  { transition, answer, status, paymentId, amount, sentAt, answeredOn }: TransitionTry,
  order: OrderRecord,
  payments: any[],
) {
  const path = pathOf(order).map((stage) => ({ ...stage, knownAt: order.history.knownAt(stage.status) }));
  // The statuses that it may have had between the request and the answer.
  const oldest = path.findLastIndex(({ knownAt }) => knownAt < sentAt);
  const possible = path.filter(({ on }, index) => index >= oldest && on <= answeredOn).map((stage) => stage.status);
  const { from, to } = RULES[transition];
  const taken = path.findIndex((stage) => stage.status === to);
  const afterTransition = taken < 0 ? [] : path.slice(taken).map((stage) => stage.status);
  const payment = payments.find((row) => row.payment_id === paymentId);
  const isRefundDue = Boolean(payment?.refund) && Number(payment.refund_due_at) <= answeredOn;

  switch (answer) {
    case 'unknown':
      return true;
    case 'done':
      if (transition === 'pay' && (!payment?.accepted || status === 'cancelled')) return false;
      return possible.includes(status!) && afterTransition.includes(status!);
    case 'wrong_status':
      return transition !== 'pay' && possible.some((was) => !from.includes(was) && !afterTransition.includes(was));
    case 'refund_due':
      return isRefundDue && (payment.refund_reason !== 'expired' || order.expired_at <= payment.refund_due_at);
    case 'wrong_amount':
      return amount !== totalOf(order);
    case 'payment_reused':
      return !isOwnPayment(paymentId, order);
    default:
      return false;
  }
}

/** The ids of the order's own payments that were reported with its total, or with another amount. */
function reported(order: OrderRecord, withTotal: boolean) {
  const notices = order.history.transitions.filter(
    ({ paymentId, amount }) => isOwnPayment(paymentId, order) && (amount === totalOf(order)) === withTotal,
  );
  return [...new Set(notices.map(({ paymentId }) => paymentId!))];
}

function isOwnPayment(paymentId: string | undefined, order: OrderRecord) {
  return paymentId?.endsWith(order.id);
}

function* inUnmatchedPayments(order: OrderRecord, payments: any[]) {
  const { announced, listed } = order.history.unmatched;
  const wrong = reported(order, false);
  const uncorrected = wrong.filter((id) => !reported(order, true).includes(id));
  const stored = payments.filter(isUnmatched).map((payment) => payment.payment_id);
  if (!haveSameMembers(wrong, announced))
    yield `had wrong amounts [${wrong.join()}], but events of [${announced.join()}]`;
  if (!haveSameMembers(uncorrected, stored) || !haveSameMembers(uncorrected, listed)) {
    yield `has [${uncorrected.join()}] unmatched, but stores [${stored.join()}] and lists [${listed.join()}]`;
  }
}

function* inPayments(order: OrderRecord, rows: any[]) {
  const payments = rows.filter((payment) => !isUnmatched(payment));
  const sent = reported(order, true);
  const recorded = payments.map((payment) => payment.payment_id);
  if (!haveSameMembers(sent, recorded)) yield `was paid by [${sent.join()}], but has [${recorded.join()}]`;
  if (payments.some(({ amount }) => amount !== totalOf(order))) yield 'has a payment of another amount';

  const accepted = payments.filter((payment) => payment.accepted);
  if (accepted.length !== (order.paid_at ? 1 : 0))
    yield `is ${order.status}, with ${accepted.length} accepted payments`;
  for (const { payment_id: id, accepted: wasAccepted, refund } of payments) {
    const isKept = Boolean(wasAccepted) && order.status !== 'cancelled';
    if (isKept === Boolean(refund)) yield `has ${id} ${isKept ? 'both kept and' : 'neither kept nor'} due for refund`;
  }
  const due = payments.filter(({ refund }) => refund).map((payment) => payment.payment_id);
  const { refunds } = order.history;
  if (!haveSameMembers(due, refunds)) yield `has refunds due [${due.join()}], but the refunds list [${refunds.join()}]`;
}

function* inEvents(order: OrderRecord, payments: any[]) {
  const seen = order.history.events.map(({ name }) => name);
  const path = pathOf(order).map(({ status }) => status);
  const due = payments.filter(({ refund }) => refund);
  const isPossible =
    haveSameMembers(seen, [...path, ...due.map((payment) => payment.payment_id)]) &&
    seen.filter((name) => path.includes(name)).join() === path.join() &&
    due.every(({ payment_id: id, refund_reason: reason }) =>
      seen.slice(0, seen.indexOf(id)).includes(REFUND_DUE_AFTER[reason]),
    );
  if (!isPossible) yield `was [${path.join()}] with ${due.length} refunds due, but the feed had [${seen.join()}]`;
}

function totalOf(order: OrderRecord) {
  return order.quantity * order.unit_price;
}

function haveSameMembers(some: string[], others: string[]) {
  return some.toSorted().join() === others.toSorted().join();
}
