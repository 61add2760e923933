import { UNUSABLE_REASONS } from './payment.ts';

/**
 * `due`: the shop must pay it back. `sending`: we do so through Stripe. `failed`: Stripe could not, so it is still owed.
 * `reversed`: it no longer counts, as when a dispute is won.
 */
export const REFUND_STATUSES = ['due', 'sending', 'refunded', 'failed', 'reversed'] as const;
export type RefundStatus = (typeof REFUND_STATUSES)[number];

export const PENDING_STATUSES: readonly RefundStatus[] = ['due', 'sending', 'failed'];

export const OPERATOR_REASONS = ['return', 'goodwill', 'chargeback'] as const;
/** `dashboard`: it was made at Stripe, and not by us. */
export const REFUND_REASONS = [...UNUSABLE_REASONS, ...OPERATOR_REASONS, 'dashboard'] as const;
export type RefundReason = (typeof REFUND_REASONS)[number];

export interface Refund {
  id: string;
  orderId: string;
  cartId?: string | undefined;
  /** Null where units leave an order for which nothing was paid. */
  paymentId: string | null;
  amount: number;
  currency: string | null;
  reason: RefundReason;
  status: RefundStatus;
  /** The units that left the order with it. */
  quantity: number;
  restock: boolean;
  dueAt: Date;
  refundedAt: Date | null;
  /** What Stripe last said against it. */
  failure: string | null;
}

export interface StoredRefund extends Refund {
  /** The `id` of the payment, or of the order's share of a cart's payment. */
  paymentRow: string | null;
  key: string | null;
  /** Of the refund or the dispute at Stripe that settles it. While it is `sending` with none, it has yet to be sent. */
  providerId: string | null;
  /** Raised when it is sent again after a failure, so that it gets a new idempotency key. */
  round: number;
}

/** What an operator asks for. */
export interface RefundRequest extends Pick<Refund, 'amount' | 'quantity' | 'restock'> {
  reason: (typeof OPERATOR_REASONS)[number];
  key: string;
}

/** Each field is named, so that one which is added to `StoredRefund` is not sent by accident. */
export function toRefund(stored: Refund): Refund {
  const {
    id,
    orderId,
    cartId,
    paymentId,
    amount,
    currency,
    reason,
    status,
    quantity,
    restock,
    dueAt,
    refundedAt,
    failure,
  } = stored;
  return {
    id,
    orderId,
    cartId,
    paymentId,
    amount,
    currency,
    reason,
    status,
    quantity,
    restock,
    dueAt,
    refundedAt,
    failure,
  };
}
