import type { Order } from './order.ts';

export const EVENT_TYPES = [
  'order.created',
  'order.expired',
  'order.paid',
  'order.shipped',
  'order.received',
  'order.cancelled',
  'order.updated',
  'order.refunded',
  'payment.refund_due',
  'payment.refunded',
  'payment.refund_failed',
  'payment.refund_reversed',
  'payment.unmatched',
  'entry.created',
  'entry.won',
  'entry.lost',
  'entry.withdrawn',
] as const;

export type EventType = (typeof EVENT_TYPES)[number];

/** The fields of an event's data that cannot be worked out from its order later. */
export type Snapshot = Record<string, unknown> | null;

/** An order before any of its fields that can change again and again has done so. */
export const UNCHANGED = {
  shipping: null,
  amountRefunded: 0,
  amountRefundPending: 0,
  refundedQuantity: 0,
  refundedAt: null,
};
const CHANGEABLE = Object.entries({ shopMetadata: null, ...UNCHANGED }) as [keyof Order, unknown][];

/** What an event must store of `order`, as it is at that moment. */
export function snapshotOf(type: EventType, order: Order): Snapshot {
  const changed = CHANGEABLE.filter(([field, initial]) => order[field] !== initial);
  const own = changed.length > 0 ? Object.fromEntries(changed.map(([field]) => [field, order[field]])) : null;
  if (type.startsWith('order.') && type !== 'order.updated') return own;
  // Such an event can come at any point of an order's life.
  const { status, paymentId, payBy, paidAt, shippedAt, receivedAt, cancelledAt, expiredAt } = order;
  return { status, paymentId, payBy, paidAt, shippedAt, receivedAt, cancelledAt, expiredAt, ...own };
}
