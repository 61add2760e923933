import { recordActions } from '../../../db/actions.ts';
import { readClock } from '../../../db/deployment.ts';
import { readEntries } from '../../../db/entries.ts';
import { writeEntryChanges } from '../../../db/entry-writes.ts';
import { readLines } from '../../../db/lines.ts';
import { readSales } from '../../../db/sales.ts';
import { Session } from '../../../db/session.ts';
import type { Act, LoggedChange } from '../../domain/action.ts';
import { changeOf } from '../../domain/action.ts';
import type { Entry, EntryEnding } from '../../domain/entry.ts';
import { NO_SUCH_ENTRY } from '../../domain/entry.ts';
import { EntryChanges } from '../../domain/entry-changes.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import { Refusal } from '../../domain/refusal.ts';
import type { Sale } from '../../domain/sale.ts';
import { batchedUnderLocks, type LockingServices } from './sale-batches.ts';

export interface EndRequest {
  entry: Pick<Entry, 'id' | 'saleId'>;
  ending: EntryEnding;
  /** Set when staff ask. */
  act?: Act | undefined;
}

/** The caller holds the sales' locks. Each request gets its entry as it then is, or a refusal if that has ended otherwise. */
export async function endAll(session: Session, requests: EndRequest[]): Promise<(Entry | Refusal)[]> {
  const named = requests.map(({ entry }) => entry);
  const [sales, stored, now] = await Promise.all([
    readSales(session, saleIdsOf(named)),
    readEntries(
      session,
      named.map(({ id }) => id),
    ),
    readClock(session),
  ]);
  const changes = new EntryChanges(await readLines(session, sales), now);
  const salesById = new Map(sales.map((sale) => [sale.id, sale]));
  const entries = new Map(stored.map((entry) => [entry.id, entry]));
  const logged: LoggedChange[] = [];
  const results = requests.map(({ entry: { id }, ending, act }) => {
    const entry = entries.get(id);
    if (!entry) return NO_SUCH_ENTRY;
    if (entry.status === ending.status) return entry;
    if (entry.status !== 'waiting')
      return new Refusal('wrong_status', `The entry's status is ${entry.status}, not waiting.`);
    const ended = changes.end(salesById.get(entry.saleId) as Sale, entry, ending);
    entries.set(id, ended);
    if (act) logged.push(...changeOf(act, id, { status: entry.status }, { status: ended.status }));
    return ended;
  });
  await Promise.all([writeEntryChanges(session, changes), recordActions(session, logged)]);
  return results;
}

/** For withdrawals and rejections. A repeat changes nothing. */
export function createEndEntry(services: LockingServices): (request: EndRequest) => Promise<Entry | Refusal> {
  return batchedUnderLocks(services, ({ entry }: EndRequest) => entry.saleId, endAll);
}
