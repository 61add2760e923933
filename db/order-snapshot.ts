import { type OrderKey } from '../src/domain/order.ts';
import type { OrderSnapshot } from '../src/domain/order-snapshot.ts';
import { saleIdsOf } from '../src/domain/order-snapshot.ts';
import { readRecentReleases, readUsage } from './buyer-usage.ts';
import { readClock } from './deployment.ts';
import { readOrdersByKey } from './orders.ts';
import { readSales } from './sales.ts';
import type { Session } from './session.ts';

export async function readOrderSnapshot(session: Session, requests: readonly OrderKey[]): Promise<OrderSnapshot> {
  const saleIds = saleIdsOf(requests);
  const buyerIds = requests.map(({ buyerId }) => buyerId);
  // The sales are read before the orders. The other way round, a read with no lock could miss an order that commits
  // in between, and tell the retry of its own buyer that the sale is sold out.
  const [sales, now, usage] = await Promise.all([
    readSales(session, saleIds),
    readClock(session),
    readUsage(session, buyerIds, saleIds),
  ]);
  // Most buyers in a rush have no order at all, and need no further look-up.
  const returning = new Set(usage.map(({ buyerId }) => buyerId));
  const retries = returning.size > 0 ? requests.filter(({ buyerId }) => returning.has(buyerId)) : [];
  const [orders, releases] = await Promise.all([readOrdersByKey(session, retries), readRecentReleases(session, usage)]);
  return { now, sales, usage, releases, orders };
}
