import { z } from 'zod';
import { ORDER_STATUSES } from '../../domain/order.ts';
import { SALE_STATES } from '../../domain/sale.ts';
import { count, id, money, time } from '../../http/reply-fields.ts';
import { campaignDetails } from '../catalog/schemas.ts';

export const campaignSchema = campaignDetails
  .extend({
    limitBy: z.string().nullable(),
    saleCount: count,
    pausedCount: count.describe('Its sales that are paused, and have not ended.'),
    quantity: count.describe('The units of all its sales, up to the capacity.'),
    claimed: count.describe('Units in live orders.'),
    unpaid: count,
    remaining: count.describe('In the sales that have not ended, up to what the capacity leaves.'),
    state: z
      .enum(SALE_STATES)
      .describe('The first that any of its sales is in, of open, upcoming, paused, sold_out and ended.'),
    createdAt: time,
  })
  .meta({ id: 'Campaign' });

export const codeSchema = z
  .object({
    code: z.string(),
    uses: count,
    used: count.describe('By orders and carts that are live, or that were paid for.'),
    revoked: z.boolean(),
  })
  .meta({ id: 'AccessCode' });

const byCurrency = z.record(z.string(), money);

const figures = z.object({
  quantity: count,
  units: z
    .record(z.enum(ORDER_STATUSES), count)
    .describe('By the status of their orders. `refunded` has all that have left an order.'),
  revenue: byCurrency.describe('By currency, what was paid for the orders, adjustments included, less its refunds.'),
  refunds: byCurrency.describe('By currency, what is due for refund or has been refunded. None of it is in `revenue`.'),
  refundsDue: byCurrency.describe('The part of `refunds` that has not been paid back yet.'),
  openedAt: time.nullable().describe('The first start, early access included.'),
  lastOrderAt: time.nullable(),
  soldOutAt: time.nullable().describe('When no unit remained for the first time.'),
  secondsToSellOut: z.number().nullable().describe('From `openedAt` to `soldOutAt`.'),
});

export const reportSchema = z
  .object({
    sales: z.array(
      figures.extend({ saleId: id, sku: z.string(), itemName: z.string(), options: z.record(z.string(), z.string()) }),
    ),
    total: figures,
  })
  .meta({ id: 'CampaignReport' });
