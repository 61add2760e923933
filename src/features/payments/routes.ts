import { Database } from '../../../db/database.ts';
import { listPayments } from '../../../db/payments.ts';
import { listRefunds } from '../../../db/refunds.ts';
import { LIMITS } from '../../domain/limits.ts';
import { PAYMENT_STATUSES } from '../../domain/payment.ts';
import { OPERATOR_REASONS, REFUND_STATUSES } from '../../domain/refund.ts';
import { Refusal } from '../../domain/refusal.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import type { ApplyTransition } from '../fulfilment/apply-transitions.ts';
import { findOwnOrder } from '../fulfilment/order-routes.ts';
import { readOrderMoney } from './order-money.ts';
import { completeRefund, refundUnmatched, retryRefund } from './refund-steps.ts';
import { orderMoneySchema, paymentSchema, refundSchema } from './schemas.ts';

const filters = {
  orderId: fields.id.optional(),
  cartId: fields.id.optional(),
  paymentId: fields.text(LIMITS.keyLength).optional(),
  saleId: fields.id
    .optional()
    .describe("A rehearsal's payments are listed only by this, `orderId`, `cartId` or `paymentId`."),
  sort: fields.sort,
  ...fields.paging(fields.id),
};

const refundRequest = fields
  .object({
    amount: fields.money,
    reason: fields.oneOf(OPERATOR_REASONS).describe('A chargeback is recorded as paid back already.'),
    quantity: fields.wholeNumber(0, LIMITS.orderQuantity).default(0).describe('The units that leave the order.'),
    restock: fields.flag.default(false).describe('Whether those units sell again. Otherwise they are written off.'),
  })
  .refine(({ amount, quantity }) => amount > 0 || quantity > 0, {
    path: ['amount'],
    error: 'must be above 0, unless units leave the order',
  });

export function paymentRoutes({
  database,
  applyTransition,
}: {
  database: Database;
  applyTransition: ApplyTransition;
}): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/orders/:id/money',
      operationId: 'getMyOrderMoney',
      access: 'buyer',
      summary: "Read what has become of the money for one of the caller's orders",
      params: fields.byId,
      replies: { 200: orderMoneySchema },
      async handle({ params, buyer }) {
        const order = await findOwnOrder(database, params.id, buyer.id);
        return order instanceof Refusal ? order : database.use((session) => readOrderMoney(session, order));
      },
    }),
    route({
      method: 'GET',
      path: '/v1/admin/payments',
      operationId: 'listPayments',
      access: 'operator',
      needs: 'readMoney',
      summary: 'List the payments that were reported',
      query: fields.object({ status: fields.oneOf(PAYMENT_STATUSES).optional(), ...filters }),
      replies: { 200: listOf(paymentSchema) },
      handle: ({ query }) => database.use((session) => listPayments(session, query, query)),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/payments/:id/refund',
      operationId: 'refundPayment',
      access: 'operator',
      needs: 'serveOrders',
      summary: 'Make the refund of an unmatched payment due',
      params: fields.byId,
      replies: { 200: paymentSchema },
      refusals: ['wrong_status'],
      handle: ({ params, act }) => refundUnmatched(database, act, params.id),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/refunds',
      operationId: 'listRefunds',
      access: 'operator',
      needs: 'readMoney',
      summary: 'List the refunds that are due, or those in another status',
      query: fields.object({
        status: fields.oneOf([...REFUND_STATUSES, 'any']).default('due'),
        ...filters,
      }),
      replies: { 200: listOf(refundSchema) },
      handle: ({ query }) => database.use((session) => listRefunds(session, query, query)),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/refunds/:id/complete',
      operationId: 'completeRefund',
      access: 'operator',
      needs: 'recordPayments',
      summary: 'Record that the shop has paid a refund',
      params: fields.byId,
      replies: { 200: refundSchema },
      refusals: ['wrong_status'],
      handle: ({ params, act }) => completeRefund(database, act, params.id),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/refunds/:id/retry',
      operationId: 'retryRefund',
      access: 'operator',
      needs: 'serveOrders',
      summary: 'Send a refund that has failed to Stripe again',
      params: fields.byId,
      replies: { 200: refundSchema },
      refusals: ['wrong_status'],
      handle: ({ params, act }) => retryRefund(database, act, params.id),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/orders/:id/refunds',
      operationId: 'refundOrder',
      access: 'operator',
      needs: 'serveOrders',
      summary: 'Refund some or all of a paid order, and take back some or all of its units',
      params: fields.byId,
      body: refundRequest,
      keyed: 'required',
      replies: { 201: refundSchema },
      refusals: ['wrong_status', 'refund_too_large', 'key_reused'],
      handle: ({ params, body, key, act }) =>
        applyTransition({ act, transition: 'refund', orderId: params.id, refund: { ...body, key } }),
    }),
  ];
}
