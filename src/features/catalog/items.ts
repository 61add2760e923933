import { recordActions } from '../../../db/actions.ts';
import type { Database } from '../../../db/database.ts';
import { insertItem, lockItem, readItems, saveItem } from '../../../db/items.ts';
import type { Session } from '../../../db/session.ts';
import { lockSupply } from '../../../db/supply.ts';
import type { Act } from '../../domain/action.ts';
import { changeOf } from '../../domain/action.ts';
import { type Item, type ItemDetails } from '../../domain/item.ts';
import { Refusal } from '../../domain/refusal.ts';
import { refuseOverPromise } from '../../domain/supply.ts';
import { trimName } from '../../domain/trim-name.ts';
import { createOnce } from './create-once.ts';
import { restockOnce } from './restock.ts';

const NO_SUCH_ITEM = Refusal.missing('item');

/** The sku of the item that `typed` names, or that a new item gets. */
export async function resolveSku(session: Session, typed: string): Promise<string> {
  const trimmed = trimName(typed);
  return trimmed !== typed && (await readItems(session, [typed])).length > 0 ? typed : trimmed;
}

async function readItem(session: Session, sku: string): Promise<Item | Refusal> {
  const [item] = await readItems(session, [sku]);
  return item ?? NO_SUCH_ITEM;
}

function saveChanged(session: Session, act: Act, before: Item, item: Item): Promise<unknown> {
  return Promise.all([saveItem(session, item), recordActions(session, changeOf(act, item.sku, before, item))]);
}

export function createItem(
  database: Database,
  act: Act,
  typed: ItemDetails & Pick<Item, 'sku' | 'stock'>,
  key = '',
): Promise<Item | Refusal> {
  return database.transaction(async (session) => {
    const item = { ...typed, sku: await resolveSku(session, typed.sku) };
    const existing = await lockItem(session, item.sku);
    const sku = await createOnce(session, { kind: 'item', key }, item, async () => {
      if (existing) return new Refusal('already_exists', 'An item has this sku already.');
      await Promise.all([insertItem(session, item), recordActions(session, changeOf(act, item.sku, null, item))]);
      return item.sku;
    });
    return sku instanceof Refusal ? sku : readItem(session, sku);
  });
}

export function findItem(database: Database, sku: string): Promise<Item | Refusal> {
  return database.use(async (session) => readItem(session, await resolveSku(session, sku)));
}

export function changeItem(
  database: Database,
  act: Act,
  sku: string,
  changes: Partial<ItemDetails>,
): Promise<Item | Refusal> {
  return database.transaction(async (session) => {
    const item = await lockItem(session, await resolveSku(session, sku));
    if (!item) return NO_SUCH_ITEM;
    const changed = { ...item, ...changes };
    await saveChanged(session, act, item, changed);
    return changed;
  });
}

export function restockItem(
  database: Database,
  act: Act,
  sku: string,
  quantity: number,
  key: string,
): Promise<Item | Refusal> {
  return database.transaction(async (session) => {
    const supply = await lockSupply(session, await resolveSku(session, sku));
    if (!supply) return NO_SUCH_ITEM;
    return restockOnce(session, { target: 'item', targetId: supply.item.sku, key, quantity }, supply.item, async () => {
      const item = { ...supply.item, supplied: supply.item.supplied + quantity, stock: supply.item.stock + quantity };
      const refusal = refuseOverPromise({ ...supply, item });
      if (!refusal) await saveChanged(session, act, supply.item, item);
      return refusal ?? item;
    });
  });
}
