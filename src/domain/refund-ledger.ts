import { v7 } from 'uuid';
import type { EventType } from './event.ts';
import type { Order } from './order.ts';
import type { OrderChanges } from './order-changes.ts';
import type { StoredPayment, UnusableReason } from './payment.ts';
import { PENDING_STATUSES, type RefundStatus, type StoredRefund } from './refund.ts';

type NewRefund = Pick<StoredRefund, 'amount' | 'reason'> & Partial<StoredRefund>;

/** One that is being sent has no event, so that a shop which follows `payment.refund_due` cannot pay it as well. */
const EVENT_OF: Partial<Record<RefundStatus, EventType>> = {
  due: 'payment.refund_due',
  refunded: 'payment.refunded',
  failed: 'payment.refund_failed',
  reversed: 'payment.refund_reversed',
};

export function leftOf({ amount, amountRefunded }: StoredPayment): number {
  return amount - amountRefunded;
}

/** The order with the figures of its payment as they are now. Another payment for it changes nothing. */
export function withPayment(order: Order, payment: StoredPayment): Order {
  if (!payment.accepted) return order;
  const { paymentId, amount: amountPaid, adjustments, amountRefunded, amountPending: amountRefundPending } = payment;
  return { ...order, paymentId, amountPaid, adjustments, amountRefunded, amountRefundPending };
}

/** Makes and changes refunds, and keeps the sums on their payments in step. The payments are locked. */
export class RefundLedger {
  readonly #changes: OrderChanges;
  readonly #now: Date;

  constructor(changes: OrderChanges, now: number) {
    this.#changes = changes;
    this.#now = new Date(now);
  }

  /** By default it is due, or being sent if our own checkout took the payment. */
  add(payment: StoredPayment, details: NewRefund): StoredRefund {
    const { id: paymentRow, orderId, cartId, paymentId, currency, provider } = payment;
    const refund = this.#record({
      orderId,
      cartId,
      paymentId,
      currency,
      paymentRow,
      status: provider ? 'sending' : 'due',
      ...details,
    });
    this.#count(payment, refund, 1);
    return refund;
  }

  /** For units that leave an order for which nothing was paid. */
  addUnpaid({ id: orderId, cartId, currency }: Order, details: NewRefund): StoredRefund {
    return this.#record({
      orderId,
      cartId,
      currency,
      paymentId: null,
      paymentRow: null,
      ...details,
      status: 'refunded',
    });
  }

  /** None of the payment is to be kept. Gives the refund of what is left of it, if anything is. */
  giveUp(payment: StoredPayment, reason: UnusableReason): StoredRefund | undefined {
    if (payment.amount === 0) return undefined;
    payment.reason = reason;
    this.#changes.changedPayment(payment);
    return leftOf(payment) > 0 ? this.add(payment, { amount: leftOf(payment), reason }) : undefined;
  }

  change(payment: StoredPayment, refund: StoredRefund, change: Partial<StoredRefund>): StoredRefund {
    this.#count(payment, refund, -1);
    Object.assign(refund, change);
    refund.refundedAt = refund.status === 'refunded' ? (refund.refundedAt ?? this.#now) : null;
    this.#count(payment, refund, 1);
    this.#changes.refund(refund);
    return refund;
  }

  /** Records the event of the refund's status. `order` is undefined where the payment names one that does not exist. */
  announce(refund: StoredRefund | undefined, order: Order | undefined): void {
    const type = refund && refund.amount > 0 && EVENT_OF[refund.status];
    if (type) this.#changes.refundEvent(type, refund, order);
  }

  #record(
    details: NewRefund & Pick<StoredRefund, 'orderId' | 'paymentId' | 'currency' | 'paymentRow' | 'status'>,
  ): StoredRefund {
    const none = { quantity: 0, restock: false, key: null, failure: null, providerId: null, round: 0 };
    const refundedAt = details.status === 'refunded' ? this.#now : null;
    const refund = { id: v7(), ...none, dueAt: this.#now, refundedAt, ...details };
    this.#changes.refund(refund);
    return refund;
  }

  #count(payment: StoredPayment, { status, amount }: StoredRefund, sign: 1 | -1): void {
    if (status !== 'reversed') payment.amountRefunded += sign * amount;
    if (PENDING_STATUSES.includes(status)) payment.amountPending += sign * amount;
    this.#changes.changedPayment(payment);
  }
}
