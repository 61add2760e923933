import { z } from 'zod';
import { ENTRY_STATUSES, REJECTION_REASONS } from '../../domain/entry.ts';
import { count, id, money, time, timeText } from '../../http/reply-fields.ts';

export const entryDetailsSchema = z.object({
  id,
  saleId: id,
  buyerId: z.string(),
  quantity: count,
  unitPrice: money.describe('In minor units. It pays the lower of this and the price when it wins.'),
  currency: z.string(),
  metadata: z.unknown(),
  status: z.enum(ENTRY_STATUSES),
  reason: z.enum(REJECTION_REASONS).nullable().describe('Why it was rejected.'),
  orderId: id.nullable().describe('The order that it won.'),
  createdAt: timeText,
  endedAt: timeText.nullable().describe('When it stopped waiting.'),
});

export const entrySchema = entryDetailsSchema
  .extend({
    position: count
      .nullable()
      .describe('Among the entries that wait now, from 1. Null before a draw, and once it has ended.'),
    drawPosition: count.nullable().describe("In its draw's published list. It never changes."),
  })
  .meta({ id: 'Entry' });

export const drawSchema = z
  .object({
    commitment: z.string().describe("The SHA-256 of the seed's bytes, in hex."),
    closesAt: time,
    entries: count.describe('Those that take part.'),
    seed: z.string().nullable().describe('In hex. Null until the draw has closed and its list is complete.'),
  })
  .meta({ id: 'Draw' });

export const drawnEntrySchema = z.object({ id, position: count }).meta({ id: 'DrawnEntry' });

export const entryStatsSchema = z
  .object({
    entries: z.record(z.enum(ENTRY_STATUSES), count).describe('By their status now.'),
    winners: z
      .object({ unpaid: count, paid: count, ended: count })
      .describe('By their orders. `paid` includes those that are shipped; `ended` are cancelled or expired.'),
    stepSeconds: count,
    made: z
      .array(z.object({ at: time, entries: count }))
      .describe('In each step of time. A step with none is left out.'),
  })
  .meta({ id: 'EntryStats' });
