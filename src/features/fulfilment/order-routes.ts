import type { Database } from '../../../db/database.ts';
import { listOrders } from '../../../db/order-list.ts';
import { readOrders } from '../../../db/orders.ts';
import { LIMITS } from '../../domain/limits.ts';
import { ORDER_STATUSES, type Order, toBuyerOrder, toOperatorOrder } from '../../domain/order.ts';
import { Refusal, unlessRefused } from '../../domain/refusal.ts';
import { NO_SUCH_ORDER } from '../../domain/transition-refusals.ts';
import { pagedCsv, wantsCsv } from '../../http/csv.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { operatorOrderSchema, orderSchema } from '../ordering/schemas.ts';
import { ordersCsv } from './orders-csv.ts';

const filters = {
  saleId: fields.id.optional(),
  campaign: fields.campaign.optional(),
  cartId: fields.id.optional(),
  status: fields.oneOf(ORDER_STATUSES).optional(),
  sort: fields.sort,
  ...fields.paging(fields.id),
};

async function findOrder(database: Database, id: string): Promise<Order | undefined> {
  const [order] = await database.use((session) => readOrders(session, [id]));
  return order;
}

/** Another buyer's order is reported as missing, so that an id reveals nothing. */
export async function findOwnOrder(database: Database, id: string, buyerId: string): Promise<Order | Refusal> {
  const order = await findOrder(database, id);
  return order?.buyerId === buyerId ? order : NO_SUCH_ORDER;
}

export function orderRoutes({ database }: { database: Database }): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/orders',
      operationId: 'listMyOrders',
      access: 'buyer',
      summary: "List the caller's orders",
      query: fields.object(filters),
      replies: { 200: listOf(orderSchema) },
      async handle({ query, buyer }) {
        const own = { ...query, buyerId: buyer.id, withRehearsals: true };
        const { data, next } = await database.use((session) => listOrders(session, own, query));
        return { data: data.map(toBuyerOrder), next };
      },
    }),
    route({
      method: 'GET',
      path: '/v1/orders/:id',
      operationId: 'getMyOrder',
      access: 'buyer',
      summary: "Read one of the caller's orders",
      params: fields.byId,
      replies: { 200: orderSchema },
      handle: async ({ params, buyer }) =>
        unlessRefused(await findOwnOrder(database, params.id, buyer.id), toBuyerOrder),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/orders',
      operationId: 'listOrders',
      access: 'operator',
      needs: 'read',
      summary: 'List orders. Those of a rehearsal are listed only by `saleId`, `cartId` or `paymentId`',
      query: fields.object({
        buyerId: fields.buyerId.optional(),
        paymentId: fields.text(LIMITS.keyLength).optional(),
        createdAfter: fields.time.optional(),
        createdBefore: fields.time.optional(),
        ...filters,
      }),
      csv: true,
      replies: {
        200: listOf(operatorOrderSchema).describe('As CSV, every order that matches, unless `limit` is given.'),
      },
      async handle({ query, ctx }) {
        if (wantsCsv(ctx)) return pagedCsv(ctx, ordersCsv(database, query), query);
        const { data, next } = await database.use((session) => listOrders(session, query, query));
        return { data: data.map(toOperatorOrder), next };
      },
    }),
    route({
      method: 'GET',
      path: '/v1/admin/orders/:id',
      operationId: 'getOrder',
      access: 'operator',
      needs: 'read',
      summary: 'Read an order',
      params: fields.byId,
      replies: { 200: operatorOrderSchema },
      async handle({ params }) {
        const order = await findOrder(database, params.id);
        return order ? toOperatorOrder(order) : NO_SUCH_ORDER;
      },
    }),
  ];
}
