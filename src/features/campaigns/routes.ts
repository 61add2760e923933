import { listCampaigns } from '../../../db/campaigns.ts';
import type { Clock } from '../../../db/clock.ts';
import type { Database } from '../../../db/database.ts';
import type { Campaign } from '../../domain/campaign.ts';
import { LIMITS } from '../../domain/limits.ts';
import { Refusal, unlessRefused } from '../../domain/refusal.ts';
import type { SaleTerms } from '../../domain/sale.ts';
import { trimName } from '../../domain/trim-name.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import { type AnyRoute, route } from '../../http/route.ts';
import { toOperatorSale } from '../catalog/sale-routes.ts';
import { saleSchema } from '../catalog/schemas.ts';
import { terms } from '../catalog/term-fields.ts';
import { type ShownCampaign, withFigures } from './campaign-figures.ts';
import { changeCampaign, changeCampaignSales, createCampaign, endCampaign, readCampaign } from './campaigns.ts';
import { readReport } from './report.ts';
import { campaignSchema, reportSchema } from './schemas.ts';

const title = fields.text(LIMITS.nameLength).nullable();
const description = fields.paragraphs(LIMITS.descriptionLength).nullable();
const imageUrl = fields.webAddress.nullable();
const capacity = fields
  .wholeNumber(0, LIMITS.stock)
  .describe('The most units in the live orders of all its sales together.')
  .nullable();
const limitBy = fields
  .text(LIMITS.claimNameLength)
  .transform(trimName)
  .refine((name) => name !== '', 'must be the name of a claim')
  .describe(
    'A claim of the token, such as phone_number. Accounts with the same value share the limit. It may be a dotted path.',
  )
  .nullable();

const FIGURES = ['saleCount', 'pausedCount', 'quantity', 'claimed', 'unpaid', 'remaining', 'state'];
const onCampaign = { access: 'operator', params: fields.byCampaign, replies: { 200: campaignSchema } } as const;

export function campaignRoutes({ database, clock }: { database: Database; clock: Clock }): AnyRoute[] {
  async function show(finding: Promise<Campaign | Refusal>): Promise<ShownCampaign | Refusal> {
    const campaign = await finding;
    return campaign instanceof Refusal ? campaign : ((await withFigures(database, [campaign]))[0] as ShownCampaign);
  }

  return [
    route({
      method: 'POST',
      path: '/v1/admin/campaigns',
      operationId: 'createCampaign',
      access: 'operator',
      needs: 'manage',
      summary: 'Create a campaign. Naming a new one on a sale creates it too',
      body: fields.object({
        name: fields.newCampaign,
        title: title.default(null),
        description: description.default(null),
        imageUrl: imageUrl.default(null),
        capacity: capacity.default(null),
        limitBy: limitBy.default(null),
      }),
      keyed: 'optional',
      replies: { 201: campaignSchema },
      refusals: ['already_exists', 'key_reused'],
      handle: ({ body, key, act }) => show(createCampaign(database, act, body, key)),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/campaigns',
      operationId: 'listCampaigns',
      access: 'operator',
      needs: 'read',
      summary: 'List the campaigns, by name',
      query: fields.object(fields.paging(fields.campaign)),
      replies: { 200: listOf(campaignSchema) },
      async handle({ query }) {
        const { data, next } = await database.use((session) => listCampaigns(session, query));
        return { data: await withFigures(database, data), next };
      },
    }),
    route({
      ...onCampaign,
      method: 'GET',
      path: '/v1/admin/campaigns/:name',
      operationId: 'getCampaign',
      needs: 'read',
      summary: 'Read a campaign, with its figures',
      handle: ({ params }) => show(database.use((session) => readCampaign(session, params.name))),
    }),
    route({
      ...onCampaign,
      method: 'PATCH',
      path: '/v1/admin/campaigns/:name',
      operationId: 'changeCampaign',
      needs: 'manage',
      summary: "Change a campaign's details, its capacity or its `limitBy`, never its `name`",
      body: fields.patchOf({ name: fields.campaign, title, description, imageUrl, capacity, limitBy }, FIGURES),
      refusals: ['not_enough_stock', 'has_entries'],
      handle({ params, act, body: { name = params.name, ...changes } }) {
        if (trimName(name) === trimName(params.name)) return show(changeCampaign(database, act, params.name, changes));
        return Refusal.invalid({
          field: 'name',
          message: 'cannot change; set a title, or move the sales to a new campaign',
        });
      },
    }),
    route({
      ...onCampaign,
      method: 'PATCH',
      path: '/v1/admin/campaigns/:name/sales',
      operationId: 'changeCampaignSales',
      needs: 'manage',
      summary: 'Change or pause all of its sales that have not ended. If one of them is refused, none is changed',
      body: fields.object(terms).partial(),
      replies: { 200: listOf(saleSchema).describe('The sales that were changed, all in one page.') },
      refusals: ['not_enough_stock', 'has_entries'],
      handle: async ({ params, body, act }) =>
        unlessRefused(await changeCampaignSales(database, act, params.name, body as Partial<SaleTerms>), (sales) => ({
          data: sales.map((sale) => toOperatorSale(sale, clock.now())),
          next: null,
        })),
    }),
    route({
      ...onCampaign,
      method: 'POST',
      path: '/v1/admin/campaigns/:name/end',
      operationId: 'endCampaign',
      needs: 'manage',
      summary: 'End all of its sales now, even those that have not started',
      handle: ({ params, act }) => show(endCampaign(database, act, params.name)),
    }),
    route({
      ...onCampaign,
      method: 'GET',
      path: '/v1/admin/campaigns/:name/report',
      operationId: 'getCampaignReport',
      needs: 'readMoney',
      summary: 'Units, revenue, refunds and the time to sell out, for each sale and in all',
      replies: { 200: reportSchema },
      handle: ({ params }) => readReport(database, params.name),
    }),
  ];
}
