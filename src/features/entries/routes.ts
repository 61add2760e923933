import { readEntryStats } from '../../../db/entry-counts.ts';
import { readSales } from '../../../db/sales.ts';
import type { Page, PageRequest } from '../../../db/session.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import type { Act } from '../../domain/action.ts';
import type { EntryRequest } from '../../domain/decide-entries.ts';
import type { EntryEnding, ShownEntry } from '../../domain/entry.ts';
import { ENTRY_STATUSES, NO_SUCH_ENTRY, toShownEntry } from '../../domain/entry.ts';
import { Refusal, RetryLater, unlessRefused } from '../../domain/refusal.ts';
import { NO_SUCH_SALE } from '../../domain/sale.ts';
import { jsonCell, pagedCsv, wantsCsv } from '../../http/csv.ts';
import * as fields from '../../http/fields.ts';
import { listOf } from '../../http/reply-fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import type { CountRefusal } from '../../infra/metrics/count-refusals.ts';
import type { CodeGuessLimit } from '../campaigns/code-guess-limit.ts';
import { lineFields } from '../ordering/line-fields.ts';
import type { AdmissionService } from '../waiting-room/admission-service.ts';
import { BOTH_OR_NEITHER, solutionFields, solutionIn } from '../waiting-room/solution-fields.ts';
import { createEndEntry } from './end-entries.ts';
import { createEnter } from './enter.ts';
import { EntryReader } from './entry-reader.ts';
import type { LockingServices } from './sale-batches.ts';
import { entrySchema, entryStatsSchema } from './schemas.ts';

interface EntryServices extends LockingServices, Pick<Pipeline, 'pseudonymise'> {
  admission: Pick<AdmissionService, 'checkCaptcha'>;
  codeGuesses: CodeGuessLimit;
  countRefusal: CountRefusal;
}

const filters = {
  saleId: fields.id.optional(),
  status: fields.oneOf(ENTRY_STATUSES).optional(),
  sort: fields.sort,
  ...fields.paging(fields.id),
};

const onEntry = { params: fields.byId, replies: { 200: entrySchema } } as const;

