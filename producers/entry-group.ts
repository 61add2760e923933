import { writeEntryChanges } from '../db/entry-writes.ts';
import { readLineSnapshot } from '../db/line-snapshot.ts';
import { decideWinners } from '../src/domain/decide-winners.ts';
import type { Entry } from '../src/domain/entry.ts';
import { newStockLogId } from '../src/domain/ids.ts';
import { addTo } from '../src/domain/maps.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { Group } from './local-transaction.ts';
import type { Pipeline } from './pipeline.ts';

/** The sales in which entries are due, as read with no lock, and the group that decides them again under the locks. */
export interface DueEntries {
  sales: Sale[];
  group: Group<Entry>;
}

/** The first entries of these sales' lines that fit the free units. Undefined if there is none. */
export async function findDueEntries(
  { database, lockedRows }: Pick<Pipeline, 'database' | 'lockedRows'>,
  saleIds: string[],
): Promise<DueEntries | undefined> {
  const preview = await database.use((session) => readLineSnapshot(session, saleIds));
  const unlimited = { stockLogId: newStockLogId(), units: Number.POSITIVE_INFINITY };
  const { ended } = decideWinners(preview, new Map(preview.sales.map(({ id }) => [id, unlimited]))).changes;
  const wanted = new Map<string, number>();
  // A sale that another transaction keeps locked would hold up every line of the group. Left out, it holds up only its own.
  for (const { saleId, quantity } of ended) if (!lockedRows.sale.stateOf(saleId)) addTo(wanted, saleId, quantity);
  if (wanted.size === 0) return undefined;
  return {
    sales: preview.sales.filter(({ id }) => wanted.has(id)),
    group: {
      wanted,
      async decide(session, grants) {
        const snapshot = await readLineSnapshot(session, [...wanted.keys()]);
        const { added, stock, changes } = decideWinners(snapshot, grants);
        return { snapshot, added, stock, results: changes.ended, writeMore: () => writeEntryChanges(session, changes) };
      },
    },
  };
}
