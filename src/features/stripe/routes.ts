import type { Context } from 'koa';
import type Stripe from 'stripe';
import { z } from 'zod';
import { LIMITS } from '../../domain/limits.ts';
import type { Order } from '../../domain/order.ts';
import type { RefusalCode } from '../../domain/refusal.ts';
import { Refusal } from '../../domain/refusal.ts';
import { refuseAlone } from '../../domain/transition-refusals.ts';
import * as fields from '../../http/fields.ts';
import { readBytes } from '../../http/input.ts';
import { type AnyRoute, route } from '../../http/route.ts';
import type { Settings } from '../../infra/settings.ts';
import { findCart } from '../fulfilment/cart-routes.ts';
import { findOwnOrder } from '../fulfilment/order-routes.ts';
import type { CheckoutServices } from './open-checkout.ts';
import { CheckoutOpener } from './open-checkout.ts';
import type { StripeApi } from './stripe-api.ts';
import { applyEvent } from './stripe-events.ts';

/** An event that is not ours, such as an invoice's, may be far larger than any request of our own. */
const EVENT_BYTES = 1024 * 1024;

const NOT_SET_UP = new Refusal('not_found', 'Stripe is not set up here. It takes the setting STRIPE_SECRET_KEY.');
const BAD_SIGNATURE = Refusal.invalid({
  field: 'Stripe-Signature',
  message: 'must sign the unchanged body of a snapshot event with STRIPE_WEBHOOK_SECRET, within the last five minutes',
});
const FOREIGN_RETURN = Refusal.invalid({
  field: 'returnUrl',
  message: 'must be at PUBLIC_URL or at one of CORS_ORIGINS',
});

const checkoutRoute = {
  method: 'POST',
  access: 'buyer',
  params: fields.byId,
  body: fields.object({
    returnUrl: fields
      .text(LIMITS.urlLength)
      .optional()
      .describe(
        "Where Stripe sends the buyer afterwards. By default it is the storefront's list of the buyer's orders.",
      ),
  }),
  replies: { 200: z.object({ url: z.string().describe("Of Stripe's page.") }).meta({ id: 'Checkout' }) },
} as const;
const CHECKOUT_REFUSALS: RefusalCode[] = ['wrong_status', 'payment_pending', 'not_payable', 'overloaded'];

async function readEvent(ctx: Context, stripe: StripeApi): Promise<Stripe.Event | Refusal> {
  const body = await readBytes(ctx, EVENT_BYTES);
  if (body instanceof Refusal) return body;
  try {
    return stripe.readEvent(body, ctx.get('Stripe-Signature'));
  } catch {
    return BAD_SIGNATURE;
  }
}

export function stripeRoutes({
  stripe,
  settings,
  ...rest
}: Omit<CheckoutServices, 'stripe'> & { stripe: StripeApi | undefined; settings: Settings }): AnyRoute[] {
  const { database } = rest;
  const services = stripe && { ...rest, stripe };
  const opener = services && new CheckoutOpener(services);

  function open(orders: Order[], returnUrl = '#/orders'): Promise<{ url: string } | Refusal> | Refusal {
    if (!opener || !stripe) return NOT_SET_UP;
    const url = URL.parse(returnUrl, stripe.publicUrl);
    const origins = [new URL(stripe.publicUrl).origin, ...settings.CORS_ORIGINS];
    return url && origins.includes(url.origin) ? opener.open(orders, url.href) : FOREIGN_RETURN;
  }

  return [
    route({
      ...checkoutRoute,
      path: '/v1/orders/:id/checkout',
      operationId: 'checkOutMyOrder',
      summary: "Get the Stripe page on which to pay one of the caller's unpaid orders",
      refusals: CHECKOUT_REFUSALS,
      async handle({ params: { id }, body, buyer }) {
        const order = await findOwnOrder(database, id, buyer.id);
        if (order instanceof Refusal) return order;
        return refuseAlone({ orderId: id }, order) ?? open([order], body.returnUrl);
      },
    }),
    route({
      ...checkoutRoute,
      path: '/v1/carts/:id/checkout',
      operationId: 'checkOutMyCart',
      summary: "Get the Stripe page on which to pay one of the caller's unpaid carts",
      refusals: CHECKOUT_REFUSALS,
      async handle({ params: { id }, body, buyer }) {
        const cart = await findCart(database, id, buyer.id);
        return cart instanceof Refusal ? cart : open(cart.orders, body.returnUrl);
      },
    }),
    route({
      method: 'POST',
      path: '/v1/stripe/events',
      operationId: 'receiveStripeEvent',
      access: 'probe',
      summary: "Take a webhook of Stripe's, whose body is its event",
      headers: { 'Stripe-Signature': "Stripe's signature of the body." },
      replies: { 200: z.object({}).describe('The event is stored, or does not concern this service.') },
      refusals: ['invalid_request', 'too_large', 'not_found'],
      async handle({ ctx }) {
        if (!services) return NOT_SET_UP;
        const event = await readEvent(ctx, services.stripe);
        if (event instanceof Refusal) return event;
        await applyEvent(services, event);
        return {};
      },
    }),
  ];
}
