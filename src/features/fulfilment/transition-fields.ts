// The bodies that the transitions of orders and of carts have in common.
import { z } from 'zod';
import { LIMITS } from '../../domain/limits.ts';
import type { Action } from '../../domain/transitions.ts';
import * as fields from '../../http/fields.ts';
import { shipping } from './shipping-fields.ts';

export const metadata = fields.metadata
  .optional()
  .describe("Goes into `shopMetadata`, also on a repeat. An object's keys are merged with those that are there.");

const ADJUSTMENTS = `must be a list of up to ${LIMITS.adjustments} {label, amount}`;
const SIGNED_MONEY = 'must be a whole number of minor units, such as 495 for 4.95, or below 0 for a discount';

const adjustments = z
  .array(
    fields.object({
      label: fields.text(LIMITS.nameLength),
      amount: fields.wholeNumber(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER, SIGNED_MONEY),
    }),
    { error: ADJUSTMENTS },
  )
  .max(LIMITS.adjustments, ADJUSTMENTS)
  .describe('Such as shipping, tax or a discount. `amount` must be the total plus these.');

export const paymentNotice = fields.object({
  paymentId: fields.text(LIMITS.keyLength),
  amount: fields.money,
  currency: fields.currency.optional(),
  adjustments: adjustments.optional(),
  shipping,
  metadata: fields.metadata.optional().describe('Goes into `shopMetadata`, if the payment is accepted.'),
});

export function toPayAction({ shipping, metadata, ...payment }: z.output<typeof paymentNotice>): Action {
  return { transition: 'pay', payment, shipping, metadata };
}

export const extension = fields.object({ payBy: fields.timeThat('In the future, by at most 30 days.') });
