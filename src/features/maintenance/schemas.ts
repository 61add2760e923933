import { z } from 'zod';
import { LOCK_KINDS } from '../../../db/outages.ts';
import { STOCK_LOG_KINDS, STOCK_LOG_STATUSES } from '../../domain/stock-log.ts';
import { count, id, time } from '../../http/reply-fields.ts';

const applier = z.enum(['consumer', 'sweeper']).nullable();

export const stockLogSchema = z
  .object({
    id,
    saleId: id,
    sku: z.string(),
    kind: z.enum(STOCK_LOG_KINDS),
    quantity: count,
    status: z.enum(STOCK_LOG_STATUSES),
    decidedBy: z.enum(['producer', 'check_back', 'sweeper']).nullable(),
    stockAppliedBy: applier,
    salesAppliedBy: applier,
    createdAt: time,
    deadline: time,
  })
  .meta({ id: 'StockLog' });

export const unreadableMessageSchema = z
  .object({ id, body: z.string(), createdAt: time })
  .meta({ id: 'UnreadableMessage' });

export const auditSchema = z
  .object({
    ok: z.boolean(),
    settled: z.boolean().describe('Nothing is in flight.'),
    problems: z.array(z.object({ kind: z.string(), subject: z.string(), detail: z.string() })),
  })
  .meta({ id: 'Audit' });

export const pulseSchema = z
  .object({
    seconds: z.array(z.object({ at: time, orders: count, refusals: count })).describe('Oldest first.'),
    incomplete: z
      .array(time)
      .describe('Those seconds whose true counts may be higher, as when an instance has not reported on them.'),
    refusals: z.record(z.string(), count).describe('Over those seconds, by code.'),
    checkBacks: z
      .object({ commit: count, rollback: count, unknown: count })
      .describe('Over those seconds, for all sales.'),
    stockLogs: z.record(z.enum(STOCK_LOG_STATUSES), count).describe('Up to ten seconds old.'),
  })
  .meta({ id: 'Pulse' });

const health = z.enum(['up', 'down']);

export const statusSchema = z
  .object({
    servers: z.object({ mysql: health, redis: health, broker: health }),
    problems: z
      .array(z.object({ server: z.enum(['mysql', 'redis', 'broker']), detail: z.string() }))
      .describe('Why each server that is down does not answer, or takes no writes.'),
    locked: z
      .array(z.object({ kind: z.enum(LOCK_KINDS), id: z.string().describe("An item's is its SKU."), since: time }))
      .describe('The first 100 rows that another MySQL transaction keeps locked. Work that needs one gets 503.'),
    queueDepth: count.describe('Order requests that this instance has yet to answer.'),
    consumers: z
      .array(z.object({ name: z.string(), behind: count, lagMs: count }))
      .describe('Empty while MySQL is down.'),
    webhooksPausedAt: time.nullable().describe('When the receiver paused them with a 410.'),
    brokerEventsLagMs: count
      .nullable()
      .describe('The age of the oldest event that is not on the broker. Null without BROKER_EVENTS.'),
  })
  .meta({ id: 'Status' });

export const healthSchema = z.object({ status: z.literal('ok') });
