import type { Supply } from '../src/domain/supply.ts';
import { readClock } from './deployment.ts';
import { readItems } from './items.ts';
import { withLocks } from './locks.ts';
import { readSaleIdsOfItems, readSalesOfItem } from './sales.ts';
import { Session } from './session.ts';

/** The caller holds the item's lock, so no sale of the item can be added or restocked meanwhile. */
export async function readSupply(session: Session, sku: string): Promise<Supply | undefined> {
  const [[item], sales, now] = await Promise.all([
    readItems(session, [sku]),
    readSalesOfItem(session, sku),
    readClock(session),
  ]);
  return item && { item, sales, now };
}

/** The sales are locked too, because an order that was decided just before a sale's end may not have committed yet. */
export async function lockSupply(session: Session, sku: string): Promise<Supply | undefined> {
  const sales = await withLocks(session, { items: [sku] }, () => readSaleIdsOfItems(session, [sku]));
  return withLocks(session, { sales: sales.map(({ id }) => id) }, () => readSupply(session, sku));
}
