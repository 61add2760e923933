import { type Cart, isCart } from './cart.ts';
import { hasLines } from './cart-lines.ts';
import { pushTo } from './maps.ts';
import type { Order } from './order.ts';
import type { Units } from './stock-availability.ts';

export interface KeyedLines {
  buyerId: string;
  key: string;
  lines: readonly Units[];
  isCart: boolean;
}

/**
 * Finds what a request's idempotency key has made already. An order's key belongs to its buyer in one sale, and a cart's
 * to its buyer in all sales. A cart's orders have the cart's key.
 */
export class EarlierPurchases {
  readonly #byBuyer = new Map<string, (Order | Cart)[]>();

  constructor(orders: readonly Order[], carts: readonly Cart[]) {
    for (const purchase of [...carts, ...orders]) this.add(purchase);
  }

  add(purchase: Order | Cart): void {
    const { buyerId } = isCart(purchase) ? (purchase.orders[0] as Order) : purchase;
    pushTo(this.#byBuyer, buyerId, purchase);
  }

  find(request: KeyedLines): Order | Cart | 'key_reused' | undefined {
    const { buyerId, key, lines } = request;
    const usesKey = (order: Order): boolean =>
      order.idempotencyKey === key &&
      ((request.isCart && !!order.cartId) || lines.some(({ saleId }) => saleId === order.saleId));
    const earlier = this.#byBuyer
      .get(buyerId)
      ?.find((each) => (isCart(each) ? each.orders.some(usesKey) : usesKey(each)));
    if (!earlier) return undefined;
    const isRetry = isCart(earlier)
      ? request.isCart && hasLines(earlier, lines)
      : !request.isCart && !earlier.cartId && earlier.quantity === lines[0]?.quantity;
    return isRetry ? earlier : 'key_reused';
  }
}
