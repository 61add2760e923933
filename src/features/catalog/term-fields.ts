import { z } from 'zod';
import { LIMITS } from '../../domain/limits.ts';
import { trimName } from '../../domain/trim-name.ts';
import * as fields from '../../http/fields.ts';

const OPTIONS = `must be an object such as {"Size": "42"}, with up to ${LIMITS.options} names, each with text of 1 to ${LIMITS.optionLength} characters`;

const earlyStart = fields
  .object({
    startsAt: fields.timeThat("Before the sale's own start."),
    requireClaims: fields.claims.nullable().default(null),
    requireCode: fields.flag.default(false),
  })
  .refine(
    ({ requireClaims, requireCode }) => requireCode || Object.keys(requireClaims ?? {}).length > 0,
    'needs requireClaims or requireCode, or it would open the sale to everyone',
  );

const earlyAccess = z
  .array(earlyStart, { error: 'must be a list of {startsAt, requireClaims, requireCode}' })
  .max(LIMITS.earlyAccessWindows, `must have at most ${LIMITS.earlyAccessWindows} entries`)
  .describe('Earlier starts, each for the buyers who meet all of its requirements.')
  .nullable()
  .transform((list) => list ?? []);

/** A size is often written as a number. */
const optionText = z
  .union([z.string(), z.number()], { error: OPTIONS })
  .transform((value) => trimName(String(value)))
  .pipe(fields.text(LIMITS.optionLength));

const options = z
  .preprocess(fields.withoutProtoKey, z.record(fields.text(LIMITS.optionLength), optionText, { error: OPTIONS }))
  .refine((given) => Object.keys(given).length <= LIMITS.options, OPTIONS)
  .describe('What sets the sale apart in its campaign, such as {"Colour": "Black", "Size": "42"}.')
  .nullable()
  .transform((given) => given ?? {});

const COUNTRY = 'must be a two-letter ISO 3166 code, such as US, GB or DE';
const regions = new Intl.DisplayNames('en', { type: 'region', fallback: 'none' });

/** Intl also knows other spellings, such as UK, which Stripe refuses. */
function isCountry(code: string): boolean {
  return /^[A-Z]{2}$/.test(code) && regions.of(code) !== undefined && new Intl.Locale(`und-${code}`).region === code;
}

const shippingCountries = z
  .array(z.string({ error: COUNTRY }).trim().toUpperCase().refine(isCountry, COUNTRY), {
    error: 'must be a list of country codes',
  })
  .transform((codes) => (codes.length > 0 ? [...new Set(codes)] : null))
  .describe('With these, the Stripe checkout asks for a shipping address in one of them.')
  .nullable();

const payWithinSeconds = fields.wholeNumber(1, LIMITS.payWithinSeconds);

/** What an operator can change on a sale. */
export const terms = {
  price: fields.money.describe('In minor units. The total of the largest order must be below 2^53.'),
  listPrice: fields.money.describe("The usual price, in minor units of the sale's currency.").nullable(),
  currency: fields.currency,
  startsAt: fields.time,
  endsAt: fields.timeThat('After the start.').nullable(),
  limitPerBuyer: fields.wholeNumber(1, LIMITS.stock),
  maxAbandonedOrders: fields
    .wholeNumber(1, LIMITS.abandonedOrders)
    .describe('Orders that a buyer may let expire, or cancel unpaid, in 24 hours. Null for no cap.')
    .nullable(),
  payWithinSeconds,
  listed: fields.flag,
  paused: fields.flag,
  campaign: fields.campaign.nullable(),
  requireClaims: fields.claims.nullable(),
  requireCode: fields.flag.describe("Every order needs one of the campaign's access codes."),
  earlyAccess,
  options,
  gate: fields
    .object({
      captcha: fields.flag.default(false),
      passesPerUnit: fields.wholeNumber(1, LIMITS.passesPerUnit).default(10),
      passSeconds: fields.wholeNumber(1, LIMITS.passSeconds).default(600),
    })
    .nullable(),
  shippingRate: fields.money.describe(
    'In minor units. The Stripe checkout adds it once, and a cart has the highest of its sales.',
  ),
  shippingCountries,
  waitlist: fields
    .object({ payWithinSeconds: payWithinSeconds.default(3600) })
    .describe('Units that come back go to its entries, in order of arrival.')
    .nullable(),
  draw: fields
    .object({
      closesAt: fields.timeThat(
        'In the future, after the start and before the end. With entries it can only move later.',
      ),
      payWithinSeconds: payWithinSeconds.default(86_400),
    })
    .describe('The units go to entries in a random order that anyone can check. After `closesAt` it is a waiting list.')
    .nullable(),
};

export const newSale = fields.object({
  sku: fields.sku,
  quantity: fields.wholeNumber(1, LIMITS.stock),
  ...terms,
  listPrice: terms.listPrice.default(null),
  maxAbandonedOrders: terms.maxAbandonedOrders.default(3),
  startsAt: fields.timeThat('Now, if left out.').optional(),
  endsAt: terms.endsAt.default(null),
  limitPerBuyer: terms.limitPerBuyer.default(1),
  payWithinSeconds: terms.payWithinSeconds.default(900),
  listed: terms.listed.default(true),
  paused: terms.paused.default(false),
  rehearsal: fields.flag.default(false),
  campaign: terms.campaign.default(null),
  requireClaims: terms.requireClaims.default(null),
  requireCode: terms.requireCode.default(false),
  earlyAccess: earlyAccess.default([]),
  options: options.default({}),
  gate: terms.gate.default(null),
  shippingRate: terms.shippingRate.default(0),
  shippingCountries: shippingCountries.default(null),
  waitlist: terms.waitlist.default(null),
  draw: terms.draw.default(null),
});
