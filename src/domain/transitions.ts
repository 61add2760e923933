import type { Act } from './action.ts';
import type { Adjustment } from './adjustments.ts';
import type { EventType } from './event.ts';
import type { Order, OrderStatus, TransitionTime } from './order.ts';
import type { RefundRequest } from './refund.ts';
import type { ShippingChange } from './shipping.ts';
import type { StockLogKind } from './stock-log.ts';

export interface Transition {
  from: readonly OrderStatus[];
  to: OrderStatus;
  /** An order that has this time has made the transition, and a repeat only stores its metadata. */
  time?: TransitionTime;
  event?: EventType;
  /** The kind of stock log, where the transition takes units or gives them back. */
  log?: StockLogKind;
  cancelledBy?: Order['cancelledBy'];
}

const cancel = { to: 'cancelled', time: 'cancelledAt', event: 'order.cancelled', log: 'cancellation' } as const;

/** The life cycle of an order, which begins as `unpaid`. */
export const TRANSITIONS = {
  pay: { from: ['unpaid', 'expired'], to: 'paid', time: 'paidAt', event: 'order.paid', log: 'late_payment' },
  extend: { from: ['unpaid'], to: 'unpaid' },
  ship: { from: ['paid'], to: 'shipped', time: 'shippedAt', event: 'order.shipped' },
  receive: { from: ['shipped'], to: 'received', time: 'receivedAt', event: 'order.received' },
  cancelAsBuyer: { from: ['unpaid'], ...cancel, cancelledBy: 'buyer' },
  cancelAsOperator: { from: ['unpaid', 'paid'], ...cancel, cancelledBy: 'operator' },
  expire: { from: ['unpaid'], to: 'expired', time: 'expiredAt', event: 'order.expired', log: 'expiry' },
} as const satisfies Record<string, Transition>;

export interface PaymentNotice {
  paymentId: string;
  amount: number;
  currency?: string | undefined;
  adjustments?: Adjustment[] | undefined;
  /** Set if our own checkout took it. */
  checkoutId?: string | undefined;
}

/** What a command is for. */
export type Subject = { orderId: string; cartId?: undefined } | { cartId: string; orderId?: undefined };

export function idOf({ orderId, cartId }: Subject): string {
  return cartId ?? orderId;
}

export type Action = {
  /** Set when a buyer asks. Another buyer's order is then reported as not found. */
  buyerId?: string;
  /** Set when staff ask. What changes is then logged. */
  act?: Act | undefined;
  /** Merged into the order's `shopMetadata`. */
  metadata?: unknown;
  /** Merged into the order's `shipping`. */
  shipping?: ShippingChange | undefined;
  expectedStatus?: OrderStatus | undefined;
} & (
  | { transition: 'pay'; payment: PaymentNotice }
  | { transition: 'extend'; payBy: Date }
  | { transition: 'refund'; refund: RefundRequest }
  /** Changes only `metadata` and `shipping`, in any status. */
  | { transition: 'update' }
  | { transition: Exclude<keyof typeof TRANSITIONS, 'pay' | 'extend'> }
);

export type Command = Subject & Action;
