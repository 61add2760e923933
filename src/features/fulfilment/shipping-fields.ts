import { z } from 'zod';
import { LIMITS } from '../../domain/limits.ts';
import * as fields from '../../http/fields.ts';

const ADDRESS = `must be text of up to ${LIMITS.addressLength} characters, or an object with up to ${LIMITS.addressParts} parts that are text`;

/** Spaces at its ends are dropped, and an empty field is the same as null, as forms and spreadsheets send it. */
function typed<Value>(schema: z.ZodType<Value>): z.ZodType<Value | null | undefined> {
  return z
    .preprocess((value) => (typeof value === 'string' ? value.trim() || null : value), schema.nullable())
    .optional();
}

const text = fields.text(LIMITS.nameLength);
const parts = z
  .record(fields.text(LIMITS.optionLength), fields.paragraphs(LIMITS.nameLength).nullable())
  .refine((given) => Object.keys(given).length <= LIMITS.addressParts, ADDRESS);

export const shipping = fields
  .object({
    name: typed(text),
    address: typed(z.union([fields.paragraphs(LIMITS.addressLength), parts], { error: ADDRESS })),
    phone: typed(text),
    email: typed(fields.text(LIMITS.keyLength)),
    carrier: typed(text),
    trackingNumber: typed(text),
    trackingUrl: typed(
      fields
        .text(LIMITS.urlLength)
        .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), 'must be an http or https URL'),
    ),
  })
  .optional()
  .describe("Merged into the order's `shipping`, which its buyer sees. Null removes a field.");
