import { type Database, errorCode } from '../../db/database.ts';
import { type Item, type ItemDetails, insertItem, lockItem, readItems, saveItem } from '../../db/items.ts';
import { Refusal } from '../common/refusal.ts';
import { restockOnce } from './restock.ts';
import { lockSupply, refuseOverPromise } from './supply.ts';

const NO_SUCH_ITEM = Refusal.missing('item');

export async function createItem(
  database: Database,
  item: ItemDetails & Pick<Item, 'sku' | 'stock'>,
): Promise<Item | Refusal> {
  try {
    await database.use((session) => insertItem(session, item));
  } catch (error) {
    if (errorCode(error) === 'ER_DUP_ENTRY') return new Refusal('already_exists', 'An item has this sku already.');
    throw error;
  }
  return findItem(database, item.sku);
}

export async function findItem(database: Database, sku: string): Promise<Item | Refusal> {
  const [item] = await database.use((session) => readItems(session, [sku]));
  return item ?? NO_SUCH_ITEM;
}

export function changeItem(database: Database, sku: string, changes: Partial<ItemDetails>): Promise<Item | Refusal> {
  return database.transaction(async (session) => {
    const item = await lockItem(session, sku);
    if (!item) return NO_SUCH_ITEM;
    const changed = { ...item, ...changes };
    await saveItem(session, changed);
    return changed;
  });
}

export function restockItem(database: Database, sku: string, quantity: number, key: string): Promise<Item | Refusal> {
  return database.transaction(async (session) => {
    const supply = await lockSupply(session, sku);
    if (!supply) return NO_SUCH_ITEM;
    return restockOnce(session, { target: 'item', targetId: sku, key, quantity }, supply.item, async () => {
      const item = { ...supply.item, supplied: supply.item.supplied + quantity, stock: supply.item.stock + quantity };
      const refusal = refuseOverPromise({ ...supply, item });
      if (!refusal) await saveItem(session, item);
      return refusal ?? item;
    });
  });
}
