import { LRUCache } from 'lru-cache';
import type { Database } from '../../db/database.ts';
import { readClock } from '../../db/deployment.ts';
import { type Gate, readSales, readSiblingIds, type Sale } from '../../db/sales.ts';
import { batched } from '../common/batcher.ts';
import { remainingOf, scopeOf, stateOf } from '../sales/state.ts';

const FRESH_MS = 200;
const SALES_A_READ = 200;
const DEFAULT_PASS_SECONDS = 600;

/** What the gated sales of one scope ask of their common waiting room. Where they differ, the strictest counts. */
export interface RoomTerms {
  scope: string;
  captcha: boolean;
  passSeconds: number;
  startsAt: number;
  passesAllowed: number;
  readAt: number;
}

export interface GatedSale {
  sale: Sale;
  room: RoomTerms;
}

function termsOf(scope: string, sales: Sale[], now: number): RoomTerms {
  const gated = sales.filter(
    (sale): sale is Sale & { gate: Gate } => sale.gate !== null && stateOf(sale, now) !== 'ended',
  );
  const open = gated.filter((sale) => stateOf(sale, now) === 'open');
  return {
    scope,
    captcha: gated.some(({ gate }) => gate.captcha),
    passSeconds: gated.length > 0 ? Math.min(...gated.map(({ gate }) => gate.passSeconds)) : DEFAULT_PASS_SECONDS,
    startsAt: Math.min(...gated.map(({ startsAt }) => startsAt.getTime())),
    passesAllowed: open.reduce((sum, sale) => sum + sale.gate.passesPerUnit * remainingOf(sale), 0),
    readAt: now,
  };
}

/** Gives a sale with its room's terms, from memory while they are fresh. */
export function createRoomTermsReader(
  database: Database,
): (saleId: string) => Promise<GatedSale | false> | GatedSale | false {
  const read = batched(SALES_A_READ, (ids: string[]) =>
    database.use(async (session) => {
      // The clock is read first: a pass that is used after it still counts, so the sales may only be newer.
      const [now, siblingIds] = await Promise.all([readClock(session), readSiblingIds(session, ids)]);
      const sales = await readSales(session, [...ids, ...siblingIds]);
      return ids.map((id): GatedSale | false => {
        const sale = sales.find((candidate) => candidate.id === id);
        if (!sale) return false;
        const scope = scopeOf(sale);
        return {
          sale,
          room: termsOf(
            scope,
            sales.filter((other) => scopeOf(other) === scope),
            now,
          ),
        };
      });
    }),
  );
  const cache = new LRUCache<string, GatedSale | false>({
    max: 10_000,
    ttl: FRESH_MS,
    ignoreFetchAbort: true,
    fetchMethod: (id) => read(id),
  });
  return (saleId) => cache.get(saleId) ?? cache.forceFetch(saleId);
}
