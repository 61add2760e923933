import type { Database } from '../../../db/database.ts';
import { hasUnnumberedEvents, numberEvents, readFeedEnds, readStoredEvents } from '../../../db/events.ts';
import { Refusal } from '../../domain/refusal.ts';
import { type FeedEvent, readEventBodies } from './event-data.ts';

/** Brings committed events into the feed, and says if more may wait. Readers do this, so no order pays for it. */
export async function advanceFeed(database: Database): Promise<boolean> {
  return (await database.use(hasUnnumberedEvents)) && database.transaction(numberEvents);
}

export async function readFeed(
  database: Database,
  cursor: number | undefined,
  limit: number,
): Promise<{ data: FeedEvent[]; next: string } | Refusal> {
  await advanceFeed(database);
  return database.snapshot(async (session) => {
    const { prunedTo, head } = await readFeedEnds(session);
    const after = cursor ?? prunedTo;
    if (after < prunedTo) {
      const message = `is older than RETENTION_DAYS, and events were missed. Catch up from the orders, then go on from ${prunedTo}`;
      return Refusal.invalid({ field: 'after', message });
    }
    if (after > head) return Refusal.invalid({ field: 'after', message: `is past the end of the feed, ${head}` });
    const events = await readStoredEvents(session, after, limit);
    return { data: await readEventBodies(session, events), next: String(events.at(-1)?.position ?? after) };
  });
}
