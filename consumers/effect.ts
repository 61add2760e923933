import type { Database } from '../db/database.ts';
import { lockItems } from '../db/items.ts';
import type { Session } from '../db/session.ts';
import { type AppliedMark, type Applier, markApplied, readUnapplied } from '../db/stock-logs.ts';
import type { ConsumerName } from '../src/broker/names.ts';

/** What one consumer does with committed stock logs. */
export interface Effect {
  name: ConsumerName;
  mark: AppliedMark;
  apply(session: Session, unitsBySku: Map<string, number>): Promise<unknown>;
}

/**
 * Applies the committed logs among `ids`, and marks them in the same transaction, so a repeated, early or forged
 * message does nothing. Resolves to the number applied.
 */
export function applyOnce(database: Database, effect: Effect, ids: string[], applier: Applier): Promise<number> {
  return database.transaction(async (session) => {
    const candidates = await readUnapplied(session, ids, effect.mark);
    if (candidates.length === 0) return 0;
    // Whoever applies a log holds its item's lock, so this second reading cannot go stale.
    const [, logs] = await Promise.all([
      lockItems(session, [...new Set(candidates.map(({ sku }) => sku))]),
      readUnapplied(session, idsOf(candidates), effect.mark),
    ]);
    if (logs.length === 0) return 0;
    const unitsBySku = new Map<string, number>();
    for (const { sku, quantity } of logs) unitsBySku.set(sku, (unitsBySku.get(sku) ?? 0) + quantity);
    await Promise.all([effect.apply(session, unitsBySku), markApplied(session, idsOf(logs), effect.mark, applier)]);
    return logs.length;
  });
}

function idsOf(logs: { id: string }[]): string[] {
  return logs.map(({ id }) => id);
}
