// All the rows that name one buyer.
import { saleIdsOf } from '../src/domain/order-snapshot.ts';
import type { Session } from './session.ts';

export interface BuyerRecords {
  orderIds: string[];
  cartIds: string[];
  entryIds: string[];
  saleIds: string[];
}

export async function findBuyerRecords(session: Session, buyerId: string): Promise<BuyerRecords> {
  type Found = { id: string; saleId: string; cartId: string | null };
  const [orders, entries] = await Promise.all([
    session.query<Found>('SELECT id, sale_id AS saleId, cart_id AS cartId FROM orders WHERE buyer_id = ?', [buyerId]),
    session.query<Found>('SELECT id, sale_id AS saleId FROM entries WHERE buyer_id = ?', [buyerId]),
  ]);
  return {
    orderIds: orders.map(({ id }) => id),
    cartIds: [...new Set(orders.flatMap(({ cartId }) => cartId ?? []))],
    entryIds: entries.map(({ id }) => id),
    saleIds: saleIdsOf([...orders, ...entries]),
  };
}

/** An idempotency key is the buyer's own text, so it goes too. */
export function anonymiseRecords(
  session: Session,
  { orderIds, cartIds, entryIds }: BuyerRecords,
  alias: string,
): Promise<unknown> {
  const update = (table: string, ids: string[], assignments: string): Promise<number> | undefined =>
    ids.length > 0
      ? session.execute(`UPDATE ${table} FORCE INDEX (PRIMARY) SET buyer_id = ?, ${assignments} WHERE id IN (?)`, [
          alias,
          ids,
        ])
      : undefined;
  return Promise.all([
    update(
      'orders',
      orderIds,
      'idempotency_key = COALESCE(cart_id, id), metadata = NULL, shop_metadata = NULL, shipping = NULL',
    ),
    update('carts', cartIds, 'idempotency_key = id'),
    update('entries', entryIds, 'metadata = NULL'),
  ]);
}
