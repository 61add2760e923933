import { z } from 'zod';
import { readActionsOn } from '../../../db/actions.ts';
import { findBuyerRecords } from '../../../db/buyer-records.ts';
import { readEntries } from '../../../db/entries.ts';
import { readOrders } from '../../../db/orders.ts';
import { readPaymentsOfOrders } from '../../../db/payments.ts';
import { readPersonalEvents } from '../../../db/personal-events.ts';
import { readRefundsOfOrders } from '../../../db/refunds.ts';
import type { Session } from '../../../db/session.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import { toEntryDetails } from '../../domain/entry.ts';
import { LIMITS } from '../../domain/limits.ts';
import { toOperatorOrder } from '../../domain/order.ts';
import { toPayment } from '../../domain/payment.ts';
import * as fields from '../../http/fields.ts';
import { count, id, time } from '../../http/reply-fields.ts';
import { type AnyRoute, route, type Sendable } from '../../http/route.ts';
import { entryDetailsSchema } from '../entries/schemas.ts';
import { operatorOrderSchema } from '../ordering/schemas.ts';
import { paymentSchema, refundSchema } from '../payments/schemas.ts';
import { eraseBuyer } from './erase-buyer.ts';
import { actionSchema } from './schemas.ts';

const EXPORT_MS = 30_000;

const exportSchema = z
  .object({
    buyerId: z.string(),
    orders: z.array(operatorOrderSchema).describe('Those of a cart have its `cartId`.'),
    entries: z.array(entryDetailsSchema),
    payments: z.array(paymentSchema),
    refunds: z.array(refundSchema),
    events: z
      .array(z.object({ orderId: id, type: z.string(), at: time, shipping: z.unknown(), shopMetadata: z.unknown() }))
      .describe("The copies that events hold of an order's details, as they then were."),
    actions: z.array(actionSchema),
  })
  .meta({ id: 'BuyerExport' });

// The id travels in the body, as URLs end up in the logs of proxies.
const onBuyer = {
  method: 'POST',
  access: 'operator',
  body: fields.object({ buyerId: fields.text(LIMITS.buyerIdLength) }),
} as const;

async function readAll(session: Session, buyerId: string): Promise<Sendable<z.output<typeof exportSchema>>> {
  const { orderIds, entryIds } = await findBuyerRecords(session, buyerId);
  const [orders, entries, payments, refunds, events, actions] = await Promise.all([
    readOrders(session, orderIds),
    readEntries(session, entryIds),
    readPaymentsOfOrders(session, orderIds),
    readRefundsOfOrders(session, orderIds),
    readPersonalEvents(session, orderIds),
    readActionsOn(session, [...orderIds, ...entryIds]),
  ]);
  return {
    buyerId,
    orders: orders.map(toOperatorOrder),
    entries: entries.map(toEntryDetails),
    payments: payments.map(toPayment),
    refunds,
    events: events.map(({ snapshot, ...event }) => ({
      ...event,
      shipping: snapshot?.shipping ?? null,
      shopMetadata: snapshot?.shopMetadata ?? null,
    })),
    actions,
  };
}

export function buyerDataRoutes(services: Pick<Pipeline, 'database' | 'pseudonymise'>): AnyRoute[] {
  return [
    route({
      ...onBuyer,
      path: '/v1/admin/buyers/export',
      operationId: 'exportBuyer',
      needs: 'serveBuyers',
      summary: 'Read all that is held on a buyer',
      replies: { 200: exportSchema },
      handle: ({ body }) => services.database.snapshot((session) => readAll(session, body.buyerId), EXPORT_MS),
    }),
    route({
      ...onBuyer,
      path: '/v1/admin/buyers/erase',
      operationId: 'eraseBuyer',
      needs: 'manage',
      summary: 'Erase a buyer from every record, for good',
      replies: {
        200: z
          .object({ orders: count, carts: count, entries: count, events: count, actions: count })
          .describe('How many records were changed.'),
      },
      refusals: ['wrong_status'],
      handle: ({ body, act }) => eraseBuyer(services, act, body.buyerId),
    }),
  ];
}
