import type { Item, ItemDetails } from '../src/domain/item.ts';
import type { CommittedLog } from '../src/domain/stock-log.ts';
import { withLocks } from './locks.ts';
import { keysByValue, type Page, type PageRequest, type Session } from './session.ts';

const COLUMNS = `sku, name, description, image_url AS imageUrl, list_price AS listPrice, supplied, stock, sold,
  created_at AS createdAt`;

export async function insertItem(session: Session, item: ItemDetails & Pick<Item, 'sku' | 'stock'>): Promise<void> {
  await session.execute(
    'INSERT INTO items (sku, name, description, image_url, list_price, supplied, stock) VALUES (?)',
    [[item.sku, item.name, item.description, item.imageUrl, item.listPrice, item.stock, item.stock]],
  );
}

export function readItems(session: Session, skus: string[]): Promise<Item[]> {
  return session.query(`SELECT ${COLUMNS} FROM items WHERE sku IN (?)`, [skus]);
}

export async function lockItem(session: Session, sku: string): Promise<Item | undefined> {
  const [item] = await withLocks(session, { items: [sku] }, () => readItems(session, [sku]));
  return item;
}

export function listItems(session: Session, page: PageRequest): Promise<Page<Item>> {
  return session.page<Item>({ table: 'items', columns: COLUMNS, key: 'sku', keyOf: ({ sku }) => sku }, {}, page);
}

/** The caller holds the item's lock. */
export async function saveItem(session: Session, item: Item): Promise<void> {
  await session.execute(
    'UPDATE items SET name = ?, description = ?, image_url = ?, list_price = ?, supplied = ?, stock = ? WHERE sku = ?',
    [item.name, item.description, item.imageUrl, item.listPrice, item.supplied, item.stock, item.sku],
  );
}

export function subtractFromStock(session: Session, unitsBySku: Map<string, number>): Promise<unknown> {
  return updateEach(session, 'stock = stock - ?', unitsBySku);
}

export function addToSold(session: Session, unitsBySku: Map<string, number>): Promise<unknown> {
  return updateEach(session, 'sold = sold + ?', unitsBySku);
}

/**
 * Takes the units of these stock logs out of their items' supplies. The caller holds the items' locks. `stock` falls
 * too, as the consumer will add the units to it like any others that leave an order.
 */
export function writeOffSupply(session: Session, logs: CommittedLog[]): Promise<unknown> {
  return Promise.all(
    logs.map(({ sku, quantity }) =>
      session.execute('UPDATE items SET supplied = supplied + ?, stock = stock + ? WHERE sku = ?', [
        quantity,
        quantity,
        sku,
      ]),
    ),
  );
}

function updateEach(session: Session, assignment: string, unitsBySku: Map<string, number>): Promise<unknown> {
  return Promise.all(
    keysByValue(unitsBySku).map((values) => session.execute(`UPDATE items SET ${assignment} WHERE sku IN (?)`, values)),
  );
}
