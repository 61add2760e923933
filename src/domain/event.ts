import type { Order } from './order.ts';

export const EVENT_TYPES = [
  'order.created',
  'order.expired',
  'order.paid',
  'order.shipped',
  'order.received',
  'order.cancelled',
  'payment.refund_due',
  'payment.unmatched',
  'entry.created',
  'entry.won',
  'entry.lost',
  'entry.withdrawn',
] as const;

export type EventType = (typeof EVENT_TYPES)[number];

/** The fields of an event's data that cannot be worked out from its order later. */
export type Snapshot = Record<string, unknown> | null;

/** What an event must store of `order`, as it is at that moment. */
export function snapshotOf(type: EventType, order: Order): Snapshot {
  const { shopMetadata, status, paymentId, payBy, paidAt, shippedAt, receivedAt, cancelledAt, expiredAt } = order;
  const ofShop = shopMetadata === null ? null : { shopMetadata };
  if (type.startsWith('order.')) return ofShop;
  // A payment's event can come at any point of an order's life.
  return { status, paymentId, payBy, paidAt, shippedAt, receivedAt, cancelledAt, expiredAt, ...ofShop };
}
