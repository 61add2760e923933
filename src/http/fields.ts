// The kinds of value that requests carry, each with a message that says how to correct it.

import { z } from 'zod';
import { normaliseCode } from '../domain/access-code.ts';
import { UUID_PATTERN } from '../domain/ids.ts';
import { LIMITS } from '../domain/limits.ts';
import { trimName } from '../domain/trim-name.ts';

const CONTROL = /\p{Cc}/u;
const CONTROL_BUT_WHITE_SPACE = /(?![\t\n\r])\p{Cc}/u;
/** The same for the OpenAPI document, whose readers may not know `\p`. */
const NO_CONTROL = String.raw`[^\x00-\x1f\x7f-\x9f]*`;
const NO_CONTROL_BUT_WHITE_SPACE = String.raw`[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*`;

/** A lone surrogate would be stored as U+FFFD, and so blur with other text. */
export function isStorable(value: string, maxLength: number, forbidden = CONTROL): boolean {
  const fits = value.length <= maxLength || Array.from(value).length <= maxLength;
  return fits && value.isWellFormed() && !forbidden.test(value);
}

export function text(maxLength: number): z.ZodString {
  const error = `must be text of 1 to ${maxLength} characters, with no control characters`;
  return z
    .string({ error })
    .refine((value) => value !== '' && isStorable(value, maxLength), { error })
    .meta({ minLength: 1, maxLength, pattern: `^${NO_CONTROL}$` });
}

export function paragraphs(maxLength: number): z.ZodString {
  const error = `must be text of up to ${maxLength} characters, with no control characters but tabs and line breaks`;
  return z
    .string({ error })
    .refine((value) => isStorable(value, maxLength, CONTROL_BUT_WHITE_SPACE), { error })
    .meta({ maxLength, pattern: `^${NO_CONTROL_BUT_WHITE_SPACE}$` });
}

export function wholeNumber(
  min: number,
  max: number,
  error = `must be a whole number from ${min} to ${max}`,
): z.ZodInt {
  return z.int({ error, abort: true }).min(min, { error }).max(max, { error });
}

export const flag = z.boolean({ error: 'must be true or false' });

export const money = wholeNumber(
  0,
  Number.MAX_SAFE_INTEGER,
  `must be a whole number of minor units, such as 1999 for 19.99, from 0 to ${Number.MAX_SAFE_INTEGER}`,
).describe('In minor units, such as 1999 for 19.99.');

export const currency = z
  .string({ error: 'must be a three-letter ISO 4217 code, such as USD' })
  .trim()
  .regex(/^[A-Za-z]{3}$/)
  .toUpperCase()
  .meta({ description: 'An ISO 4217 code, in either case.', pattern: String.raw`^\s*[A-Za-z]{3}\s*$` });

export const id = z
  .string({ error: 'must be an id, which is a UUID' })
  .toLowerCase()
  .regex(UUID_PATTERN)
  .meta({ format: 'uuid', pattern: UUID_PATTERN.source.replaceAll('a-f', 'a-fA-F') });

export const sku = text(LIMITS.skuLength)
  .refine((value) => value !== '.' && value !== '..', {
    error: 'cannot be "." or "..", which a URL cannot name',
  })
  .meta({ not: { enum: ['.', '..'] } });

export const newSku = sku
  .refine((value) => value === trimName(value) || !['', '.', '..'].includes(trimName(value)), {
    error: 'must hold more than spaces and dots',
  })
  .describe('Spaces at its ends are removed.');

export const buyerId = text(LIMITS.buyerIdLength);

export const campaign = text(LIMITS.campaignLength);

/** It appears in paths and is trimmed, just as a SKU is. */
export const newCampaign = newSku;

/** As a buyer types it. Nothing but spaces is the same as no code. */
export const typedCode = z
  .string({ error: 'must be the text of an access code' })
  .max(4 * LIMITS.codeLength, 'is too long to be an access code')
  .describe('An access code. Letter case, spaces and hyphens do not matter.')
  .nullish()
  .transform((typed) => (typed && normaliseCode(typed)) || undefined);

export const webAddress = text(LIMITS.urlLength)
  .refine(
    (value) => /^\/[^/\\]/.test(value) || (/^https?:\/\//i.test(value) && URL.canParse(value)),
    "must be an http or https URL, or a path on the storefront's host that begins with /",
  )
  .meta({
    description: "A well-formed http or https URL, or a path on the storefront's host.",
    pattern: String.raw`^(?:/[^/\\\x00-\x1f\x7f-\x9f]|[Hh][Tt][Tt][Pp][Ss]?://)${NO_CONTROL}$`,
  });

const TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:(Z|UTC)|([+-]\d\d):?(\d\d)?)?$/i;
const TIME_EXAMPLE = 'such as 2027-11-26T09:00:00Z or 2027-11-26T10:00:00+01:00';
const TIME_RULES =
  'In the years 1970 to 9999, with an offset. Also read: a space for T, no seconds, UTC for Z, +0100 and +01.';
const exactTime = z.iso.datetime({ offset: true });

export const time = z
  .string({ error: `must be an ISO 8601 time, ${TIME_EXAMPLE}` })
  .meta({ format: 'date-time', description: TIME_RULES })
  .transform((value, context) => {
    const [, day, minute, second = ':00', utc, hours, minutes = '00'] = TIME.exec(value.trim()) ?? [];
    const exact = `${day}T${minute}${second.replace(',', '.')}${utc ? 'Z' : `${hours}:${minutes}`}`;
    const date = new Date(exact);
    let message: string | undefined;
    if (!day) message = `must be an ISO 8601 time, ${TIME_EXAMPLE}`;
    else if (!utc && !hours) message = `has no offset from UTC, so it is ambiguous; write it ${TIME_EXAMPLE}`;
    else if (!exactTime.safeParse(exact).success) message = 'is a date or time that does not exist';
    else if (date.getTime() < 0 || date.getUTCFullYear() > 9999) message = 'must be in the years 1970 to 9999';
    if (message) context.addIssue(message);
    return date;
  });

