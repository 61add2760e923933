import { listCarts, readCarts } from '../../../db/carts.ts';
import type { Database } from '../../../db/database.ts';
import { CART_STATUSES, type Cart, NO_SUCH_CART, type ShownCart, toShownCart } from '../../domain/cart.ts';
import { LIMITS } from '../../domain/limits.ts';
import { type BuyerOrder, type OperatorOrder, toBuyerOrder, toOperatorOrder } from '../../domain/order.ts';
import { type Refusal, unlessRefused } from '../../domain/refusal.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import { type AnyRoute, route } from '../../http/route.ts';
import { cartSchema, operatorCartSchema } from '../ordering/schemas.ts';
import type { ApplyTransition } from './apply-transitions.ts';
import { extension, metadata, paymentNotice, toPayAction } from './transition-fields.ts';

const onCart = {
  access: 'operator',
  method: 'POST',
  params: fields.byId,
  replies: { 200: operatorCartSchema },
} as const;
const onOwnCart = { ...onCart, access: 'buyer', replies: { 200: cartSchema } } as const;

/** With `buyerId`, another buyer's cart is reported as missing. */
export async function findCart(database: Database, id: string, buyerId?: string): Promise<Cart | Refusal> {
  const [cart] = await database.use((session) => readCarts(session, [id]));
  return cart && (buyerId === undefined || cart.orders[0]?.buyerId === buyerId) ? cart : NO_SUCH_CART;
}

export async function forBuyer(result: Promise<Cart | Refusal>): Promise<ShownCart<BuyerOrder> | Refusal> {
  return unlessRefused(await result, (cart) => toShownCart(cart, toBuyerOrder));
}

async function forOperator(result: Promise<Cart | Refusal>): Promise<ShownCart<OperatorOrder> | Refusal> {
  return unlessRefused(await result, (cart) => toShownCart(cart, toOperatorOrder));
}

export function cartRoutes({
  database,
  applyTransition,
}: {
  database: Database;
  applyTransition: ApplyTransition;
}): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/carts',
      operationId: 'listMyCarts',
      access: 'buyer',
      summary: "List the caller's carts",
      query: fields.object({
        idempotencyKey: fields.text(LIMITS.keyLength).optional().describe('Finds the cart that this key made, if any.'),
        sort: fields.sort,
        ...fields.paging(fields.id),
      }),
      replies: { 200: listOf(cartSchema) },
      async handle({ query, buyer }) {
        const filters = { buyerId: buyer.id, key: query.idempotencyKey };
        // A cart has up to 20 orders, so a page is cut short to bound the reply.
        const page = { ...query, limit: Math.min(query.limit, LIMITS.pageSize / LIMITS.cartLines) };
        const { data, next } = await database.use((session) => listCarts(session, filters, page));
        return { data: data.map((cart) => toShownCart(cart, toBuyerOrder)), next };
      },
    }),
    route({
      ...onOwnCart,
      method: 'GET',
      path: '/v1/carts/:id',
      operationId: 'getMyCart',
      summary: "Read one of the caller's carts",
      handle: ({ params, buyer }) => forBuyer(findCart(database, params.id, buyer.id)),
    }),
    route({
      ...onOwnCart,
      path: '/v1/carts/:id/cancel',
      operationId: 'cancelMyCart',
      summary: "Cancel one of the caller's unpaid carts",
      refusals: ['wrong_status'],
      handle: ({ params, buyer }) =>
        forBuyer(applyTransition({ transition: 'cancelAsBuyer', cartId: params.id, buyerId: buyer.id })),
    }),
    route({
      ...onCart,
      method: 'GET',
      path: '/v1/admin/carts/:id',
      operationId: 'getCart',
      needs: 'read',
      summary: 'Read a cart',
      handle: ({ params }) => forOperator(findCart(database, params.id)),
    }),
    route({
      ...onCart,
      path: '/v1/admin/carts/:id/pay',
      operationId: 'payCart',
      needs: 'recordPayments',
      summary:
        "Record the payment of a cart's total. One that cannot be used is recorded as due for refund, or as unmatched",
      body: paymentNotice,
      refusals: ['wrong_amount', 'refund_due', 'payment_reused', 'wrong_status'],
      handle: ({ params, body, act }) => forOperator(applyTransition({ act, ...toPayAction(body), cartId: params.id })),
    }),
    route({
      ...onCart,
      path: '/v1/admin/carts/:id/extend',
      operationId: 'extendCart',
      needs: 'serveOrders',
      summary: 'Give an unpaid cart longer. The time to pay is never shortened',
      body: extension,
      refusals: ['wrong_status'],
      handle: ({ params, body, act }) =>
        forOperator(applyTransition({ act, transition: 'extend', cartId: params.id, ...body })),
    }),
    route({
      ...onCart,
      path: '/v1/admin/carts/:id/cancel',
      operationId: 'cancelCart',
      needs: 'serveOrders',
      summary: 'Cancel all the orders of a cart, or none if one has been shipped. What was paid is then due for refund',
      body: fields.object({
        metadata,
        expectedStatus: fields.oneOf(CART_STATUSES).optional().describe('A cart that has another status is refused.'),
      }),
      refusals: ['wrong_status'],
      handle: ({ params, body, act }) =>
        forOperator(applyTransition({ act, transition: 'cancelAsOperator', cartId: params.id, ...body })),
    }),
  ];
}
