import type { Session } from './session.ts';

/** Every listed sale in the order of ids, with a short text that changes when the sale, its campaign or its item's details do. */
export function readListedRevisions(session: Session): Promise<{ id: string; revision: string }[]> {
  return session.query(
    `SELECT sales.id, CONCAT_WS(' ', sales.version, (SELECT campaigns.version FROM campaigns WHERE campaigns.name = campaign),
       CRC32(CONCAT_WS('|', items.name, items.description, items.image_url, items.list_price))) AS revision
     FROM sales STRAIGHT_JOIN items ON items.sku = sales.sku WHERE sales.listed ORDER BY sales.id`,
  );
}
