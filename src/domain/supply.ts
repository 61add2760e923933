import type { Item } from './item.ts';
import { Refusal } from './refusal.ts';
import type { Sale } from './sale.ts';
import { scopeOf, stateOf } from './sale.ts';

/** An item with all its sales. */
export interface Supply {
  item: Item;
  sales: Sale[];
  now: number;
}

/** What an item's sales have sold or may yet sell. Those that share a capacity count for at most that capacity. */
function promisedBy(sales: Sale[], now: number): number {
  const byScope = new Map<string, number>();
  for (const sale of sales) {
    const units = (byScope.get(scopeOf(sale)) ?? 0) + (stateOf(sale, now) === 'ended' ? sale.claimed : sale.quantity);
    byScope.set(scopeOf(sale), Math.min(units, sale.shared?.capacity ?? units));
  }
  return [...byScope.values()].reduce((sum, units) => sum + units, 0);
}

/** The supply as it would be with these sales added or changed. Those of other items are ignored. */
export function withSales(supply: Supply, changed: readonly Sale[]): Supply {
  const own = changed.filter(({ sku }) => sku === supply.item.sku);
  const ids = new Set(own.map(({ id }) => id));
  return { ...supply, sales: [...own, ...supply.sales.filter(({ id }) => !ids.has(id))] };
}

/** An item's sales may not offer more than `supplied`. Its `stock` is not used, as that lags behind the orders. */
export function refuseOverPromise({ item, sales, now }: Supply): Refusal | undefined {
  const promised = promisedBy(sales, now);
  if (promised <= item.supplied) return undefined;
  return new Refusal(
    'not_enough_stock',
    `The sales of item ${item.sku} would have sold or promised ${promised} units, of a supply of ${item.supplied}.`,
  );
}
