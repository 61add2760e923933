// The subject of a purchase is a sale's id, or for a cart a text that names its campaign. A cart is reported by its first order.
import type { BuyOptions, Order, Recovery } from '../../client/index.ts';
import { shop } from './session.ts';

const CART = 'cart/';

export function cartSubject(campaign: string): string {
  return CART + encodeURIComponent(campaign);
}

function campaignOf(subject: string): string | undefined {
  return subject.startsWith(CART) ? decodeURIComponent(subject.slice(CART.length)) : undefined;
}

export async function buyFrom(subject: string, options: BuyOptions): Promise<Order> {
  const campaign = campaignOf(subject);
  if (campaign === undefined) return shop.buy(subject, options);
  return (await shop.buyCart(campaign, { ...options, lines: options.lines ?? [] })).orders[0] as Order;
}

export async function recoverFrom(subject: string): Promise<Recovery | undefined> {
  const campaign = campaignOf(subject);
  if (campaign === undefined) return shop.recover(subject);
  const recovery = await shop.recoverCart(campaign);
  return recovery?.status === 'ordered' ? { status: 'ordered', order: recovery.cart.orders[0] as Order } : recovery;
}
