import { z } from 'zod';
import { SALE_STATES } from '../../domain/sale.ts';
import { count, id, money, time } from '../../http/reply-fields.ts';

const itemDetails = z.object({
  sku: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  imageUrl: z.string().nullable(),
  listPrice: money.nullable(),
});

export const itemSchema = itemDetails
  .extend({
    supplied: count.describe('All units ever supplied, less those taken away.'),
    stock: count.describe('Units not in live orders. It lags behind the orders.'),
    sold: count.describe('Units in live orders. It lags behind the orders.'),
    createdAt: time,
  })
  .meta({ id: 'Item' });

const saleBasics = z.object({
  id,
  price: money,
  listPrice: money.nullable().describe("The usual price, in the sale's currency."),
  currency: z.string(),
  quantity: count,
  remaining: count.describe(
    "At most what its campaign's capacity leaves, less what is reserved for entries, and 0 once the sale has ended.",
  ),
  unpaid: count.describe('Units in unpaid orders, which may yet come back.'),
  state: z.enum(SALE_STATES),
  startsAt: time,
  endsAt: time.nullable(),
  limitPerBuyer: count,
  maxAbandonedOrders: count.nullable(),
  payWithinSeconds: count,
  campaign: z.string().nullable(),
  gate: z.object({ captcha: z.boolean(), passesPerUnit: count, passSeconds: count }).nullable(),
  shippingRate: money,
  shippingCountries: z.array(z.string()).nullable(),
  waitlist: z.object({ payWithinSeconds: count }).nullable(),
  draw: z.object({ closesAt: time, payWithinSeconds: count }).nullable(),
  waitingEntries: count.describe('Its entries that have neither won nor ended.'),
  isDrawPending: z.boolean().describe('Its draw is open or is being made, so an order gets `draw_only`.'),
  requireCode: z.boolean(),
  options: z.record(z.string(), z.string()),
});

const requiredClaims = z.record(z.string(), z.unknown()).nullable();
const earlyStart = z.object({ startsAt: time, requireCode: z.boolean() });

export const publicSaleSchema = saleBasics
  .extend({
    item: itemDetails,
    returnable: count.describe(
      "How many more would remain if no unpaid order were paid. With a capacity, its campaign's count too.",
    ),
    earlyAccess: z.array(
      earlyStart.extend({ requiresClaims: z.boolean().describe('Which claims is not made public.') }),
    ),
    campaignTitle: z.string().nullable(),
    campaignImageUrl: z.string().nullable(),
    capacity: z
      .object({ total: count, remaining: count })
      .nullable()
      .describe('What all the sales of its campaign share.'),
  })
  .meta({ id: 'PublicSale' });

export const campaignDetails = z.object({
  name: z.string(),
  title: z.string().nullable(),
  description: z.string().nullable(),
  imageUrl: z.string().nullable(),
  capacity: count.nullable().describe('The most units in the live orders of all its sales together.'),
});

export const publicCampaignSchema = campaignDetails
  .extend({ sales: z.array(publicSaleSchema).describe('Those that are listed, oldest first.') })
  .meta({ id: 'PublicCampaign' });

export const saleSchema = saleBasics
  .extend({
    sku: z.string(),
    itemName: z.string(),
    claimed: count.describe('Units in live orders.'),
    paused: z.boolean(),
    listed: z.boolean(),
    rehearsal: z.boolean(),
    requireClaims: requiredClaims,
    earlyAccess: z.array(earlyStart.extend({ requireClaims: requiredClaims })),
    version: count,
    createdAt: time,
  })
  .meta({ id: 'Sale' });

export const nowSchema = z.object({ now: time });
