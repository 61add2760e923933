import { z } from 'zod';
import { listCodes } from '../../../db/access-codes.ts';
import type { Database } from '../../../db/database.ts';
import type { Page, PageRequest } from '../../../db/session.ts';
import { type AccessCode, normaliseCode } from '../../domain/access-code.ts';
import { LIMITS } from '../../domain/limits.ts';
import { Refusal, unlessRefused } from '../../domain/refusal.ts';
import { trimName } from '../../domain/trim-name.ts';
import { pagedCsv, wantsCsv } from '../../http/csv.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import { type AnyRoute, route } from '../../http/route.ts';
import type { Pseudonymise } from '../../infra/pseudonyms.ts';
import { addCodes, changeCode } from './access-codes.ts';
import { readCampaign } from './campaigns.ts';
import { codeSchema } from './schemas.ts';

const storedCode = fields.text(LIMITS.codeLength);
const code = z
  .string({ error: 'must be text; write a code of digits in quotes' })
  .transform(trimName)
  .pipe(
    storedCode.refine(
      (typed) => storedCode.safeParse(normaliseCode(typed)).success,
      'must hold more than spaces and hyphens',
    ),
  );
const uses = fields.wholeNumber(1, LIMITS.stock).describe('How many orders or carts each code allows.');

export function codeRoutes(services: { database: Database; pseudonymise: Pseudonymise }): AnyRoute[] {
  const { database } = services;
  return [
    route({
      method: 'POST',
      path: '/v1/admin/campaigns/:name/codes',
      operationId: 'addAccessCodes',
      access: 'operator',
      needs: 'manage',
      summary: 'Add access codes: your own `codes`, or a `count` of generated ones',
      params: fields.byCampaign,
      body: fields.object({
        codes: z.array(code, { error: 'must be a list of codes' }).min(1, 'must hold at least one code').optional(),
        count: fields.wholeNumber(1, LIMITS.codesAtOnce).optional(),
        uses: uses.default(1),
      }),
      keyed: 'optional',
      replies: { 201: listOf(codeSchema).describe('The codes of this request, all in one page.') },
      refusals: ['already_exists', 'key_reused'],
      async handle({ params, body: { codes, count, ...rest }, key, act }) {
        if ((codes === undefined) === (count === undefined)) {
          return Refusal.invalid({ field: 'codes', message: 'send either codes or count, and not both' });
        }
        const wanted = codes ? { codes, ...rest } : { count: count as number, ...rest };
        return unlessRefused(await addCodes(services, act, params.name, wanted, key), (data) => ({ data, next: null }));
      },
    }),
    route({
      method: 'GET',
      path: '/v1/admin/campaigns/:name/codes',
      operationId: 'listAccessCodes',
      access: 'operator',
      needs: 'manage',
      summary: "List a campaign's access codes, in alphabetical order",
      params: fields.byCampaign,
      query: fields.object({ code: fields.typedCode, ...fields.paging(storedCode) }),
      csv: true,
      replies: { 200: listOf(codeSchema).describe('As CSV, every code, unless `limit` is given.') },
      async handle({ params, query, ctx }) {
        const campaign = await database.use((session) => readCampaign(session, params.name));
        if (campaign instanceof Refusal) return campaign;
        const readPage = (page: PageRequest): Promise<Page<AccessCode>> =>
          database.use((session) => listCodes(session, { campaign: campaign.name, code: query.code }, page));
        if (!wantsCsv(ctx)) return readPage(query);
        return pagedCsv(ctx, { name: 'codes.csv', columns: Object.keys(codeSchema.shape), readPage }, query);
      },
    }),
    route({
      method: 'PATCH',
      path: '/v1/admin/campaigns/:name/codes/:code',
      operationId: 'changeAccessCode',
      access: 'operator',
      needs: 'manage',
      summary: "Change a code's uses, or revoke it. Orders that were made with it stay",
      params: fields.byCampaign.extend({ code: storedCode }),
      body: fields.object({ uses, revoked: fields.flag }).partial(),
      replies: { 200: codeSchema },
      handle: ({ params, body, act }) => changeCode(database, act, params, body as Partial<AccessCode>),
    }),
  ];
}
