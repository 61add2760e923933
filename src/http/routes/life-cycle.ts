import { listRefunds, markRefunded, REFUND_STATUSES } from '../../../db/payments.ts';
import { LIMITS } from '../../common/limits.ts';
import { Refusal } from '../../common/refusal.ts';
import * as fields from '../fields.ts';
import { route } from '../parts.ts';
import * as replies from '../replies.ts';

const onOrder = { method: 'POST', params: fields.byId, replies: { 200: replies.order } } as const;
const withMetadata = fields
  .object({ metadata: fields.metadata.optional() })
  .describe('If the order has metadata, both must be objects, and they are merged within the same limit.');

export const lifeCycleRoutes = [
  route({
    ...onOrder,
    path: '/v1/admin/orders/:id/pay',
    operationId: 'payOrder',
    access: 'operator',
    summary: 'Record a payment. One that cannot be used is recorded as owed back',
    body: fields.object({
      paymentId: fields.text(LIMITS.keyLength),
      amount: fields.money,
      currency: fields.currency.optional(),
    }),
    refusals: ['wrong_amount', 'refund_due'],
    handle: ({ takeStep }, { params, body }) => takeStep({ step: 'pay', orderId: params.id, payment: body }),
  }),
  route({
    ...onOrder,
    path: '/v1/admin/orders/:id/extend',
    operationId: 'extendOrder',
    access: 'operator',
    summary: 'Give an unpaid order longer. The time to pay is never shortened',
    body: fields.object({ payBy: fields.timeThat('In the future, by at most 30 days.') }),
    refusals: ['wrong_status'],
    handle: ({ takeStep }, { params, body }) => takeStep({ step: 'extend', orderId: params.id, ...body }),
  }),
  route({
    ...onOrder,
    path: '/v1/admin/orders/:id/ship',
    operationId: 'shipOrder',
    access: 'operator',
    summary: 'Mark a paid order as shipped',
    body: withMetadata,
    refusals: ['wrong_status'],
    handle: ({ takeStep }, { params, body }) => takeStep({ step: 'ship', orderId: params.id, ...body }),
  }),
  route({
    ...onOrder,
    path: '/v1/admin/orders/:id/cancel',
    operationId: 'cancelOrder',
    access: 'operator',
    summary: 'Cancel an unpaid order, or a paid one, whose money is then owed back',
    body: withMetadata,
    refusals: ['wrong_status'],
    handle: ({ takeStep }, { params, body }) => takeStep({ step: 'cancelAsOperator', orderId: params.id, ...body }),
  }),
  route({
    ...onOrder,
    path: '/v1/orders/:id/cancel',
    operationId: 'cancelMyOrder',
    access: 'buyer',
    summary: "Cancel one of the caller's unpaid orders",
    refusals: ['wrong_status'],
    handle: ({ takeStep }, { params, buyer }) =>
      takeStep({ step: 'cancelAsBuyer', orderId: params.id, buyerId: buyer.id }),
  }),
  route({
    ...onOrder,
    path: '/v1/orders/:id/receive',
    operationId: 'receiveMyOrder',
    access: 'buyer',
    summary: 'Confirm that a shipped order has arrived',
    refusals: ['wrong_status'],
    handle: ({ takeStep }, { params, buyer }) => takeStep({ step: 'receive', orderId: params.id, buyerId: buyer.id }),
  }),
  route({
    method: 'GET',
    path: '/v1/admin/refunds',
    operationId: 'listRefunds',
    access: 'operator',
    summary: 'List the payments that are owed back, or those that were refunded',
    query: fields.object({
      status: fields.oneOf(REFUND_STATUSES).default('due'),
      orderId: fields.id.optional(),
      ...fields.paging(fields.id),
    }),
    replies: { 200: replies.listOf(replies.refund) },
    handle: ({ database }, { query }) => database.use((session) => listRefunds(session, query, query)),
  }),
  route({
    method: 'POST',
    path: '/v1/admin/refunds/:id/complete',
    operationId: 'completeRefund',
    access: 'operator',
    summary: 'Record that the shop has paid a refund',
    params: fields.byId,
    replies: { 200: replies.refund },
    handle: async ({ database }, { params }) =>
      (await database.use((session) => markRefunded(session, params.id))) ?? Refusal.missing('refund'),
  }),
];
