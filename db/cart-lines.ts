import type { Cart } from '../src/domain/cart.ts';
import { keysByValue, type Session } from './session.ts';

export async function insertCartLines(session: Session, carts: Cart[]): Promise<void> {
  // The ids are our own UUIDs, and need no escaping.
  const rows = carts.flatMap((cart) => cart.orders.map(({ id }, position) => `('${cart.id}',${position},'${id}')`));
  await session.execute(`INSERT INTO cart_lines (cart_id, position, order_id) VALUES ${rows.join()}`);
}

/** By cart, the ids of its orders in the order of its lines. They never change, so no lock is needed. */
export async function readCartLines(session: Session, cartIds: string[]): Promise<Map<string, string[]>> {
  if (cartIds.length === 0) return new Map();
  const rows = await session.query<{ cartId: string; orderId: string }>(
    'SELECT cart_id AS cartId, order_id AS orderId FROM cart_lines WHERE cart_id IN (?) ORDER BY cart_id, position',
    [cartIds],
  );
  return new Map(keysByValue(rows.map(({ cartId, orderId }) => [orderId, cartId])));
}
