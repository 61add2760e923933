import type { BatchOrders } from './batch-orders.ts';
import { totalOf } from './cart.ts';
import { isLive, type Order } from './order.ts';
import type { OrderChanges } from './order-changes.ts';
import type { RefundReason } from './payment.ts';
import { isFor, type PaymentRegister } from './payment-register.ts';
import { Refusal } from './refusal.ts';
import { missing, refuseAlone, wrongStatus } from './transition-refusals.ts';
import { idOf, type PaymentNotice, type Subject, TRANSITIONS, type Transition } from './transitions.ts';

const RECORDED = 'This payment is recorded as unmatched.';
const REFUND_DUE_BECAUSE: Record<RefundReason, string> = {
  expired: 'The order expired, and its units cannot be taken again.',
  cancelled: 'The order is cancelled.',
  second_payment: 'The order was paid already, by another payment.',
  unmatched: 'The payment did not match the order, and an operator chose to refund it.',
};

export interface PaymentBatch {
  orders: BatchOrders;
  payments: PaymentRegister;
  changes: OrderChanges;
}

function refundDue(reason: RefundReason): Refusal {
  return new Refusal('refund_due', `${REFUND_DUE_BECAUSE[reason]} This payment is recorded as due for refund.`);
}

function whyUnusable(batch: PaymentBatch, orders: Order[]): RefundReason | undefined {
  // The orders of a cart differ in status only once it has been paid.
  const { status } = orders.find((order) => isLive(order.status)) ?? (orders[0] as Order);
  if (status === 'cancelled') return 'cancelled';
  if (!(TRANSITIONS.pay as Transition).from.includes(status)) return 'second_payment';
  return isLive(status) || batch.orders.canTakeAgain(orders) ? undefined : 'expired';
}

/** Why the notice cannot be a payment for these orders at all. */
function whyUnmatched(subject: Subject, orders: Order[], amount: number, currency: string | null): Refusal | undefined {
  const [first] = orders;
  if (!first) return missing(subject);
  const total = totalOf(orders);
  const isTotal = amount === total && currency === first.currency;
  const wrongAmount = isTotal
    ? undefined
    : new Refusal('wrong_amount', `The total is ${total} ${first.currency}, in minor units.`);
  return refuseAlone(subject, first) ?? wrongAmount;
}

/** No money has moved, so there is no payment to record, and none to refund. */
function payNothing(batch: PaymentBatch, subject: Subject, orders: Order[]): Refusal | undefined {
  const first = orders[0] as Order;
  if (first.paidAt) return undefined;
  const refusal = refuseAlone(subject, first) ?? (whyUnusable(batch, orders) && wrongStatus(first, ['unpaid']));
  if (!refusal) for (const order of orders) batch.orders.take(TRANSITIONS.pay, order, {});
  return refusal;
}

/** Records a payment for an order or a cart: as accepted, as due for refund or as unmatched. A repeat changes nothing. */
export function applyPayment(batch: PaymentBatch, subject: Subject, notice: PaymentNotice): Refusal | undefined {
  const { payments, changes } = batch;
  const orders = batch.orders.of(subject);
  const [first] = orders;
  const { paymentId, amount, currency = first?.currency ?? null } = notice;
  if (first && amount === 0 && totalOf(orders) === 0) return payNothing(batch, subject, orders);

  const details = {
    orderId: first?.id ?? idOf(subject),
    cartId: subject.cartId,
    paymentId,
    amount,
    currency,
    accepted: false,
  };
  const earlier = payments.matched(paymentId, details);
  if (earlier && !isFor(earlier, details)) {
    const other = earlier.cartId ? `cart ${earlier.cartId}` : `order ${earlier.orderId}`;
    return new Refusal('payment_reused', `This paymentId is recorded for ${other}.`);
  }
  if (earlier?.reason) return refundDue(earlier.reason);

  const mismatch = whyUnmatched(subject, orders, amount, currency);
  if (mismatch) {
    if (earlier || amount === 0) return mismatch;
    if (!payments.hasUnmatched(details)) changes.unmatched(payments.record(details), first);
    return new Refusal(mismatch.code, `${mismatch.detail} ${RECORDED}`);
  }
  if (earlier) return undefined;

  const reason = whyUnusable(batch, orders);
  if (reason) {
    changes.refundDue(payments.record(details), reason, first);
    return refundDue(reason);
  }
  // Each order gets its share as a row of its own, so that it can be refunded by itself.
  for (const order of orders) {
    if (order.total > 0) payments.record({ ...details, orderId: order.id, amount: order.total, accepted: true });
    batch.orders.take(TRANSITIONS.pay, order.total > 0 ? { ...order, paymentId } : order, {});
  }
  return undefined;
}
