import type { Supply } from '../src/domain/supply.ts';
import { readClock } from './deployment.ts';
import { readItems } from './items.ts';
import { withLocks } from './locks.ts';
import { readSaleIdsOfItems, readSalesOfItems } from './sales.ts';
import type { Session } from './session.ts';

/**
 * The caller holds the items' locks. Meanwhile no sale of theirs can be added or restocked, and no capacity over
 * such a sale can be raised.
 */
export async function readSupplies(session: Session, skus: string[]): Promise<Supply[]> {
  if (skus.length === 0) return [];
  const [items, sales, now] = await Promise.all([
    readItems(session, skus),
    readSalesOfItems(session, skus),
    readClock(session),
  ]);
  const supplies = new Map(items.map((item): [string, Supply] => [item.sku, { item, sales: [], now }]));
  for (const sale of sales) supplies.get(sale.sku)?.sales.push(sale);
  return [...supplies.values()];
}

/** The sales are locked too, because an order that was decided just before a sale's end may not have committed yet. */
export async function lockSupplies(session: Session, skus: string[]): Promise<Supply[]> {
  if (skus.length === 0) return [];
  const sales = await withLocks(session, { items: skus }, () => readSaleIdsOfItems(session, skus));
  return withLocks(session, { sales: sales.map(({ id }) => id) }, () => readSupplies(session, skus));
}

export async function lockSupply(session: Session, sku: string): Promise<Supply | undefined> {
  const [supply] = await lockSupplies(session, [sku]);
  return supply;
}
