export const PAYMENT_STATUSES = ['accepted', 'refund_due', 'refunded', 'unmatched'] as const;

export const REFUND_STATUSES = ['due', 'refunded'] as const;

export const REFUND_REASONS = ['expired', 'cancelled', 'second_payment', 'unmatched'] as const;

export type PaymentStatus = (typeof PAYMENT_STATUSES)[number];

export type RefundStatus = (typeof REFUND_STATUSES)[number];

export type RefundReason = (typeof REFUND_REASONS)[number];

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
}

/** As an operator sees it. */
export interface Payment extends ReportedPayment {
  status: PaymentStatus;
  createdAt: Date;
}

export interface StoredPayment extends ReportedPayment {
  /** It made the order paid. */
  accepted: boolean;
  /** Why a refund is due, or was made. */
  reason: RefundReason | null;
  createdAt: Date;
}

export interface NewPayment extends StoredPayment {
  /** Of a cart's shares only the first claims the `paymentId`, which a unique key lets one row do. */
  exclusive: boolean;
}

export interface Refund extends ReportedPayment {
  reason: RefundReason;
  status: RefundStatus;
  dueAt: Date;
  refundedAt: Date | null;
}

export function isUnmatched({ accepted, reason }: StoredPayment): boolean {
  return !accepted && !reason;
}
