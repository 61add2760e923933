import type { Adjustment } from './adjustments.ts';
import { stripeStepOf } from './stripe-amounts.ts';

export const PAYMENT_STATUSES = ['accepted', 'refund_due', 'refunded', 'unmatched'] as const;
export type PaymentStatus = (typeof PAYMENT_STATUSES)[number];

/** Why none of a payment is kept. */
export const UNUSABLE_REASONS = ['expired', 'cancelled', 'second_payment', 'unmatched'] as const;
export type UnusableReason = (typeof UNUSABLE_REASONS)[number];

export interface ReportedPayment {
  id: string;
  /** For a cart's payment that was not accepted, the cart's first order. */
  orderId: string;
  /** Set if it was reported for a cart. One that paid a cart is stored as a share for each order that costs something. */
  cartId?: string | undefined;
  /** The id that the shop's payment provider gave it. */
  paymentId: string;
  amount: number;
  /** Null if the notice gave none, and its order does not exist. */
  currency: string | null;
  adjustments: Adjustment[];
  /** Set if our own checkout took it. We then send its refunds too. */
  provider: 'stripe' | null;
  /** The sum of its refunds, paid back or not. */
  amountRefunded: number;
  createdAt: Date;
}

/** As an operator sees it. */
export interface Payment extends ReportedPayment {
  status: PaymentStatus;
}

export interface StoredPayment extends ReportedPayment {
  /** It made the order paid. */
  accepted: boolean;
  reason: UnusableReason | null;
  /** The part of `amountRefunded` that has not been paid back yet. */
  amountPending: number;
}

export interface NewPayment extends StoredPayment {
  /** Of a cart's shares only the first claims the `paymentId`, which a unique key lets one row do. */
  exclusive: boolean;
}

export function isUnmatched({ accepted, reason }: StoredPayment): boolean {
  return !accepted && !reason;
}

/** A payment that is only partly refunded stays `accepted`. */
export function statusOf({ accepted, reason, amount, amountRefunded, amountPending }: StoredPayment): PaymentStatus {
  if (reason || (amount > 0 && amountRefunded === amount)) return amountPending > 0 ? 'refund_due' : 'refunded';
  return accepted ? 'accepted' : 'unmatched';
}

export function toPayment(stored: StoredPayment): Payment {
  const { id, orderId, cartId, paymentId, amount, currency, adjustments, provider, amountRefunded, createdAt } = stored;
  return {
    id,
    orderId,
    cartId,
    paymentId,
    amount,
    currency,
    adjustments,
    provider,
    amountRefunded,
    status: statusOf(stored),
    createdAt,
  };
}

/** Its shares and its refunds must be multiples of this. */
export function stepOf({ provider, currency }: Pick<ReportedPayment, 'provider' | 'currency'>): number {
  return provider && currency ? stripeStepOf(currency) : 1;
}
