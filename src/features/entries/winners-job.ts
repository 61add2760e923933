import { isLockTimeout } from '../../../db/database.ts';
import { readServableSaleIds } from '../../../db/line-sales.ts';
import { findDueEntries } from '../../../producers/entry-group.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import { SharedMessage } from '../../../producers/shared-message.ts';
import { TransactionalSend } from '../../../producers/transactional-send.ts';
import type { Entry } from '../../domain/entry.ts';
import type { Job } from '../../infra/job.ts';

/** Turns the first entries that fit the free units into orders, through the four steps. Any number of workers may run it. */
export function winnersJob(pipeline: Pipeline): Job {
  const { database, lockedRows } = pipeline;
  return {
    name: 'giving units to entries',
    pauseMs: 100,
    async runOnce() {
      const saleIds = await database.use(readServableSaleIds);
      const due = saleIds.length > 0 && (await findDueEntries(pipeline, saleIds));
      if (!due) return false;
      const send = new TransactionalSend<Entry>(pipeline, new SharedMessage(pipeline, due.sales));
      try {
        await send.prepare();
        const { results = [], finished } = await send.commit(due.sales, due.group);
        // The next round needs the units that this one has held in Redis and not used.
        await finished;
        return results.length > 0;
      } catch (error) {
        if (!isLockTimeout(error)) throw error;
        await lockedRows.sale.find(due.sales.map(({ id }) => id));
        return false;
      }
    },
  };
}
