import { Database } from '../../../db/database.ts';
import { listPayments, listRefunds, markRefunded } from '../../../db/payments.ts';
import { LIMITS } from '../../domain/limits.ts';
import { PAYMENT_STATUSES, REFUND_STATUSES } from '../../domain/payment.ts';
import { Refusal } from '../../domain/refusal.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { refundUnmatched } from './refund-unmatched.ts';
import { paymentSchema, refundSchema } from './schemas.ts';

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

export function paymentRoutes({ database }: { database: Database }): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/admin/payments',
      operationId: 'listPayments',
      access: 'operator',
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
      summary: 'Make the refund of an unmatched payment due',
      params: fields.byId,
      replies: { 200: paymentSchema },
      refusals: ['wrong_status'],
      handle: ({ params }) => refundUnmatched(database, params.id),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/refunds',
      operationId: 'listRefunds',
      access: 'operator',
      summary: 'List the payments that are due for refund, or those that were refunded',
      query: fields.object({
        status: fields.oneOf(REFUND_STATUSES).default('due'),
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
      summary: 'Record that the shop has paid a refund',
      params: fields.byId,
      replies: { 200: refundSchema },
      handle: async ({ params }) =>
        (await database.use((session) => markRefunded(session, params.id))) ?? Refusal.missing('refund'),
    }),
  ];
}
