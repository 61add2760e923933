import { setTimeout } from 'node:timers/promises';
import type { Database } from '../../../db/database.ts';
import { forgetErasedBuyers } from '../../../db/erased-buyers.ts';
import { pruneOutages } from '../../../db/outages.ts';
import { pruneEvents, pruneFailures, pruneStockLogs } from '../../../db/pruning.ts';
import type { Job } from '../../infra/job.ts';
import type { Settings } from '../../infra/settings.ts';
import { advanceFeed } from '../events/feed.ts';

/** The pause between batches. All the rows of an old rush become old together, perhaps during a new rush. */
const PAUSE_MS = 250;

export function pruningJob(
  database: Database,
  settings: Pick<Settings, 'RETENTION_DAYS' | 'WEBHOOK_URL' | 'BROKER_EVENTS'>,
): Job {
  const days = settings.RETENTION_DAYS;
  const readers = { webhooks: settings.WEBHOOK_URL !== undefined, broker: settings.BROKER_EVENTS };
  return {
    name: 'pruning',
    pauseMs: 60_000,
    async runOnce() {
      await database.use(pruneOutages);
      const more = [
        // Events are pruned by their position, which only a reader of the feed gives them. There may be no other reader.
        await advanceFeed(database),
        await database.transaction((session) => pruneStockLogs(session, days)),
        await database.transaction((session) => pruneEvents(session, days, readers)),
        await database.transaction((session) => forgetErasedBuyers(session)),
        await database.transaction((session) => pruneFailures(session, days)),
      ].includes(true);
      if (more) await setTimeout(PAUSE_MS);
      return more;
    },
  };
}
