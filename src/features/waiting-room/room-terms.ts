import type { Database } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import { readSales, readSiblingIds } from '../../../db/sales.ts';
import { countOf, remainingOf, type Sale, scopeOf, stateOf } from '../../domain/sale.ts';
import { ReadThroughCache } from '../../infra/read-through-cache.ts';

const FRESH_MS = 200;
const CACHED_SALES = 10_000;
const NO_GATE: ScopeGate = { captcha: false, passSeconds: 600 };

/** A sale's free units, as its waiting room counts them. */
export interface RoomSale {
  scope: string;
  saleId: string;
  version: number;
  free: number;
}

/** What one sale asks of its waiting room. The captcha and the life of a pass are the strictest of its campaign's. */
export interface RoomTerms extends RoomSale {
  startsAt: number;
  paused: boolean;
  passesPerUnit: number;
  captcha: boolean;
  passSeconds: number;
  /** MySQL's clock, just before the sale was read. */
  readAt: number;
}

type ScopeGate = Pick<RoomTerms, 'captcha' | 'passSeconds'>;

export interface GatedSale {
  sale: Sale;
  room: RoomTerms;
}

export function roomSaleOf(sale: Sale): RoomSale {
  return { scope: scopeOf(sale), saleId: sale.id, version: countOf(sale).version, free: remainingOf(sale) };
}

/**
 * Each early start has a line and a shuffle of its own. The room takes it for one more sale, whose id is the real one
 * with a prefix. The prefix has the start's place in the list and not its time, so that moving it keeps the line.
 */
export function termsFor({ sale, room }: GatedSale, startsAt: Date): RoomTerms {
  const index = sale.earlyAccess.findIndex((early) => early.startsAt === startsAt);
  return index < 0 ? room : { ...room, saleId: `early-${index}:${sale.id}`, startsAt: startsAt.getTime() };
}

/** The real id of a sale, as the room names it. */
export function realSaleId(saleId: string): string {
  return saleId.slice(saleId.indexOf(':') + 1);
}

/** By scope, the strictest captcha and life of a pass among the sales that have not ended. */
function strictestGates(sales: Sale[], now: number): Map<string, ScopeGate> {
  const gates = new Map<string, ScopeGate>();
  for (const sale of sales) {
    if (!sale.gate || stateOf(sale, now) === 'ended') continue;
    const { captcha, passSeconds } = gates.get(scopeOf(sale)) ?? sale.gate;
    gates.set(scopeOf(sale), {
      captcha: captcha || sale.gate.captcha,
      passSeconds: Math.min(passSeconds, sale.gate.passSeconds),
    });
  }
  return gates;
}

function termsOf(sale: Sale, gate: ScopeGate, now: number): RoomTerms {
  return {
    ...roomSaleOf(sale),
    ...gate,
    startsAt: sale.startsAt.getTime(),
    paused: sale.paused,
    passesPerUnit: sale.gate?.passesPerUnit ?? 1,
    readAt: now,
  };
}

/** Each sale with the terms of its waiting room. */
export function createGatedSaleCache(database: Database): ReadThroughCache<GatedSale> {
  return new ReadThroughCache({ ttlMs: FRESH_MS, maxSize: CACHED_SALES }, (ids) =>
    database.use(async (session) => {
      const [now, siblingIds] = await Promise.all([readClock(session), readSiblingIds(session, ids)]);
      const sales = await readSales(session, [...ids, ...siblingIds]);
      const salesById = new Map(sales.map((sale) => [sale.id, sale]));
      const gates = strictestGates(sales, now);
      return ids.map((id): GatedSale | false => {
        const sale = salesById.get(id);
        return sale ? { sale, room: termsOf(sale, gates.get(scopeOf(sale)) ?? NO_GATE, now) } : false;
      });
    }),
  );
}
