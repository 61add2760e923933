import type { Cart } from '../src/domain/cart.ts';
import type { Order } from '../src/domain/order.ts';
import { insertCartLines, readCartLines } from './cart-lines.ts';
import { readOrders } from './orders.ts';
import type { Page, PageRequest, Session } from './session.ts';

export async function insertCarts(session: Session, carts: Cart[]): Promise<void> {
  if (carts.length === 0) return;
  const keyOf = ({ buyerId, idempotencyKey }: Order): string[] => [buyerId, idempotencyKey];
  await Promise.all([
    session.execute('INSERT INTO carts (id, buyer_id, idempotency_key) VALUES ?', [
      carts.map(({ id, orders }) => [id, ...keyOf(orders[0] as Order)]),
    ]),
    insertCartLines(session, carts),
  ]);
}

export async function readCartIdsByKey(session: Session, keys: { buyerId: string; key: string }[]): Promise<string[]> {
  if (keys.length === 0) return [];
  const rows = await session.query<{ id: string }>(
    'SELECT id FROM carts FORCE INDEX (one_cart_per_key) WHERE (buyer_id, idempotency_key) IN (?)',
    [keys.map(({ buyerId, key }) => [buyerId, key])],
  );
  return rows.map(({ id }) => id);
}

/** In the order of `ids`. One that does not exist is left out. One statement reads all the orders, so they agree. */
export async function readCarts(session: Session, ids: string[]): Promise<Cart[]> {
  const lines = await readCartLines(session, ids);
  const read = await readOrders(session, [...lines.values()].flat());
  const orders = new Map(read.map((order) => [order.id, order]));
  return ids
    .map((id) => ({ id, orders: (lines.get(id) ?? []).flatMap((orderId) => orders.get(orderId) ?? []) }))
    .filter((cart) => cart.orders.length > 0);
}

export async function listCarts(
  session: Session,
  { buyerId, key }: { buyerId: string; key: string | undefined },
  page: PageRequest,
): Promise<Page<Cart>> {
  const { data, next } = await session.page<{ id: string }>(
    { table: 'carts FORCE INDEX (one_cart_per_key)', columns: 'id', key: 'id', keyOf: ({ id }) => id },
    { buyer_id: buyerId, idempotency_key: key },
    page,
  );
  return {
    data: await readCarts(
      session,
      data.map(({ id }) => id),
    ),
    next,
  };
}
