import { z } from 'zod';
import { EVENT_TYPES } from '../../domain/event.ts';
import { count, id, time, timeText } from '../../http/reply-fields.ts';
import { entryDetailsSchema } from '../entries/schemas.ts';
import { orderSchema, shopMetadataSchema } from '../ordering/schemas.ts';
import { paymentSchema, refundSchema } from '../payments/schemas.ts';

const ofPayment = {
  refund: refundSchema.optional().describe('Only in `payment.refund_due`.'),
  changedRefund: refundSchema.optional().describe('In the other events of a refund. Do not pay it back.'),
  payment: paymentSchema.optional(),
};

const eventData = z.union([
  orderSchema.extend({ shopMetadata: shopMetadataSchema.optional(), ...ofPayment }),
  entryDetailsSchema.extend({ payBy: timeText.optional().describe('For a winner, the deadline of its order.') }),
  z.object({ id, ...ofPayment }).describe('For a payment that names an order which does not exist.'),
]);

export const eventSchema = z
  .object({ id, type: z.enum(EVENT_TYPES), timestamp: time, data: eventData })
  .meta({ id: 'Event' });

export const failingWebhookSchema = z
  .object({
    eventId: id,
    type: z.enum(EVENT_TYPES),
    failures: count,
    lastError: z.string(),
    nextAttemptAt: time.nullable().describe('Null once it is given up.'),
  })
  .meta({ id: 'FailingWebhook' });
