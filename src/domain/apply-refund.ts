import type { PaymentBatch } from './apply-payment.ts';
import { type Order, type OrderStatus, unitsOf } from './order.ts';
import { type StoredPayment, stepOf } from './payment.ts';
import { type Refund, type RefundRequest, toRefund } from './refund.ts';
import { leftOf } from './refund-ledger.ts';
import { Refusal } from './refusal.ts';
import { NO_SUCH_ORDER, wrongStatus } from './transition-refusals.ts';

const REFUNDABLE: OrderStatus[] = ['paid', 'shipped', 'received'];
const FIELDS = ['amount', 'reason', 'quantity', 'restock'] as const;
const INSTEAD_OF_DUE =
  ' If the chargeback takes the place of a refund that is due, complete that refund without paying it.';

function whyRefused(order: Order, payment: StoredPayment | undefined, request: RefundRequest): Refusal | undefined {
  const { amount, quantity, reason } = request;
  const { currency, amountPaid, amountRefunded, amountRefundPending } = order;
  // An order that has ended since it was paid may still have money left, such as that for shipping.
  if (!order.paidAt) return wrongStatus(order, REFUNDABLE);
  const left = payment ? leftOf(payment) : 0;
  if (amount > left) {
    const figures = `${amountPaid} ${currency} was paid and ${amountRefunded} is refunded, so ${left} is left, in minor units.`;
    const advice = reason === 'chargeback' && amountRefundPending > 0 ? INSTEAD_OF_DUE : '';
    return new Refusal('refund_too_large', figures + advice, [
      { field: 'amount', message: `must be at most ${left} minor units` },
    ]);
  }
  const units = unitsOf(order);
  if (quantity > units) {
    const detail = `The order holds ${units} of its ${order.quantity} units.`;
    return new Refusal('refund_too_large', detail, [{ field: 'quantity', message: `must be at most ${units}` }]);
  }
  const step = payment ? stepOf(payment) : 1;
  if (amount % step === 0) return undefined;
  return Refusal.invalid({
    field: 'amount',
    message: `must be a multiple of ${step}, as Stripe refunds ${currency} in such steps`,
  });
}

/** Gives back money of a paid order, takes units out of it, or both. A repeat of its key gets the same refund. */
export function applyRefund(batch: PaymentBatch, orderId: string, request: RefundRequest): Refund | Refusal {
  const { orders, payments, ledger, refundsByKey, changes } = batch;
  const [order] = orders.of({ orderId });
  if (!order) return NO_SUCH_ORDER;
  const earlier = refundsByKey.get(orderId + request.key);
  if (earlier)
    return FIELDS.every((field) => earlier[field] === request[field]) ? toRefund(earlier) : new Refusal('key_reused');
  const payment = payments.acceptedFor(order);
  const refusal = whyRefused(order, payment, request);
  if (refusal) return refusal;

  // With a chargeback the buyer has the money already.
  const isRepaid = request.reason === 'chargeback' || request.amount === 0;
  const refund = payment
    ? ledger.add(payment, { ...request, ...(isRepaid && { status: 'refunded' }) })
    : ledger.addUnpaid(order, request);
  refundsByKey.set(orderId + request.key, refund);
  const changed = orders.giveBack(orders.withPayment(order, payment), request.quantity, request.restock);
  changes.orderEvent(changed.status === order.status ? 'order.updated' : 'order.refunded', changed);
  ledger.announce(refund, changed);
  return toRefund(refund);
}
