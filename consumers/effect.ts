import { isLockTimeout } from '../db/database.ts';
import { withLocks } from '../db/locks.ts';
import type { Session } from '../db/session.ts';
import { type AppliedMark, markApplied, readUnapplied } from '../db/stock-logs.ts';
import type { Pipeline } from '../producers/pipeline.ts';
import { addTo } from '../src/domain/maps.ts';
import { type Applier } from '../src/domain/stock-log.ts';
import type { ConsumerName } from '../src/infra/broker/names.ts';

/** What one consumer does with committed stock logs. */
export interface Effect {
  name: ConsumerName;
  /** The column of `stock_logs` that records that this effect was applied. */
  mark: AppliedMark;
  apply(session: Session, unitsBySku: Map<string, number>): Promise<unknown>;
}

/**
 * Applies the committed logs among `ids`, and marks them in the same transaction, so a repeated, early or forged
 * message does nothing. Those of an item whose row stays locked are left to the sweeper. Resolves to the number applied.
 */
export async function applyOnce(
  { database, lockedRows }: Pick<Pipeline, 'database' | 'lockedRows'>,
  effect: Effect,
  ids: string[],
  applier: Applier,
): Promise<number> {
  const lockedItems = lockedRows.item;
  let skus: string[] = [];
  try {
    return await database.batchTransaction(async (session) => {
      const unapplied = await readUnapplied(session, ids, effect.mark);
      const candidates = unapplied.filter(({ sku }) => lockedItems.stateOf(sku) !== 'stuck');
      if (candidates.length === 0) return 0;
      skus = [...new Set(candidates.map(({ sku }) => sku))];
      // Another consumer may have applied them meanwhile. It would hold the item's lock, so they are read again under it.
      const logs = await withLocks(session, { items: skus }, () =>
        readUnapplied(session, idsOf(candidates), effect.mark),
      );
      if (logs.length === 0) return 0;
      const unitsBySku = new Map<string, number>();
      for (const { sku, quantity } of logs) addTo(unitsBySku, sku, quantity);
      await Promise.all([effect.apply(session, unitsBySku), markApplied(session, idsOf(logs), effect.mark, applier)]);
      return logs.length;
    });
  } catch (error) {
    if (isLockTimeout(error)) await lockedItems.find(skus);
    throw error;
  }
}

function idsOf(logs: { id: string }[]): string[] {
  return logs.map(({ id }) => id);
}
