import type { Session } from './session.ts';

/** In the order in which they can befall one order. */
export const EVENT_TYPES = [
  'order.created',
  'order.expired',
  'order.paid',
  'order.shipped',
  'order.received',
  'order.cancelled',
  'payment.refund_due',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

const MAX_EVENTS_A_ROW = 1000;
const ROWS_NUMBERED_AT_ONCE = 1000;

/** An event without its data. The subject is the id of an order or, for a refund, of a payment. */
export interface EventEntry {
  position: number;
  type: EventType;
  subject: string;
  happenedAt: Date;
}

/** One row stands for all of a transaction's events of one type, so a group of orders pays for a single insert. */
export async function recordEvents(session: Session, type: EventType, subjects: string[], now: Date): Promise<void> {
  const rows = [];
  for (let start = 0; start < subjects.length; start += MAX_EVENTS_A_ROW) {
    const part = subjects.slice(start, start + MAX_EVENTS_A_ROW);
    rows.push([type, part.join(), part.length, now]);
  }
  if (rows.length > 0) await session.change('INSERT INTO events (type, subjects, size, created_at) VALUES ?', [rows]);
}

export async function hasUnnumberedEvents(session: Session): Promise<boolean> {
  return (await session.rows('SELECT 1 FROM events WHERE last_position IS NULL LIMIT 1')).length > 0;
}

/**
 * Gives positions to committed events, under the feed's lock. Ids will not do for that: a transaction with a lower
 * one may commit later, behind a reader's back. Resolves to whether more may be waiting.
 */
export async function numberEvents(session: Session): Promise<boolean> {
  const [[feed], rows] = await Promise.all([
    session.rows<{ head: number }>('SELECT head FROM feed FOR UPDATE'),
    session.rows<{ id: number; size: number }>(
      'SELECT id, size FROM events FORCE INDEX (feed_order) WHERE last_position IS NULL ORDER BY id LIMIT ?',
      [ROWS_NUMBERED_AT_ONCE],
    ),
  ]);
  let { head } = feed as { head: number };
  const updates = rows.map(({ id, size }) => {
    head += size;
    return session.change('UPDATE events SET last_position = ? WHERE id = ?', [head, id]);
  });
  await Promise.all([...updates, session.change('UPDATE feed SET head = ?', [head])]);
  return rows.length === ROWS_NUMBERED_AT_ONCE;
}

/** The feed holds the positions after `prunedTo`, up to `head`. */
export async function readFeedEnds(session: Session): Promise<{ prunedTo: number; head: number }> {
  const [ends] = await session.rows('SELECT pruned_to AS prunedTo, head FROM feed');
  return ends as { prunedTo: number; head: number };
}

export async function readEntries(session: Session, after: number, limit: number): Promise<EventEntry[]> {
  const last = after + limit;
  const rows = await session.rows<{ type: EventType; subjects: string; first: number; happenedAt: Date }>(
    `SELECT type, subjects, last_position - size + 1 AS first, created_at AS happenedAt FROM events
     WHERE last_position > ? AND last_position < ? AND last_position - size < ? ORDER BY last_position`,
    [after, last + MAX_EVENTS_A_ROW, last],
  );
  return rows
    .flatMap(({ type, subjects, first, happenedAt }) =>
      subjects.split(',').map((subject, index) => ({ position: first + index, type, subject, happenedAt })),
    )
    .filter(({ position }) => position > after && position <= last);
}
