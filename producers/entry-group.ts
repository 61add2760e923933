import { Database } from '../db/database.ts';
import { writeEntryChanges } from '../db/entry-writes.ts';
import { readLineSnapshot } from '../db/line-snapshot.ts';
import { decideWinners } from '../src/domain/decide-winners.ts';
import type { Entry } from '../src/domain/entry.ts';
import { newStockLogId } from '../src/domain/ids.ts';
import { addTo } from '../src/domain/maps.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { Group } from './local-transaction.ts';

/** The sales in which entries are due, as read with no lock, and the group that decides them again under the locks. */
export interface DueEntries {
  sales: Sale[];
  group: Group<Entry>;
}

/** The first entries of these sales' lines that fit the free units. Undefined if there is none. */
export async function findDueEntries(database: Database, saleIds: string[]): Promise<DueEntries | undefined> {
  const preview = await database.use((session) => readLineSnapshot(session, saleIds));
  const unlimited = { stockLogId: newStockLogId(), units: Number.POSITIVE_INFINITY };
  const { ended } = decideWinners(preview, new Map(preview.sales.map(({ id }) => [id, unlimited]))).changes;
  if (ended.length === 0) return undefined;
  const wanted = new Map<string, number>();
  for (const { saleId, quantity } of ended) addTo(wanted, saleId, quantity);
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
