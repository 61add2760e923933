import type { Database } from '../../db/database.ts';
import {
  type EventEntry,
  type EventType,
  hasUnnumberedEvents,
  numberEvents,
  readEntries,
  readFeedEnds,
} from '../../db/events.ts';
import { type Order, readOrders } from '../../db/orders.ts';
import { type Refund, readRefunds } from '../../db/payments.ts';
import type { Session } from '../../db/session.ts';
import { Refusal } from '../common/refusal.ts';

export interface FeedEvent {
  id: string;
  type: EventType;
  timestamp: Date;
  data: Order & { refund?: Refund };
}

const NOT_SHIPPED = { shippedAt: null, receivedAt: null, cancelledAt: null };
const NOT_PAID = { ...NOT_SHIPPED, paymentId: null, paidAt: null };

/** Turns an order as it is now back into the order as each event left it. */
const AS_OF: Partial<Record<EventType, Partial<Order>>> = {
  'order.created': { ...NOT_PAID, status: 'unpaid', expiredAt: null },
  'order.expired': { ...NOT_PAID, status: 'expired' },
  'order.paid': { ...NOT_SHIPPED, status: 'paid' },
  'order.shipped': { status: 'shipped', receivedAt: null },
};

/** The last step that an order had taken when one of its payments became owed back. */
function stepBefore({ reason, dueAt }: Refund, { shippedAt, receivedAt }: Order): EventType {
  if (reason === 'expired' || reason === 'cancelled') return `order.${reason}`;
  if (receivedAt && new Date(receivedAt) <= dueAt) return 'order.received';
  return shippedAt && new Date(shippedAt) <= dueAt ? 'order.shipped' : 'order.paid';
}

/** Brings committed events into the feed, and says if more may wait. Readers do this, so no order pays for it. */
export async function advanceFeed(database: Database): Promise<boolean> {
  return (await database.use(hasUnnumberedEvents)) && database.transaction(numberEvents);
}

export async function readFeed(
  database: Database,
  cursor: number | undefined,
  limit: number,
): Promise<{ data: FeedEvent[]; next: string } | Refusal> {
  await advanceFeed(database);
  return database.snapshot(async (session) => {
    const { prunedTo, head } = await readFeedEnds(session);
    const after = cursor ?? prunedTo;
    if (after < prunedTo) {
      const message = `is older than RETENTION_DAYS, and events were missed. Catch up from the orders, then go on from ${prunedTo}`;
      return Refusal.invalid({ field: 'after', message });
    }
    if (after > head) return Refusal.invalid({ field: 'after', message: `is past the end of the feed, ${head}` });
    const entries = await readEntries(session, after, limit);
    return { data: await withData(session, entries), next: String(after + entries.length) };
  });
}

export async function withData(session: Session, entries: EventEntry[]): Promise<FeedEvent[]> {
  if (entries.length === 0) return [];
  const refundIds = entries.filter(({ type }) => type === 'payment.refund_due').map(({ subject }) => subject);
  const refunds = new Map((await readRefunds(session, refundIds)).map((refund) => [refund.id, refund]));
  const orderIdOf = ({ subject }: EventEntry): string => refunds.get(subject)?.orderId ?? subject;
  const orders = new Map((await readOrders(session, entries.map(orderIdOf))).map((order) => [order.id, order]));
  // An order that someone has deleted by hand must not stop the feed.
  return entries.flatMap((entry) => {
    const order = orders.get(orderIdOf(entry));
    if (!order) return [];
    const refund = refunds.get(entry.subject);
    const data = { ...order, ...AS_OF[refund ? stepBefore(refund, order) : entry.type], refund };
    return { id: String(entry.position), type: entry.type, timestamp: entry.happenedAt, data };
  });
}
