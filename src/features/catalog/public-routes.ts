import { Clock } from '../../../db/clock.ts';
import { NO_SUCH_CAMPAIGN } from '../../domain/campaign.ts';
import { NO_SUCH_SALE } from '../../domain/sale.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { PublicSaleCache } from './public-sale-cache.ts';
import { nowSchema, publicCampaignSchema, publicSaleSchema } from './schemas.ts';

export function publicRoutes({ publicSales, clock }: { publicSales: PublicSaleCache; clock: Clock }): AnyRoute[] {
  return [
    route({
      method: 'GET',
      path: '/v1/sales/:id',
      operationId: 'getPublicSale',
      access: 'public',
      summary: 'Read a sale, as it was within the last second',
      params: fields.byId,
      replies: { 200: publicSaleSchema },
      cached: true,
      fastPath: true,
      fromMemory: ({ id }) => publicSales.knows(id),
      handle({ params }) {
        const sale = publicSales.sale(params.id);
        return sale instanceof Promise ? sale.then((read) => read || NO_SUCH_SALE) : sale || NO_SUCH_SALE;
      },
    }),
    route({
      method: 'GET',
      path: '/v1/sales',
      operationId: 'listPublicSales',
      access: 'public',
      summary: 'List the listed sales, as they were within the last second',
      query: fields.object({ campaign: fields.campaign.optional(), sort: fields.sort, ...fields.paging(fields.id) }),
      replies: { 200: listOf(publicSaleSchema) },
      cached: true,
      fromMemory: true,
      handle: ({ query }) => publicSales.list.page(query),
    }),
    route({
      method: 'GET',
      path: '/v1/campaigns/:name',
      operationId: 'getPublicCampaign',
      access: 'public',
      summary: 'Read a campaign with its listed sales, as they were within the last second. It needs at least one',
      params: fields.byCampaign,
      replies: { 200: publicCampaignSchema },
      cached: true,
      fromMemory: true,
      handle: async ({ params }) => (await publicSales.list.campaign(params.name)) ?? NO_SUCH_CAMPAIGN,
    }),
    route({
      method: 'GET',
      path: '/v1/time',
      operationId: 'getTime',
      access: 'public',
      summary: 'Read the clock that opens and ends sales',
      replies: { 200: nowSchema },
      fromMemory: true,
      handle: () => ({ now: new Date(clock.now()) }),
    }),
  ];
}
