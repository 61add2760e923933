import type { Share } from './adjustments.ts';
import { NO_ADJUSTMENTS, splitPayment, sumOf } from './adjustments.ts';
import type { BatchOrders } from './batch-orders.ts';
import { totalOf } from './cart.ts';
import type { OrderChange } from './order.ts';
import { isLive, type Order } from './order.ts';
import type { OrderChanges } from './order-changes.ts';
import { mergeDetails } from './order-details.ts';
import type { UnusableReason } from './payment.ts';
import { stepOf } from './payment.ts';
import type { PaymentDetails } from './payment-register.ts';
import { isFor, type PaymentRegister } from './payment-register.ts';
import type { StoredRefund } from './refund.ts';
import { RefundLedger } from './refund-ledger.ts';
import { Refusal } from './refusal.ts';
import { missing, refuseAlone, wrongStatus } from './transition-refusals.ts';
import type { Command } from './transitions.ts';
import { idOf, type Subject, TRANSITIONS, type Transition } from './transitions.ts';

const RECORDED = 'This payment is recorded as unmatched.';
const REFUND_DUE_BECAUSE: Record<UnusableReason, string> = {
  expired: 'The order expired, and its units cannot be taken again.',
  cancelled: 'The order is cancelled.',
  second_payment: 'The order was paid already, by another payment.',
  unmatched: 'The payment did not match the order, and an operator chose to refund it.',
};

export interface PaymentBatch {
  orders: BatchOrders;
  payments: PaymentRegister;
  ledger: RefundLedger;
  /** By the id of its order followed by its idempotency key. */
  refundsByKey: Map<string, StoredRefund>;
  changes: OrderChanges;
}

function refundDue(reason: UnusableReason): Refusal {
  return new Refusal('refund_due', `${REFUND_DUE_BECAUSE[reason]} This payment is recorded as due for refund.`);
}

function whyUnusable(batch: PaymentBatch, orders: Order[]): UnusableReason | undefined {
  // The orders of a cart differ in status only once it has been paid.
  const { status } = orders.find((order) => isLive(order.status)) ?? (orders[0] as Order);
  if (status === 'cancelled') return 'cancelled';
  if (!(TRANSITIONS.pay as Transition).from.includes(status)) return 'second_payment';
  return isLive(status) || batch.orders.canTakeAgain(orders) ? undefined : 'expired';
}

type PayCommand = Extract<Command, { transition: 'pay' }>;

/** Why the notice cannot be a payment for these orders at all. */
function whyUnmatched(
  subject: Subject,
  orders: Order[],
  { amount, currency, adjustments }: PaymentDetails,
): Refusal | undefined {
  const [first] = orders;
  if (!first) return missing(subject);
  const total = totalOf(orders);
  const expected = sumOf(adjustments, total);
  const alone = refuseAlone(subject, first);
  if (alone || (amount === expected && currency === first.currency)) return alone;
  const adjusted =
    adjustments.length > 0 ? ` With adjustments of ${sumOf(adjustments)} that makes ${expected}, not ${amount}.` : '';
  return new Refusal('wrong_amount', `The total is ${total} ${first.currency}, in minor units.${adjusted}`);
}

/** Makes the orders paid. Each gets its share as a row of its own, so that it can be refunded by itself. */
function accept(
  batch: PaymentBatch,
  command: PayCommand,
  orders: Order[],
  details: PaymentDetails,
): Refusal | undefined {
  const merged = orders.map((order) => mergeDetails(order, command));
  const refusal = merged.find((change) => change instanceof Refusal);
  if (refusal) return refusal;
  const shares = splitPayment(
    details,
    orders.map(({ total }) => total),
    stepOf(details),
  );
  for (const [index, order] of orders.entries()) {
    const share = shares[index] as Share;
    const isRecorded = order.total > 0 || share.amount > 0;
    const payment = isRecorded
      ? batch.payments.record({ ...details, ...share, orderId: order.id, accepted: true })
      : undefined;
    batch.orders.take(TRANSITIONS.pay, batch.orders.withPayment(order, payment), merged[index] as OrderChange);
  }
  return undefined;
}

/** Records a payment for an order or a cart: as accepted, as due for refund or as unmatched. A repeat changes nothing. */
export function applyPayment(batch: PaymentBatch, command: PayCommand): Refusal | undefined {
  const { payments, ledger, changes } = batch;
  const orders = batch.orders.of(command);
  const [first] = orders;
  const {
    paymentId,
    amount,
    currency = first?.currency ?? null,
    adjustments = NO_ADJUSTMENTS,
    checkoutId,
  } = command.payment;
  if (checkoutId) changes.paidCheckout(idOf(command), checkoutId);
  const details: PaymentDetails = {
    orderId: first?.id ?? idOf(command),
    cartId: command.cartId,
    paymentId,
    amount,
    currency,
    adjustments,
    provider: checkoutId ? 'stripe' : null,
    accepted: false,
  };
  // No money has moved for a free order, so there is no payment to record, and its id and currency do not matter.
  const isFree = first !== undefined && amount === 0 && totalOf(orders) === 0;
  if (isFree && first.paidAt) return undefined;
  const earlier = isFree ? undefined : payments.matched(paymentId, details);
  if (earlier && !isFor(earlier, details)) {
    const other = earlier.cartId ? `cart ${earlier.cartId}` : `order ${earlier.orderId}`;
    return new Refusal('payment_reused', `This paymentId is recorded for ${other}.`);
  }
  if (earlier?.reason) return refundDue(earlier.reason);

  const mismatch = whyUnmatched(command, orders, isFree ? { ...details, currency: first.currency } : details);
  if (mismatch) {
    if (earlier || amount === 0) return mismatch;
    if (!payments.hasUnmatched(details)) {
      changes.unmatched(payments.record(details), first);
      changes.action(command.act, details.orderId, null, { paymentId, amount, currency, paymentStatus: 'unmatched' });
    }
    return new Refusal(mismatch.code, `${mismatch.detail} ${RECORDED}`);
  }
  if (earlier) return undefined;

  const reason = whyUnusable(batch, orders);
  if (!reason) return accept(batch, command, orders, details);
  if (amount === 0) return wrongStatus(first as Order, ['unpaid']);
  ledger.announce(ledger.giveUp(payments.record(details), reason), first);
  changes.action(command.act, details.orderId, null, { paymentId, amount, currency, paymentStatus: 'refund_due' });
  return refundDue(reason);
}
