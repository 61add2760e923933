import { z } from 'zod';
import { PAYMENT_STATUSES } from '../../domain/payment.ts';
import { REFUND_REASONS, REFUND_STATUSES } from '../../domain/refund.ts';
import { count, id, money, time } from '../../http/reply-fields.ts';
import { adjustmentsSchema } from '../ordering/schemas.ts';

const notice = z.object({
  id,
  orderId: id.describe("For a cart's payment that was not accepted, the cart's first order."),
  cartId: id
    .optional()
    .describe('Only if it was reported for a cart. An accepted one is listed as a share for each order.'),
  paymentId: z.string(),
  amount: money,
  currency: z.string().nullable().describe('Null if the notice gave none, and its order does not exist.'),
});

export const paymentSchema = notice
  .extend({
    adjustments: adjustmentsSchema,
    provider: z.literal('stripe').nullable().describe('Null if the shop reported it.'),
    amountRefunded: money,
    status: z.enum(PAYMENT_STATUSES).describe('One that is only partly refunded stays `accepted`.'),
    createdAt: time,
  })
  .meta({ id: 'Payment' });

export const refundSchema = notice
  .extend({
    paymentId: z.string().nullable().describe('Null where units leave an order for which nothing was paid.'),
    reason: z.enum(REFUND_REASONS),
    status: z.enum(REFUND_STATUSES).describe('Pay back only those that are `due`.'),
    quantity: count.describe('The units that left the order with it.'),
    restock: z.boolean(),
    dueAt: time,
    refundedAt: time.nullable(),
    failure: z.string().nullable().describe('What Stripe last said against it.'),
  })
  .meta({ id: 'Refund' });

export const orderMoneySchema = z
  .object({
    paymentPending: z.boolean().describe('The buyer has paid at Stripe in a way that has yet to settle.'),
    refunds: z
      .array(refundSchema.pick({ id: true, amount: true, currency: true, reason: true, dueAt: true, refundedAt: true }))
      .describe('Also those of payments that could not be used. One with no `refundedAt` is still owed.'),
  })
  .meta({ id: 'OrderMoney' });
