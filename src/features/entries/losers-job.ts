import { readClock } from '../../../db/deployment.ts';
import { readWaitingEntryIds } from '../../../db/entries.ts';
import { readPlacedEntryIds } from '../../../db/line-places.ts';
import { readEndedSaleIds } from '../../../db/line-sales.ts';
import { readSales } from '../../../db/sales.ts';
import { Session } from '../../../db/session.ts';
import { hasEnded } from '../../domain/sale.ts';
import type { BackgroundPace } from '../../infra/background-pace.ts';
import type { Job } from '../../infra/job.ts';
import { endAll } from './end-entries.ts';
import { type LockingServices, withSalesLocked } from './sale-batches.ts';

const ENTRIES_AT_ONCE = 1000;

/** Resolves to how many it marked. */
async function markLost(session: Session, saleId: string): Promise<number> {
  const [[sale], now, placed] = await Promise.all([
    readSales(session, [saleId]),
    readClock(session),
    readPlacedEntryIds(session, saleId, ENTRIES_AT_ONCE),
  ]);
  if (!sale || !hasEnded(sale, now)) return 0;
  // Entries have no places if their sale ended before its draw.
  const ids = placed.length > 0 ? placed : await readWaitingEntryIds(session, saleId, ENTRIES_AT_ONCE);
  await endAll(
    session,
    ids.map((id) => ({ entry: { id, saleId }, ending: { status: 'lost' } })),
  );
  return ids.length;
}

/** Marks the entries that still wait when their sale ends, each with its event. */
export function losersJob(services: LockingServices & { pace: BackgroundPace }): Job {
  return {
    name: 'ending the entries of ended sales',
    pauseMs: 250,
    async runOnce() {
      let hasMore = false;
      for (const saleId of await services.database.use(readEndedSaleIds)) {
        const marked = await services.pace.run(() =>
          withSalesLocked(services, [saleId], (session) => markLost(session, saleId)),
        );
        hasMore ||= marked === ENTRIES_AT_ONCE;
      }
      return hasMore;
    },
  };
}
