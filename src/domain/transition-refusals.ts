import { NO_SUCH_CART } from './cart.ts';
import type { Order, OrderStatus } from './order.ts';
import { Refusal } from './refusal.ts';
import type { Subject } from './transitions.ts';

export const NO_SUCH_ORDER = Refusal.missing('order');

export function missing({ cartId }: Subject): Refusal {
  return cartId ? NO_SUCH_CART : NO_SUCH_ORDER;
}

export function wrongStatus({ status, cartId }: Order, needed: readonly OrderStatus[]): Refusal {
  const which = cartId ? 'An order of the cart' : 'The order';
  return new Refusal('wrong_status', `${which} is ${status}, and this needs it ${needed.join(' or ')}.`);
}

/** Until a cart is paid, none of its orders may change by itself. */
export function refuseAlone(subject: Subject, { cartId, paidAt }: Order): Refusal | undefined {
  if (subject.cartId || !cartId || paidAt) return undefined;
  return new Refusal('wrong_status', `The order is part of cart ${cartId}, which is not paid. Send this for the cart.`);
}
