// An event's body never changes. It is put together from the fields of its order that are set only once, and from a
// snapshot of the others, which most events do not need.

import type { StoredEvent } from '../../../db/events.ts';
import { readOrders } from '../../../db/orders.ts';
import { readRefunds } from '../../../db/refunds.ts';
import type { Session } from '../../../db/session.ts';
import { NO_ADJUSTMENTS } from '../../domain/adjustments.ts';
import type { EventType } from '../../domain/event.ts';
import { UNCHANGED } from '../../domain/event.ts';
import type { BuyerOrder, OperatorOrder } from '../../domain/order.ts';
import { type Order, toBuyerOrder } from '../../domain/order.ts';
import { type Payment } from '../../domain/payment.ts';
import { type Refund, toRefund } from '../../domain/refund.ts';
import type { EntryEventData } from './entry-event-data.ts';
import { isEntryEvent, readEntryEventData } from './entry-event-data.ts';

export interface FeedEvent {
  id: string;
  type: EventType;
  timestamp: Date;
  data: OrderEventData | EntryEventData;
}

/** Only the `id` of the order, where a payment names one that does not exist. */
type OrderEventData = Partial<OperatorOrder> & {
  id: string;
  refund?: Refund | undefined;
  changedRefund?: Refund;
  payment?: Payment;
};

const NOT_SHIPPED = { shippedAt: null, receivedAt: null, cancelledAt: null };
const NOT_PAID = { ...NOT_SHIPPED, paymentId: null, paidAt: null };

/** Turns an order as it is now back into the order as each event left it. */
const AS_OF: Partial<Record<EventType, Partial<BuyerOrder>>> = {
  'order.created': { ...NOT_PAID, status: 'unpaid', expiredAt: null },
  'order.expired': { ...NOT_PAID, status: 'expired' },
  'order.paid': { ...NOT_SHIPPED, status: 'paid' },
  'order.shipped': { status: 'shipped', receivedAt: null },
  'order.received': { status: 'received' },
};

/** For a refund's event that was stored with no snapshot: the order's last event before it. */
function eventBefore({ reason, dueAt }: Refund, { shippedAt, receivedAt }: Order): EventType {
  if (reason === 'expired' || reason === 'cancelled') return `order.${reason}`;
  if (receivedAt && new Date(receivedAt) <= dueAt) return 'order.received';
  return shippedAt && new Date(shippedAt) <= dueAt ? 'order.shipped' : 'order.paid';
}

function orderAsOf({ type, snapshot }: StoredEvent, order: Order, refund: Refund | undefined): BuyerOrder {
  const payBy = (type === 'order.created' && order.firstPayBy) || order.payBy;
  const asOf = refund ? eventBefore(refund, order) : type;
  const then = { ...toBuyerOrder(order), payBy, ...UNCHANGED, ...AS_OF[asOf], ...snapshot };
  return then.paidAt ? then : { ...then, amountPaid: 0, adjustments: NO_ADJUSTMENTS };
}

/** By the position of each event. */
async function readOrderEventData(session: Session, events: StoredEvent[]): Promise<Map<number, OrderEventData>> {
  // Such an event has its refund in its snapshot, unless it was stored when a payment had only one.
  const refundIds = events
    .filter(({ type, snapshot }) => type === 'payment.refund_due' && !snapshot?.refund)
    .map(({ subject }) => subject);
  const refunds = new Map<string, Refund>();
  for (const refund of await readRefunds(session, refundIds)) {
    refunds.set(refund.id, { ...toRefund(refund), status: 'due', refundedAt: null });
  }
  const orderIdOf = ({ subject }: StoredEvent): string => refunds.get(subject)?.orderId ?? subject;
  const orders = new Map((await readOrders(session, events.map(orderIdOf))).map((order) => [order.id, order]));
  return new Map(
    events.flatMap((event) => {
      const order = orders.get(orderIdOf(event));
      const refund = refunds.get(event.subject);
      if (!order && !event.snapshot?.id) return [];
      const data = {
        ...(order ? orderAsOf(event, order, refund) : { id: orderIdOf(event), ...event.snapshot }),
        ...(refund && { refund }),
      };
      return [[event.position, data]];
    }),
  );
}

export async function readEventBodies(session: Session, events: StoredEvent[]): Promise<FeedEvent[]> {
  const [ofOrders, ofEntries] = await Promise.all([
    readOrderEventData(
      session,
      events.filter((event) => !isEntryEvent(event)),
    ),
    readEntryEventData(session, events.filter(isEntryEvent)),
  ]);
  return events.flatMap(({ position, type, happenedAt }) => {
    const data = ofOrders.get(position) ?? ofEntries.get(position);
    // An order or an entry that someone has deleted by hand must not stop the feed.
    return data ? { id: String(position), type, timestamp: happenedAt, data } : [];
  });
}
