import { z } from 'zod';
import { PAYMENT_STATUSES, REFUND_REASONS, REFUND_STATUSES } from '../../domain/payment.ts';
import { id, money, time } from '../../http/reply-fields.ts';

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
  .extend({ status: z.enum(PAYMENT_STATUSES), createdAt: time })
  .meta({ id: 'Payment' });

export const refundSchema = notice
  .extend({
    reason: z.enum(REFUND_REASONS),
    status: z.enum(REFUND_STATUSES),
    dueAt: time,
    refundedAt: time.nullable(),
  })
  .meta({ id: 'Refund' });
