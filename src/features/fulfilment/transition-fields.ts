// The bodies that the transitions of orders and of carts have in common.
import { LIMITS } from '../../domain/limits.ts';
import * as fields from '../../http/fields.ts';

export const paymentNotice = fields.object({
  paymentId: fields.text(LIMITS.keyLength),
  amount: fields.money,
  currency: fields.currency.optional(),
});

export const extension = fields.object({ payBy: fields.timeThat('In the future, by at most 30 days.') });

export const metadata = fields.metadata
  .optional()
  .describe("Goes into `shopMetadata`, also on a repeat. An object's keys are merged with those that are there.");
