import { readCartLines } from '../../../db/cart-lines.ts';
import type { LockedRowsByKind, LockState } from '../../../db/locked-rows.ts';
import { readParentsOfOrders } from '../../../db/orders.ts';
import { readSaleIdsOfItems } from '../../../db/sales.ts';
import type { Session } from '../../../db/session.ts';
import type { Command } from '../../domain/transitions.ts';

/** What a batch of transitions must lock. It is read before any lock, from columns that never change. */
export interface LockPlan {
  /** The commands' orders, with all the orders of their carts. */
  orderIds: string[];
  /** By cart, the ids of its orders. */
  carts: Map<string, string[]>;
  skus: string[];
  saleIds: string[];
  /** The sales that are not to be locked, because they or their items are known to be locked by another transaction. */
  leftOut: Map<string, LockState>;
}

/** To judge an item's supply, all of its sales are locked with it. */
export async function planLocks(
  session: Session,
  commands: Command[],
  lockedRows: LockedRowsByKind,
  locksSupply: boolean,
): Promise<LockPlan> {
  const named = commands.flatMap(({ orderId }) => orderId ?? []);
  const ofNamed = await readParentsOfOrders(session, named);
  const cartIds = new Set([...commands, ...ofNamed].flatMap(({ cartId }) => cartId ?? []));
  const carts = await readCartLines(session, [...cartIds]);
  const inCarts = [...carts.values()].flat();
  const parents = [...ofNamed, ...(await readParentsOfOrders(session, inCarts))];
  const skuBySale = new Map(parents.map(({ saleId, sku }) => [saleId, sku]));

  const ofItems = locksSupply && skuBySale.size > 0 ? await readSaleIdsOfItems(session, [...skuBySale.values()]) : [];
  const leftOut = new Map<string, LockState>();
  const [skus, saleIds] = [new Set<string>(), new Set<string>()];
  for (const [saleId, sku] of skuBySale) {
    const needed = [saleId, ...ofItems.filter((other) => other.sku === sku).map(({ id }) => id)];
    const state =
      needed.map((id) => lockedRows.sale.stateOf(id)).find(Boolean) ?? (locksSupply && lockedRows.item.stateOf(sku));
    if (state) leftOut.set(saleId, state);
    else {
      for (const id of needed) saleIds.add(id);
      if (locksSupply) skus.add(sku);
    }
  }
  return { orderIds: [...named, ...inCarts], carts, skus: [...skus], saleIds: [...saleIds], leftOut };
}
