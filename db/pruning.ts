// Each function removes one batch of what is older than `days`, and resolves to whether there may be more.
// The large tables are read from their oldest end by a key, so a run that finds nothing costs next to nothing.
import { withLocks } from './locks.ts';
import type { Session } from './session.ts';

const ROWS_PER_BATCH = 1000;
/** A row names up to a thousand events. */
const EVENT_ROWS_PER_BATCH = 100;
const CUT_OFF = 'NOW(3) - INTERVAL ? DAY';

/** The sum of each sale's pruned logs is kept, for the audit. */
export async function pruneStockLogs(session: Session, days: number): Promise<boolean> {
  const old = await session.query<{ id: string }>(
    `SELECT id FROM (SELECT id, unsettled, created_at FROM stock_logs ORDER BY id LIMIT ?) oldest
     WHERE unsettled = 0 AND created_at < ${CUT_OFF}`,
    [ROWS_PER_BATCH, days],
  );
  if (old.length === 0) return false;
  const ids = old.map(({ id }) => id);
  // Another worker may be pruning the same rows. Under the lock they are either all there or gone, so none is added twice.
  await withLocks(session, { stockLogs: ids }, () =>
    Promise.all([
      session.execute(
        `INSERT INTO pruned_stock_logs (sale_id, quantity, last_id)
       SELECT * FROM (SELECT sale_id, SUM(IF(status = 'committed', quantity, 0)) AS more, MAX(id) AS latest
         FROM stock_logs WHERE id IN (?) GROUP BY sale_id) batch
       ON DUPLICATE KEY UPDATE quantity = quantity + more, last_id = GREATEST(last_id, latest)`,
        [ids],
      ),
      session.execute('DELETE FROM stock_logs WHERE id IN (?)', [ids]),
    ]),
  );
  return true;
}

/** Prunes from the start of the feed only, so it has no gap. An event stays until the `readers` that are switched on have taken it. */
export async function pruneEvents(
  session: Session,
  days: number,
  readers: { webhooks: boolean; broker: boolean },
): Promise<boolean> {
  const rows = await session.query<{ position: number; old: 0 | 1 }>(
    `SELECT last_position AS position,
       created_at < ${CUT_OFF} AND (? OR last_position <= (SELECT webhooks_queued_to FROM feed))
         AND (? OR last_position <= (SELECT broker_sent_to FROM feed)) AS old
     FROM events WHERE last_position IS NOT NULL ORDER BY last_position LIMIT ?`,
    [days, !readers.webhooks, !readers.broker, EVENT_ROWS_PER_BATCH],
  );
  const firstKept = rows.findIndex(({ old }) => !old);
  const last = (firstKept < 0 ? rows : rows.slice(0, firstKept)).at(-1)?.position;
  if (!last) return false;
  await Promise.all([
    session.execute(
      'UPDATE feed SET pruned_to = GREATEST(pruned_to, ?), webhooks_queued_to = GREATEST(webhooks_queued_to, ?)',
      [last, last],
    ),
    session.execute(
      'DELETE personal_events FROM events STRAIGHT_JOIN personal_events ON event_id = id WHERE last_position <= ?',
      [last],
    ),
    session.execute('DELETE FROM events WHERE last_position <= ?', [last]),
  ]);
  return true;
}

/** Prunes webhooks that were given up, and dead-lettered messages. */
export async function pruneFailures(session: Session, days: number): Promise<boolean> {
  const counts = await Promise.all([
    session.execute(
      `DELETE delivery FROM (SELECT position FROM webhook_deliveries FORCE INDEX (due_deliveries)
         WHERE next_attempt_at IS NULL ORDER BY position LIMIT ?) oldest
       STRAIGHT_JOIN webhook_deliveries delivery ON delivery.position = oldest.position
       WHERE next_attempt_at IS NULL AND happened_at < ${CUT_OFF}`,
      [ROWS_PER_BATCH, days],
    ),
    session.execute(`DELETE FROM unreadable_messages WHERE created_at < ${CUT_OFF} LIMIT ?`, [days, ROWS_PER_BATCH]),
  ]);
  return counts.includes(ROWS_PER_BATCH);
}
