import { z } from 'zod';
import { Clock } from '../../../db/clock.ts';
import { Database } from '../../../db/database.ts';
import { listSales } from '../../../db/sales.ts';
import { entryFiguresOf } from '../../domain/draw.ts';
import { LIMITS } from '../../domain/limits.ts';
import { Refusal, unlessRefused } from '../../domain/refusal.ts';
import { availabilityOf, type Sale } from '../../domain/sale.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute, Sendable } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { changeSale, createSale, endSale, findSale, restockSale } from './sales.ts';
import { saleSchema } from './schemas.ts';
import { newSale, terms } from './term-fields.ts';

const FIGURES = [
  'id',
  'itemName',
  'claimed',
  'remaining',
  'unpaid',
  'state',
  'version',
  'waitingEntries',
  'isDrawPending',
];

export function toOperatorSale(sale: Sale, now: number): Sendable<z.output<typeof saleSchema>> {
  return { ...sale, ...availabilityOf(sale, now), ...entryFiguresOf(sale, now) };
}

function withFigures(clock: Clock, sale: Sale | Refusal): ReturnType<typeof toOperatorSale> | Refusal {
  return unlessRefused(sale, (found) => toOperatorSale(found, clock.now()));
}

export function saleRoutes({ database, clock }: { database: Database; clock: Clock }): AnyRoute[] {
  return [
    route({
      method: 'POST',
      path: '/v1/admin/sales',
      operationId: 'createSale',
      access: 'operator',
      needs: 'manage',
      summary: 'Put an item on sale',
      body: newSale,
      keyed: 'optional',
      replies: { 201: saleSchema },
      refusals: ['not_found', 'not_enough_stock', 'key_reused'],
      handle: async ({ body, key, act }) => withFigures(clock, await createSale(database, act, body, key)),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/sales',
      operationId: 'listSales',
      access: 'operator',
      needs: 'read',
      summary: 'List every sale',
      query: fields.object({
        sku: fields.sku.optional(),
        campaign: fields.campaign.optional(),
        sort: fields.sort,
        ...fields.paging(fields.id),
      }),
      replies: { 200: listOf(saleSchema) },
      async handle({ query }) {
        const { data, next } = await database.use((session) =>
          listSales(session, { sku: query.sku, campaign: query.campaign }, query),
        );
        return { data: data.map((sale) => toOperatorSale(sale, clock.now())), next };
      },
    }),
    route({
      method: 'GET',
      path: '/v1/admin/sales/:id',
      operationId: 'getSale',
      access: 'operator',
      needs: 'read',
      summary: 'Read a sale, with its figures',
      params: fields.byId,
      replies: { 200: saleSchema },
      handle: async ({ params }) => withFigures(clock, await findSale(database, params.id)),
    }),
    route({
      method: 'PATCH',
      path: '/v1/admin/sales/:id',
      operationId: 'changeSale',
      access: 'operator',
      needs: 'manage',
      summary: "Change a sale's terms, or pause it. `sku`, `quantity` and `rehearsal` may only be repeated as they are",
      params: fields.byId,
      // A sale whose stock was all taken away has a quantity of 0, and can still be saved back.
      body: fields.patchOf(
        { ...terms, sku: fields.sku, rehearsal: fields.flag, quantity: fields.wholeNumber(0, LIMITS.stock) },
        FIGURES,
      ),
      replies: { 200: saleSchema },
      refusals: ['not_enough_stock', 'has_entries'],
      handle: async ({ params, body, act }) => withFigures(clock, await changeSale(database, act, params.id, body)),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/sales/:id/end',
      operationId: 'endSale',
      access: 'operator',
      needs: 'manage',
      summary: 'End a sale now, even if it has not started. Its unpaid orders can still be paid',
      params: fields.byId,
      replies: { 200: saleSchema },
      // Judged at its own end, as the instance's clock may be a moment behind MySQL's.
      handle: async ({ params, act }) =>
        unlessRefused(await endSale(database, act, params.id), (sale) => toOperatorSale(sale, Number(sale.endsAt))),
    }),
    route({
      method: 'POST',
      path: '/v1/admin/sales/:id/restock',
      operationId: 'restockSale',
      access: 'operator',
      needs: 'manage',
      summary: `Add units of the item's supply to a sale, up to ${LIMITS.stock} in all, or take some away`,
      params: fields.byId,
      body: fields.restock,
      keyed: 'required',
      replies: { 200: saleSchema },
      refusals: ['not_enough_stock', 'ended', 'key_reused'],
      handle: async ({ params, body, key, act }) =>
        withFigures(clock, await restockSale(database, act, params.id, body.quantity, key)),
    }),
  ];
}
