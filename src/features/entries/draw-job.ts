import { readClock } from '../../../db/deployment.ts';
import type { StoredDraw } from '../../../db/draws.ts';
import { readDraws, saveDrawProgress } from '../../../db/draws.ts';
import { writeEntryChanges } from '../../../db/entry-writes.ts';
import { readSalesToDraw } from '../../../db/line-sales.ts';
import { readLines } from '../../../db/lines.ts';
import { readSales } from '../../../db/sales.ts';
import { EntryChanges } from '../../domain/entry-changes.ts';
import { lineIdOf } from '../../domain/line.ts';
import { groupBy } from '../../domain/maps.ts';
import type { Job } from '../../infra/job.ts';
import { DrawRun, type DrawServices } from './draw-run.ts';
import { withSalesLocked } from './sale-batches.ts';

/** Large draws are made one at a time, which bounds the memory. They have their own job, so that small ones do not wait for them. */
const LARGE_DRAW = 20_000;

/** Gives draws that have closed together their places at the front of their line. From then on their entries are fixed. */
function begin(services: DrawServices, saleIds: string[]): Promise<unknown> {
  return withSalesLocked(services, saleIds, async (session) => {
    const [sales, draws, now] = await Promise.all([
      readSales(session, saleIds),
      readDraws(session, saleIds),
      readClock(session),
    ]);
    const hasClosed = ({ status, closesAt }: StoredDraw): boolean =>
      status === 'closed' || (status === 'open' && +closesAt <= now);
    const closesAt = Number(draws[0]?.closesAt);
    // A sale may have changed since it was listed. The next run then groups it anew.
    const isAsListed = draws.length === saleIds.length && new Set(sales.map(lineIdOf)).size === 1;
    if (!isAsListed || !draws.every((draw) => hasClosed(draw) && +draw.closesAt === closesAt)) return;
    const changes = new EntryChanges(await readLines(session, sales), now);
    const firstPlace = changes.beginDraws(sales);
    await Promise.all([
      writeEntryChanges(session, changes),
      saveDrawProgress(session, saleIds, firstPlace, firstPlace),
    ]);
  });
}

/** Begins the draws that have closed. Resolves to all that are being made, with those that close together in one list. */
async function beginClosedDraws(services: DrawServices): Promise<[StoredDraw, ...StoredDraw[]][]> {
  const due = await services.database.use(readSalesToDraw);
  if (due.length === 0) return [];
  const notBegun = due.filter(({ sale }) => sale.entries.drawStatus !== 'placing');
  for (const together of groupBy(notBegun, ({ sale, closedAt }) => lineIdOf(sale) + closedAt).values()) {
    await begin(
      services,
      together.map(({ sale }) => sale.id),
    );
  }
  const lineIds = new Map(due.map(({ sale }) => [sale.id, lineIdOf(sale)]));
  const draws = await services.database.use((session) => readDraws(session, [...lineIds.keys()]));
  const placing = draws.filter(({ status }) => status === 'placing');
  return [...groupBy(placing, ({ saleId, firstPlace }) => `${lineIds.get(saleId)} ${firstPlace}`).values()];
}

/** Run one job of each size. */
export function drawJob(services: DrawServices, size: 'small' | 'large'): Job {
  return {
    name: `making ${size} draws`,
    pauseMs: size === 'small' ? 100 : 250,
    async runOnce() {
      const failures: unknown[] = [];
      for (const draws of await beginClosedDraws(services)) {
        const entries = draws.reduce((sum, draw) => sum + draw.entries, 0);
        if (size !== (entries < LARGE_DRAW ? 'small' : 'large')) continue;
        // One that fails must not keep the others from being made.
        await DrawRun.make(services, draws).catch((error: unknown) => failures.push(error));
      }
      if (failures.length > 0) throw failures[0];
      return false;
    },
  };
}
