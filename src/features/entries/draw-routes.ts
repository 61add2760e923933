import { z } from 'zod';
import { Database } from '../../../db/database.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { BackgroundPace } from '../../infra/background-pace.ts';
import { PublishedDraws } from './published-draws.ts';
import { drawnEntrySchema, drawSchema } from './schemas.ts';

const position = z.string({ error: 'must be a position in the list' }).regex(/^\d{1,10}$/);

export function drawRoutes({ database, pace }: { database: Database; pace: BackgroundPace }): AnyRoute[] {
  const draws = new PublishedDraws(database, pace);
  return [
    route({
      method: 'GET',
      path: '/v1/sales/:id/draw',
      operationId: 'getDraw',
      access: 'public',
      summary: "Read a draw's commitment, and its seed once it has been made",
      params: fields.byId,
      replies: { 200: drawSchema },
      handle: ({ params }) => draws.read(params.id),
    }),
    route({
      method: 'GET',
      path: '/v1/sales/:id/draw/entries',
      operationId: 'listDrawnEntries',
      access: 'public',
      summary: 'List the entries that took part in a draw, in the drawn order',
      params: fields.byId,
      query: fields.object(fields.paging(position)),
      replies: { 200: listOf(drawnEntrySchema) },
      refusals: ['not_drawn', 'overloaded'],
      cached: true,
      handle: ({ params, query }) => draws.page(params.id, Number(query.after ?? 0), query.limit),
    }),
  ];
}
