import { v7 } from 'uuid';
import type { Order } from './order.ts';
import type { OrderChanges } from './order-changes.ts';
import { isUnmatched, type StoredPayment } from './payment.ts';

export type PaymentDetails = Pick<
  StoredPayment,
  'orderId' | 'cartId' | 'paymentId' | 'amount' | 'currency' | 'accepted' | 'adjustments' | 'provider'
>;

/** The order that a notice names, or the cart. */
export type PaymentSubject = Pick<StoredPayment, 'orderId' | 'cartId'>;

export function isFor(payment: StoredPayment, { orderId, cartId }: PaymentSubject): boolean {
  return cartId ? payment.cartId === cartId : payment.orderId === orderId;
}

/** The payments that a batch of transitions works with, by the shop's `paymentId`. */
export class PaymentRegister {
  /** A `paymentId` has several rows if it paid a cart, or if it was stored before it had to be unique. */
  readonly #payments = new Map<string, StoredPayment[]>();
  readonly #changes: OrderChanges;
  readonly #now: Date;

  /** A row may be given twice. */
  constructor(payments: StoredPayment[], changes: OrderChanges, now: number) {
    for (const payment of new Map(payments.map((each) => [each.id, each])).values()) {
      this.#payments.set(payment.paymentId, [...(this.#payments.get(payment.paymentId) ?? []), payment]);
    }
    this.#changes = changes;
    this.#now = new Date(now);
  }

  /** The row with this id that is accepted or to be refunded. One for the subject comes first, and of those one that is kept. */
  matched(paymentId: string, subject: PaymentSubject): StoredPayment | undefined {
    const matched = this.#payments.get(paymentId)?.filter((payment) => !isUnmatched(payment)) ?? [];
    const own = matched.filter((payment) => isFor(payment, subject));
    return own.find(({ reason }) => !reason) ?? own[0] ?? matched[0];
  }

  /** The payment, or the share of a cart's, that made this order paid. */
  acceptedFor({ id, paymentId }: Order): StoredPayment | undefined {
    return this.#payments.get(paymentId ?? '')?.find(({ orderId, accepted }) => accepted && orderId === id);
  }

  /** Whether just this notice is recorded as unmatched. */
  hasUnmatched({ paymentId, orderId, cartId, amount, currency }: PaymentDetails): boolean {
    const stored = this.#payments.get(paymentId)?.find(isUnmatched);
    return (
      stored?.orderId === orderId &&
      stored.cartId === cartId &&
      stored.amount === amount &&
      stored.currency === currency
    );
  }

  /** Replaces the unmatched payment with this `paymentId`, if there is one. */
  record(details: PaymentDetails): StoredPayment {
    const rows = this.#payments.get(details.paymentId) ?? [];
    const unmatched = rows.find(isUnmatched);
    if (unmatched) {
      this.#changes.changedPayment(
        Object.assign(unmatched, details, { provider: unmatched.provider ?? details.provider }),
      );
      return unmatched;
    }
    const provider = rows[0]?.provider ?? details.provider;
    const unrefunded = { reason: null, amountRefunded: 0, amountPending: 0 };
    const payment = {
      id: v7(),
      ...details,
      provider,
      ...unrefunded,
      createdAt: this.#now,
      exclusive: rows.length === 0,
    };
    this.#payments.set(payment.paymentId, [...rows, payment]);
    this.#changes.newPayment(payment);
    return payment;
  }
}
