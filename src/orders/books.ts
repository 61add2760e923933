import { readClock } from '../../db/deployment.ts';
import { type Holding, type Order, type OrderKey, readHoldings, readOrdersByKey } from '../../db/orders.ts';
import { readSales, readSiblingIds, type Sale } from '../../db/sales.ts';
import type { Session } from '../../db/session.ts';

/** What MySQL knows that bears on a group of requests. */
export interface Books {
  now: number;
  sales: Sale[];
  holdings: Holding[];
  /** The orders that the requests' keys have made already. */
  orders: Order[];
}

export function saleIdsOf(requests: readonly { saleId: string }[]): string[] {
  const ids = new Set<string>();
  for (const { saleId } of requests) ids.add(saleId);
  return [...ids];
}

export async function readBooks(session: Session, requests: readonly OrderKey[]): Promise<Books> {
  const saleIds = saleIdsOf(requests);
  const buyerIds = requests.map(({ buyerId }) => buyerId);
  // The sales come first. Read with no lock, one may show a unit gone only if the orders then show who has it.
  const [sales, now, siblingIds, holdings] = await Promise.all([
    readSales(session, saleIds),
    readClock(session),
    readSiblingIds(session, saleIds),
    readHoldings(session, buyerIds, saleIds),
  ]);
  // Most buyers in a rush have no order at all, and their keys need no look-up.
  const returning = new Set(holdings.map(({ buyerId }) => buyerId));
  const retries = returning.size > 0 ? requests.filter(({ buyerId }) => returning.has(buyerId)) : [];
  const [orders, elsewhere] = await Promise.all([
    readOrdersByKey(session, retries),
    siblingIds.length > 0 ? readHoldings(session, buyerIds, siblingIds) : [],
  ]);
  return { now, sales, holdings: holdings.concat(elsewhere), orders };
}