/** A time with a further rule, which its route keeps. */
export function timeThat(rule: string): typeof time {
  return time.describe(`${rule} ${TIME_RULES}`);
}

function faultInJson(value: unknown, depth: number): string | undefined {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return 'holds a number too large to keep exactly; send it as a string';
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= LIMITS.nesting) return `is nested more than ${LIMITS.nesting} deep`;
  for (const child of Object.values(value)) {
    const fault = faultInJson(child, depth + 1);
    if (fault) return fault;
  }
  return undefined;
}

function keepableJson(value: unknown, context: z.RefinementCtx): void {
  const fault = faultInJson(value, 0);
  if (fault) context.addIssue(fault);
  else if (Buffer.byteLength(JSON.stringify(value)) > LIMITS.metadataBytes) {
    context.addIssue(`must be at most ${LIMITS.metadataBytes} bytes of JSON`);
  }
}

export const metadata = z
  .unknown()
  .superRefine(keepableJson)
  .meta({
    description: `The shop's own JSON, up to ${LIMITS.metadataBytes} bytes and ${LIMITS.nesting} levels, with numbers below 2^53 in size.`,
  });

const CLAIMS = 'must be an object whose values are text, numbers, true, false, {"anyOf": […]} or {"allOf": […]}';
const BARE_LIST = 'is a list, which is ambiguous: write {"anyOf": […]} to require one of its values, or {"allOf": […]}';
const claimValue = z.union([z.string(), z.number(), z.boolean()]);
const claimValues = z.array(claimValue).min(1, 'must hold at least one value');
const claimRequirement = z.union(
  [claimValue, z.strictObject({ anyOf: claimValues }), z.strictObject({ allOf: claimValues })],
  { error: ({ input }) => (Array.isArray(input) ? BARE_LIST : CLAIMS) },
);

/** The parser would drop this key in silence. Of required claims, that would open the sale to all. */
export function withoutProtoKey(value: unknown, context: z.RefinementCtx): unknown {
  if (Object.hasOwn(Object(value), '__proto__')) context.addIssue('cannot have an entry named __proto__');
  return value;
}

export const claims = z
  .preprocess(withoutProtoKey, z.record(z.string(), claimRequirement, { error: CLAIMS }))
  .superRefine(keepableJson)
  .describe(
    `What a buyer's token must hold, in up to ${LIMITS.metadataBytes} bytes, with numbers below 2^53 in size. A name may be a dotted path.`,
  );

export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: ({ code }) => (code === 'invalid_type' ? 'must be a JSON object' : undefined),
  });
}

export function oneOf<const Value extends string>(values: readonly Value[]): z.ZodEnum<{ [Key in Value]: Key }> {
  return z.enum(values, { error: `must be one of ${values.join(', ')}` });
}

export const sort = oneOf(['oldest', 'newest']).default('oldest').describe('Which come first.');

const DEFAULT_PAGE_SIZE = 100;
const PAGE_SIZE = `must be a whole number from 1 to ${LIMITS.pageSize}`;

/** The query of a list whose `next` is of the kind `cursor`. */
export function paging<Cursor extends z.ZodType<string>>(
  cursor: Cursor,
): { limit: z.ZodType<number>; after: z.ZodOptional<Cursor> } {
  return {
    limit: z
      .preprocess(
        (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
        wholeNumber(1, LIMITS.pageSize, PAGE_SIZE),
      )
      .default(DEFAULT_PAGE_SIZE)
      .describe(`${DEFAULT_PAGE_SIZE}, if left out.`),
    after: cursor.optional().describe("The last page's `next`."),
  };
}

/**
 * A patch. A whole resource may be saved back as it was read, which its `createdAt` shows: then the
 * `figures`, which may have moved meanwhile, are left out. Sent by themselves they are refused, never ignored.
 */
export function patchOf<Shape extends z.ZodRawShape>(
  shape: Shape,
  figures: string[],
): z.ZodType<Partial<z.output<z.ZodObject<Shape>>>> {
  const patch = object(shape)
    .partial()
    .meta({
      description: 'The fields to change, or the whole as it was read: with `createdAt`, its figures are ignored.',
      patternProperties: { [`^(?:${['createdAt', ...figures].join('|')})$`]: {} },
      dependentRequired: Object.fromEntries(figures.map((figure) => [figure, ['createdAt']])),
    });
  return z.preprocess((body, context) => {
    if (typeof body !== 'object' || body === null || Array.isArray(body)) return body;
    const entries = Object.entries(body);
    if (!('createdAt' in body)) {
      for (const [name] of entries.filter(([field]) => figures.includes(field))) {
        context.addIssue({ code: 'custom', path: [name], message: 'cannot be set; stock changes by a restock' });
      }
    }
    return Object.fromEntries(entries.filter(([field]) => field !== 'createdAt' && !figures.includes(field)));
  }, patch) as z.ZodType<Partial<z.output<z.ZodObject<Shape>>>>;
}

export const byId = z.object({ id });

export const byCampaign = z.object({ name: campaign });

export const restock = object({
  quantity: wholeNumber(-LIMITS.stock, LIMITS.stock)
    .refine((quantity) => quantity !== 0, 'must not be 0')
    .meta({ description: 'Units to add, or below 0 to take away.', not: { const: 0 } }),
});
