import { hasPersonalFields } from '../src/domain/erasure.ts';
import type { EventType, Snapshot } from '../src/domain/event.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import { withLocks } from './locks.ts';
import { indexLastEvents } from './personal-events.ts';
import type { Session } from './session.ts';

const MAX_EVENTS_PER_ROW = 1000;
const ROWS_NUMBERED_AT_ONCE = 1000;
/** Microseconds since 2026, which have at most 15 digits until 2057. */
const CLOCK_POSITION = "TIMESTAMPDIFF(MICROSECOND, '2026-01-01', NOW(6))";

/** An event without its data. The subject is the id of an order or an entry, or of a refund that the snapshot lacks. */
export interface StoredEvent {
  position: number;
  type: EventType;
  subject: string;
  snapshot: Snapshot;
  happenedAt: Date;
}

/** One row stands for all of a transaction's events of one type, so a group of orders pays for a single insert. */
export async function recordEvents(
  session: Session,
  type: EventType,
  subjects: string[],
  now: Date,
  snapshots: Snapshot[] = [],
): Promise<void> {
  const writes: Promise<unknown>[] = [];
  for (let start = 0; start < subjects.length; start += MAX_EVENTS_PER_ROW) {
    const part = subjects.slice(start, start + MAX_EVENTS_PER_ROW);
    const theirs = snapshots.slice(start, start + MAX_EVENTS_PER_ROW);
    const row = [type, part.join(), toJsonColumn(theirs.some(Boolean) ? theirs : null), part.length, now];
    writes.push(session.execute('INSERT INTO events (type, subjects, snapshots, size, created_at) VALUES (?)', [row]));
    const personal = theirs.flatMap((snapshot, index) => (hasPersonalFields(snapshot) ? (part[index] as string) : []));
    if (personal.length > 0) writes.push(indexLastEvents(session, personal));
  }
  await Promise.all(writes);
}

export async function hasUnnumberedEvents(session: Session): Promise<boolean> {
  return (await session.query('SELECT 1 FROM events WHERE last_position IS NULL LIMIT 1')).length > 0;
}

/**
 * Gives positions to committed events, under the feed's lock. The rows' ids cannot serve: a transaction with a lower
 * id may commit later, and a reader would skip it. Positions never lag behind the clock, so a database that was restored
 * from a backup goes on above every position that it gave out and has forgotten. Resolves to whether more may be waiting.
 */
export async function numberEvents(session: Session): Promise<boolean> {
  const [ends, rows] = await withLocks(session, { feed: true }, () =>
    Promise.all([
      readFeedEnds(session),
      session.query<{ id: number; size: number }>(
        'SELECT id, size FROM events FORCE INDEX (feed_order) WHERE last_position IS NULL ORDER BY id LIMIT ?',
        [ROWS_NUMBERED_AT_ONCE],
      ),
    ]),
  );
  let { head } = ends;
  const updates = rows.map(({ id, size }) => {
    head += size;
    return session.execute('UPDATE events SET last_position = ? WHERE id = ?', [head, id]);
  });
  await Promise.all([...updates, session.execute('UPDATE feed SET head = ?', [head])]);
  return rows.length === ROWS_NUMBERED_AT_ONCE;
}

/** The feed holds positions after `prunedTo` and up to `head`, with gaps. */
export async function readFeedEnds(session: Session): Promise<{ prunedTo: number; head: number }> {
  const [ends] = await session.query(
    `SELECT pruned_to AS prunedTo, GREATEST(head, ${CLOCK_POSITION}) AS head FROM feed`,
  );
  return ends as { prunedTo: number; head: number };
}

/** The position of the row that holds the last of the next `limit` events. */
async function findLastRow(session: Session, after: number, limit: number): Promise<number> {
  const rows = await session.query<{ last: number; size: number }>(
    'SELECT last_position AS last, size FROM events FORCE INDEX (feed_order) WHERE last_position > ? ORDER BY last_position LIMIT ?',
    [after, limit],
  );
  let events = 0;
  const full = rows.find(({ last, size }) => (events += Math.min(size, last - after)) >= limit);
  return (full ?? rows.at(-1))?.last ?? after;
}

interface EventRow extends Pick<StoredEvent, 'type' | 'happenedAt'> {
  subjects: string;
  snapshots: Snapshot[] | null;
  first: number;
}

export async function readStoredEvents(session: Session, after: number, limit: number): Promise<StoredEvent[]> {
  const rows = await session.query<EventRow>(
    `SELECT type, subjects, snapshots, last_position - size + 1 AS first, created_at AS happenedAt FROM events
     WHERE last_position > ? AND last_position <= ? ORDER BY last_position`,
    [after, await findLastRow(session, after, limit)],
  );
  return rows
    .flatMap(({ type, subjects, first, happenedAt, ...row }) => {
      const snapshots = fromJsonColumn(row.snapshots);
      return subjects.split(',').map((subject, index) => ({
        position: first + index,
        type,
        subject,
        snapshot: snapshots?.[index] ?? null,
        happenedAt,
      }));
    })
    .filter(({ position }) => position > after)
    .slice(0, limit);
}
