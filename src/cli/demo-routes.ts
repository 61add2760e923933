// What only `dev` serves, in place of a shop's login, checkout and customers.

import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { z } from 'zod';
import { totalOf } from '../domain/cart.ts';
import { toBuyerOrder } from '../domain/order.ts';
import { Refusal, unlessRefused } from '../domain/refusal.ts';
import { findCart, forBuyer } from '../features/fulfilment/cart-routes.ts';
import { findOwnOrder } from '../features/fulfilment/order-routes.ts';
import { cartSchema, orderSchema } from '../features/ordering/schemas.ts';
import * as fields from '../http/fields.ts';
import type { AnyRoute } from '../http/route.ts';
import { route } from '../http/route.ts';
import type { Services } from '../service.ts';
import { demoToken } from './demo.ts';

const CLI = fileURLToPath(new URL('main.js', import.meta.url));
const MOST_BUYERS = 1_000_000;

/** `env` gives the settings with which a command joins the running service. With JWKS_URL no buyer can be made up. */
export function demoRoutes(
  { settings, database, applyTransition }: Services,
  env: () => Record<string, string>,
): AnyRoute[] {
  if (!settings.JWT_SECRET) return [];
  let rushing = false;
  return [
    route({
      method: 'POST',
      path: '/demo/guests',
      access: 'public',
      summary: 'Sign in as a new guest',
      replies: { 201: z.object({ token: z.string() }) },
      handle: () => ({ token: demoToken(settings, `guest-${randomBytes(4).toString('hex')}`) as string }),
    }),
    route({
      method: 'POST',
      path: '/demo/orders/:id/pay',
      access: 'buyer',
      summary: "Pay for one of the caller's orders, with no money",
      params: fields.byId,
      replies: { 200: orderSchema },
      async handle({ params, buyer }) {
        const order = await findOwnOrder(database, params.id, buyer.id);
        if (order instanceof Refusal) return order;
        const payment = { paymentId: `pretend-${order.id}`, amount: order.total };
        return unlessRefused(await applyTransition({ transition: 'pay', orderId: order.id, payment }), toBuyerOrder);
      },
    }),
    route({
      method: 'POST',
      path: '/demo/carts/:id/pay',
      access: 'buyer',
      summary: "Pay for one of the caller's carts, with no money",
      params: fields.byId,
      replies: { 200: cartSchema },
      async handle({ params, buyer }) {
        const cart = await findCart(database, params.id, buyer.id);
        if (cart instanceof Refusal) return cart;
        const payment = { paymentId: `pretend-${cart.id}`, amount: totalOf(cart.orders) };
        return forBuyer(applyTransition({ transition: 'pay', cartId: cart.id, payment }));
      },
    }),
    route({
      method: 'POST',
      path: '/demo/crowds',
      access: 'operator',
      needs: 'manage',
      summary: 'Send a rehearsal crowd at a sale of its own',
      body: fields.object({ buyers: fields.wholeNumber(1, MOST_BUYERS), units: fields.wholeNumber(1, MOST_BUYERS) }),
      replies: { 202: z.object({ saleId: z.string() }) },
      async handle({ body: { buyers, units } }) {
        if (rushing) return new Refusal('already_exists', 'A crowd is on its way already. Wait until it is through.');
        rushing = true;
        const args = [CLI, 'rehearse', '--keep', `--buyers=${buyers}`, `--units=${units}`];
        const crowd = execa(process.execPath, args, { env: env(), ipc: true, reject: false });
        const ended = crowd.then(({ stderr }) => {
          rushing = false;
          return new Refusal('unavailable', `The crowd could not be sent. ${stderr}`);
        });
        return crowd.getOneMessage().then(
          (saleId) => ({ saleId: saleId as string }),
          () => ended,
        );
      },
    }),
  ];
}