export function entryRoutes(services: EntryServices): AnyRoute[] {
  const { database, admission, codeGuesses, countRefusal } = services;
  const [enter, endEntry, reader] = [createEnter(services), createEndEntry(services), new EntryReader(database)];

  /** Another buyer's entry is reported as missing. The ids of a draw are public, and must reveal nothing. */
  async function find(id: string, buyerId?: string): Promise<ShownEntry | Refusal> {
    const entry = await reader.find(id);
    return entry && (buyerId === undefined || entry.buyerId === buyerId) ? entry : NO_SUCH_ENTRY;
  }

  async function end(entry: ShownEntry | Refusal, ending: EntryEnding, act?: Act): Promise<ShownEntry | Refusal> {
    if (entry instanceof Refusal) return entry;
    return unlessRefused(await endEntry({ entry, ending, act }), (ended) => toShownEntry(ended, null));
  }

  return [
    route({
      method: 'POST',
      path: '/v1/sales/:id/entries',
      operationId: 'enterSale',
      access: 'buyer',
      summary: "Enter a sale's draw, or join its waiting list. A repeat gets the same entry",
      params: fields.byId,
      body: fields
        .object({ ...lineFields, ...solutionFields, code: fields.typedCode, metadata: fields.metadata.optional() })
        .meta(BOTH_OR_NEITHER),
      replies: { 201: entrySchema },
      refusals: [
        'entries_not_taken',
        'not_started',
        'ended',
        'paused',
        'limit_reached',
        'too_many_abandoned',
        'price_changed',
        'not_eligible',
        'invalid_code',
        'challenge_failed',
        'pass_required',
      ],
      fastPath: true,
      onRefusal: ({ id }, { code }, byHandler) => countRefusal(id, code, byHandler),
      async handle({ params, body, buyer }) {
        const solution = solutionIn(body);
        if (solution instanceof Refusal) return solution;
        const { quantity, expectedPrice, code, metadata = null } = body;
        const endGuess = code === undefined ? undefined : codeGuesses.begin(buyer.id, code);
        if (endGuess instanceof RetryLater) return endGuess;
        let result: ShownEntry | Refusal | undefined;
        try {
          const captchaFault = await admission.checkCaptcha(params.id, buyer.id, solution);
          const lines: EntryRequest['lines'] = [{ saleId: params.id, quantity, expectedPrice }];
          result = await enter({
            buyerId: buyer.id,
            claims: buyer.claims,
            key: '',
            isCart: false,
            lines,
            code,
            metadata,
            captchaFault,
          });
          return result;
        } finally {
          endGuess?.(result instanceof Refusal && result.code === 'invalid_code');
        }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/entries',
      operationId: 'listMyEntries',
      access: 'buyer',
      summary: "List the caller's entries",
      query: fields.object(filters),
      replies: { 200: listOf(entrySchema) },
      handle: ({ query, buyer }) => reader.list({ ...query, buyerId: buyer.id, withRehearsals: true }, query),
    }),
    route({
      ...onEntry,
      method: 'GET',
      path: '/v1/entries/:id',
      operationId: 'getMyEntry',
      access: 'buyer',
      summary: "Read one of the caller's entries, with its position",
      handle: ({ params, buyer }) => find(params.id, buyer.id),
    }),
    route({
      ...onEntry,
      method: 'POST',
      path: '/v1/entries/:id/withdraw',
      operationId: 'withdrawEntry',
      access: 'buyer',
      summary: "Withdraw one of the caller's waiting entries",
      refusals: ['wrong_status'],
      handle: async ({ params, buyer }) => end(await find(params.id, buyer.id), { status: 'withdrawn' }),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/entries',
      operationId: 'listEntries',
      access: 'operator',
      needs: 'read',
      summary: 'List entries. Those of a rehearsal are listed only by `saleId`',
      query: fields.object({ buyerId: fields.buyerId.optional(), ...filters }),
      csv: true,
      replies: { 200: listOf(entrySchema).describe('As CSV, every entry that matches, unless `limit` is given.') },
      handle({ query, ctx }) {
        if (!wantsCsv(ctx)) return reader.list(query, query);
        async function readPage(request: PageRequest): Promise<Page<object>> {
          const { data, next } = await reader.list(query, request);
          return { data: data.map((entry) => ({ ...entry, metadata: jsonCell(entry.metadata) })), next };
        }
        return pagedCsv(ctx, { name: 'entries.csv', columns: Object.keys(entrySchema.shape), readPage }, query);
      },
    }),
    route({
      ...onEntry,
      method: 'GET',
      path: '/v1/admin/entries/:id',
      operationId: 'getEntry',
      access: 'operator',
      needs: 'read',
      summary: 'Read an entry, with its position',
      handle: ({ params }) => find(params.id),
    }),
    route({
      ...onEntry,
      method: 'POST',
      path: '/v1/admin/entries/:id/reject',
      operationId: 'rejectEntry',
      access: 'operator',
      needs: 'serveBuyers',
      summary: 'Reject a waiting entry. Its buyer cannot enter that sale or campaign again',
      refusals: ['wrong_status'],
      handle: async ({ params, act }) => end(await find(params.id), { status: 'rejected', reason: 'operator' }, act),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/sales/:id/entry-stats',
      operationId: 'getEntryStats',
      access: 'operator',
      needs: 'read',
      summary: "Count a sale's entries by status and over time, and the winners who have paid",
      params: fields.byId,
      replies: { 200: entryStatsSchema },
      handle: ({ params }) =>
        database.snapshot(async (session) =>
          (await readSales(session, [params.id])).length > 0 ? readEntryStats(session, params.id) : NO_SUCH_SALE,
        ),
    }),
  ];
}
