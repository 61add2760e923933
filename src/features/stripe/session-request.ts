// What Stripe is asked for when a buyer presses Pay.

import type Stripe from 'stripe';
import { purchaseIdOf, purchaseSubjectOf } from '../../domain/cart.ts';
import type { Order } from '../../domain/order.ts';
import { Refusal } from '../../domain/refusal.ts';
import type { Sale } from '../../domain/sale.ts';
import { shippingRateOf } from '../../domain/shipping.ts';
import { stripeStepOf, toStripeAmount } from '../../domain/stripe-amounts.ts';

const MINUTE_MS = 60_000;
/** Stripe takes 30 minutes to 24 hours. The margins allow for a slow call and for the clocks. */
const SHORTEST_PAGE_MS = 35 * MINUTE_MS;
const LONGEST_PAGE_MS = 23 * 60 * MINUTE_MS;

export const SHIPPING_LABEL = 'Shipping';
const NO_COUNTRY = new Refusal('not_payable', 'There is no country to which all of this cart can be shipped.');

/** It comes back with every notice of the session, so a payment can be recorded without its checkout's row. It also has `orderId` or `cartId`. */
export type SessionMetadata = {
  doorbuster: string;
  checkoutId: string;
  /** In our minor units. */
  shipping: string;
} & Record<string, string>;

export interface Purchase {
  /** An order, or those of a cart. */
  orders: Order[];
  sales: Sale[];
}

type SessionRequest = Stripe.Checkout.SessionCreateParams;
type Country = Stripe.Checkout.SessionCreateParams.ShippingAddressCollection.AllowedCountry;

function countriesOf(sales: Sale[]): string[] | undefined {
  const lists = sales.flatMap(({ shippingCountries }) => (shippingCountries ? [shippingCountries] : []));
  return lists[0]?.filter((country) => lists.every((list) => list.includes(country)));
}

function nameOf({ itemName, saleId }: Order, sales: Sale[]): string {
  const options = Object.values(sales.find(({ id }) => id === saleId)?.options ?? {});
  return options.length > 0 ? `${itemName} (${options.join(', ')})` : itemName;
}

export function sessionRequestOf(
  { orders, sales }: Purchase,
  { tag, checkoutId, returnUrl, now }: { tag: string; checkoutId: string; returnUrl: string; now: number },
): SessionRequest | Refusal {
  const first = orders[0] as Order;
  const { currency, payBy } = first;
  const shipping = shippingRateOf(sales);
  const lines = orders.map((order) => ({
    name: nameOf(order, sales),
    price: order.unitPrice,
    quantity: order.quantity,
  }));
  if (shipping > 0) lines.push({ name: SHIPPING_LABEL, price: shipping, quantity: 1 });
  const step = stripeStepOf(currency);
  if (lines.some(({ price }) => price % step !== 0)) {
    return new Refusal('not_payable', `Stripe charges ${currency} only in multiples of ${step} minor units.`);
  }
  const countries = countriesOf(sales);
  if (countries?.length === 0) return NO_COUNTRY;

  const subject = purchaseSubjectOf(first);
  const metadata: SessionMetadata = { doorbuster: tag, checkoutId, shipping: String(shipping), ...subject };
  const lastsMs = Math.min(Math.max(Date.parse(payBy) - now, SHORTEST_PAGE_MS), LONGEST_PAGE_MS);
  const paidUrl = new URL(returnUrl);
  paidUrl.searchParams.set('paid', purchaseIdOf(first));
  return {
    mode: 'payment',
    client_reference_id: purchaseIdOf(first),
    line_items: lines.map(({ name, price, quantity }) => ({
      quantity,
      price_data: {
        currency: currency.toLowerCase(),
        unit_amount: toStripeAmount(price, currency),
        product_data: { name },
      },
    })),
    ...(countries && { shipping_address_collection: { allowed_countries: countries as Country[] } }),
    // The account's own setting might charge the buyer in another currency.
    adaptive_pricing: { enabled: false },
    expires_at: Math.floor((now + lastsMs) / 1000),
    success_url: paidUrl.href,
    cancel_url: returnUrl,
    metadata,
    payment_intent_data: { metadata: subject },
  };
}
