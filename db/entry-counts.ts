// How many entries got each status, and when. The console reads these in place of a million entries.
import { ENTRY_STATUSES, type EntryStatus } from '../src/domain/entry.ts';
import type { SaleChange } from '../src/domain/entry-changes.ts';
import type { Session } from './session.ts';

const PERIOD_SECONDS = 10;
const MOST_POINTS = 120;
const SECONDS = "TIMESTAMPDIFF(SECOND, '1970-01-01', period)";

export interface EntryStats {
  /** By their status now. */
  entries: Record<EntryStatus, number>;
  /** The winners, by the status of their orders. `paid` includes those that are shipped or received. */
  winners: Record<'unpaid' | 'paid' | 'ended', number>;
  stepSeconds: number;
  /** The entries that were made in each step of time. A step with none is left out. */
  made: { at: Date; entries: number }[];
}

export async function addEntryCounts(session: Session, changes: SaleChange[], now: number): Promise<void> {
  const period = new Date(now - (now % (PERIOD_SECONDS * 1000)));
  const rows = changes.flatMap(({ sale, statuses }) =>
    Array.from(statuses, ([status, entries]) => [sale.id, status, period, entries]),
  );
  if (rows.length === 0) return;
  await session.execute(
    'INSERT INTO entry_counts (sale_id, status, period, entries) VALUES ? ON DUPLICATE KEY UPDATE entries = entries + VALUES(entries)',
    [rows],
  );
}

/** The session must read one snapshot. */
export async function readEntryStats(session: Session, saleId: string): Promise<EntryStats> {
  const [sums, [winners]] = await Promise.all([
    session.query<{ status: EntryStatus; entries: number; seconds: number }>(
      `SELECT status, SUM(entries) AS entries, MAX(${SECONDS}) - MIN(${SECONDS}) AS seconds
       FROM entry_counts WHERE sale_id = ? GROUP BY status`,
      [saleId],
    ),
    session.query<EntryStats['winners']>(
      `SELECT COALESCE(SUM(o.status = 'unpaid'), 0) AS unpaid, COALESCE(SUM(o.status IN ('paid', 'shipped', 'received')), 0) AS paid,
         COALESCE(SUM(o.status IN ('cancelled', 'expired')), 0) AS ended
       FROM entries e FORCE INDEX (entries_in_status) STRAIGHT_JOIN orders o ON o.id = order_id
       WHERE e.sale_id = ? AND e.status = 'won'`,
      [saleId],
    ),
  ]);
  const entries = Object.fromEntries(ENTRY_STATUSES.map((status) => [status, 0])) as EntryStats['entries'];
  for (const { status, entries: count } of sums) {
    entries[status] += count;
    if (status !== 'waiting') entries.waiting -= count;
  }
  const seconds = sums.find(({ status }) => status === 'waiting')?.seconds ?? 0;
  const stepSeconds = PERIOD_SECONDS * (1 + Math.floor(seconds / PERIOD_SECONDS / MOST_POINTS));
  const steps = await session.query<{ step: number; entries: number }>(
    `SELECT ${SECONDS} DIV ? AS step, SUM(entries) AS entries FROM entry_counts
     WHERE sale_id = ? AND status = 'waiting' GROUP BY 1 ORDER BY 1`,
    [stepSeconds, saleId],
  );
  const made = steps.map(({ step, entries: count }) => ({ at: new Date(step * stepSeconds * 1000), entries: count }));
  return { entries, winners: winners as EntryStats['winners'], stepSeconds, made };
}
