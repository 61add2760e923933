import { readClock } from '../../db/deployment.ts';
import { type Holding, type Order, readHoldings, readOrdersByKey } from '../../db/orders.ts';
import { readSales, type Sale } from '../../db/sales.ts';
import type { Session } from '../../db/session.ts';
import type { OrderRequest } from './request.ts';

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

export async function readBooks(session: Session, requests: readonly OrderRequest[]): Promise<Books> {
  const saleIds = saleIdsOf(requests);
  // The sales come first. Read with no lock, one may show a unit gone only if the orders then show who has it.
  const [sales, now, holdings] = await Promise.all([
    readSales(session, saleIds),
    readClock(session),
    readHoldings(
      session,
      requests.map(({ buyerId }) => buyerId),
      saleIds,
    ),
  ]);
  // Most buyers in a rush have no order at all, and their keys need no look-up.
  const returning = new Set(holdings.map(({ buyerId }) => buyerId));
  const retries = returning.size > 0 ? requests.filter(({ buyerId }) => returning.has(buyerId)) : [];
  return { now, sales, holdings, orders: await readOrdersByKey(session, retries) };
}
