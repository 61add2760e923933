import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Database } from '../../../db/database.ts';
import type { StoredDraw } from '../../../db/draws.ts';
import { readDraws } from '../../../db/draws.ts';
import { listEntries } from '../../../db/entries.ts';
import { readDrawnEntries } from '../../../db/line-places.ts';
import { closeRehearsalDraws } from '../../../db/rehearsal-draws.ts';
import { readSales } from '../../../db/sales.ts';
import type { Page } from '../../../db/session.ts';
import type { Entry } from '../../domain/entry.ts';
import type { DrawnEntry } from '../../domain/verify-draw.ts';
import { findDrawFault } from '../../domain/verify-draw.ts';
import { SetupError } from '../../infra/setup-error.ts';
import type { Buyers } from './buyers.ts';

const POLL_MS = 100;
const STALL_MS = 90_000;
const ROWS_PER_READ = 1000;

export interface DrawReport {
  entries: number;
  entriesPerSecond: number;
  /** From the closing of the draw until its winners had their orders. */
  secondsToOrders: number;
  /** And until all its entries had their places. */
  secondsToList: number;
}

/** Closes the draws now, and waits until the workers have made them and all their orders. */
export async function closeAndAwait(
  database: Database,
  saleIds: string[],
  orders: number,
  signal: AbortSignal,
): Promise<Pick<DrawReport, 'secondsToOrders' | 'secondsToList'>> {
  await database.transaction((session) => closeRehearsalDraws(session, saleIds));
  const closedAt = performance.now();
  let [secondsToOrders, secondsToList, lastProgress, movedAt] = [0, 0, '', closedAt];
  while (!secondsToOrders || !secondsToList) {
    await sleep(POLL_MS, undefined, { signal });
    const [sales, draws] = await database.use((session) =>
      Promise.all([readSales(session, saleIds), readDraws(session, saleIds)]),
    );
    const seconds = Math.ceil(performance.now() - closedAt) / 1000;
    const claimed = sales.reduce((sum, sale) => sum + sale.claimed, 0);
    if (claimed >= orders) secondsToOrders ||= seconds;
    if (draws.every(({ status }) => status === 'drawn')) secondsToList ||= seconds;
    const progress = `${claimed} ${draws.map(({ nextPlace }) => nextPlace).join()}`;
    if (progress !== lastProgress) [lastProgress, movedAt] = [progress, performance.now()];
    if (performance.now() - movedAt > STALL_MS) {
      throw new SetupError(
        `The draw made no progress for ${STALL_MS / 1000} s. Check that a worker runs, and its log.`,
      );
    }
  }
  return { secondsToOrders, secondsToList };
}

/** Where one sale's draw is not what its seed gives, or its winners are not its first entries. Adds its entries' ids to `drawn`. */
async function judgeOne(
  database: Database,
  draw: StoredDraw,
  drawn: Set<string>,
): Promise<{ won: number; problems: string[] }> {
  const { saleId, seed, entries } = draw;
  const line: DrawnEntry[] = [];
  for (let first = 1; first <= entries; first += ROWS_PER_READ) {
    line.push(
      ...(await database.use((session) => readDrawnEntries(session, saleId, first, first + ROWS_PER_READ - 1))),
    );
  }
  for (const { id } of line) drawn.add(id);
  const fault = await findDrawFault({ seed: seed.toString('hex'), commitment: hash('sha256', seed), entries }, line);
  const problems = fault ? [`wrong_draw: ${fault}`] : [];

  const winners: Entry[] = [];
  for (let after: string | null | undefined; after !== null; ) {
    const request = { limit: ROWS_PER_READ, after };
    const page: Page<Entry> = await database.use((session) => listEntries(session, { saleId, status: 'won' }, request));
    winners.push(...page.data);
    after = page.next;
  }
  const late = winners.filter(({ number }) => Number(number) > winners.length).length;
  if (late > 0)
    problems.push(`line_jumped: ${late} winners of sale ${saleId} are not among its first ${winners.length}`);
  return { won: winners.length, problems };
}

/** As `compareOrders`, for a rehearsal of a draw. */
export async function compareDraws(
  database: Database,
  saleIds: string[],
  buyers: Buyers,
  expected: number,
): Promise<{ stored: number; problems: string[] }> {
  const [drawn, problems] = [new Set<string>(), [] as string[]];
  let stored = 0;
  for (const draw of await database.use((session) => readDraws(session, saleIds))) {
    const judged = await judgeOne(database, draw, drawn);
    stored += judged.won;
    problems.push(...judged.problems);
  }
  const matching = [...buyers.toldIds.values()].flat().filter((id) => drawn.has(id)).length;
  if (stored !== expected) problems.push(`wrong_count: ${stored} entries have won, not ${expected}`);
  if (buyers.told > matching) problems.push(`lost_entry: ${buyers.told - matching} buyers' entries did not take part`);
  if (drawn.size > matching)
    problems.push(`untold_entry: ${drawn.size - matching} entries were not told to their buyers`);
  return { stored, problems };
}
