import { type BuyerOrder, isLive, type Order } from './order.ts';
import { Refusal } from './refusal.ts';

export const CART_STATUSES = ['unpaid', 'paid', 'cancelled', 'expired', 'refunded'] as const;
export type CartStatus = (typeof CART_STATUSES)[number];

export const NO_SUCH_CART = Refusal.missing('cart');

/**
 * Several orders that were made together, in the order of their lines. Until they are paid they change together.
 * A cart has no state of its own: all of it follows from its orders.
 */
export interface Cart {
  id: string;
  orders: Order[];
}

export interface ShownCart<ShownOrder>
  extends Pick<BuyerOrder, 'buyerId' | 'idempotencyKey' | 'total' | 'currency' | 'createdAt' | 'payBy'> {
  id: string;
  status: CartStatus;
  orders: ShownOrder[];
}

export function isCart(purchase: Order | Cart): purchase is Cart {
  return 'orders' in purchase;
}

export function totalOf(orders: readonly Order[]): number {
  return orders.reduce((sum, { total }) => sum + total, 0);
}

/** A paid cart stays `paid` while its orders are shipped or cancelled one by one, until none is live. */
export function cartStatusOf(orders: readonly Order[]): CartStatus {
  const { status, paidAt } = orders.find((order) => isLive(order.status)) ?? (orders[0] as Order);
  return isLive(status) && paidAt ? 'paid' : (status as CartStatus);
}

export function toShownCart<ShownOrder>(
  { id, orders }: Cart,
  show: (order: Order) => ShownOrder,
): ShownCart<ShownOrder> {
  const { buyerId, idempotencyKey, currency, createdAt, payBy } = orders[0] as Order;
  const figures = { status: cartStatusOf(orders), total: totalOf(orders), currency };
  return { id, buyerId, idempotencyKey, ...figures, createdAt, payBy, orders: orders.map(show) };
}

/** A purchase is a cart, or an order that is in none. */
export function purchaseIdOf({ id, cartId }: Order): string {
  return cartId ?? id;
}

/** Names the order's purchase, as a command or a checkout does. */
export function purchaseSubjectOf({ id, cartId }: Order): { cartId: string } | { orderId: string } {
  return cartId ? { cartId } : { orderId: id };
}
