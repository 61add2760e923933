import { NO_SUCH_SALE } from '../../sales/sales.ts';
import * as fields from '../fields.ts';
import { route } from '../parts.ts';
import * as replies from '../replies.ts';

export const shopWindowRoutes = [
  route({
    method: 'GET',
    path: '/v1/sales/:id',
    access: 'public',
    summary: 'Read a sale, as it was within the last second',
    params: fields.byId,
    replies: { 200: replies.publicSale },
    handle: async ({ shopWindow }, { params }) => (await shopWindow.sale(params.id)) || NO_SUCH_SALE,
  }),
  route({
    method: 'GET',
    path: '/v1/sales',
    access: 'public',
    summary: 'List the listed sales, as they were within the last second',
    query: fields.object({ campaign: fields.campaign.optional(), ...fields.paging(fields.id) }),
    replies: { 200: replies.listOf(replies.publicSale) },
    handle: ({ shopWindow }, { query }) => shopWindow.page(query),
  }),
  route({
    method: 'GET',
    path: '/v1/time',
    access: 'public',
    summary: 'Read the clock that opens and ends sales',
    replies: { 200: replies.now },
    handle({ clock }, { ctx }) {
      ctx.set('Cache-Control', 'no-store');
      return { now: new Date(clock.now()) };
    },
  }),
];
