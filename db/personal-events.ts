// Finds the events that hold copies of an order's personal fields, so that an erasure need not scan them all.

import mysql from 'mysql2';
import { withoutPersonalFields } from '../src/domain/erasure.ts';
import type { EventType, Snapshot } from '../src/domain/event.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import type { Session } from './session.ts';

export interface PersonalEvent {
  orderId: string;
  type: EventType;
  at: Date;
  snapshot: Snapshot;
}

interface Row extends Pick<PersonalEvent, 'type' | 'at'> {
  id: number;
  subjects: string;
  snapshots: Snapshot[];
}

/** For the row of events that this session has just inserted. */
export function indexLastEvents(session: Session, orderIds: string[]): Promise<unknown> {
  const rows = [...new Set(orderIds)].map((orderId) => `(LAST_INSERT_ID(), ${mysql.escape(orderId)})`);
  return session.execute(`INSERT INTO personal_events (event_id, order_id) VALUES ${rows.join()}`);
}

async function readRows(session: Session, orderIds: string[], lock = ''): Promise<Row[]> {
  const found = await session.query<{ id: number }>(
    'SELECT DISTINCT event_id AS id FROM personal_events WHERE order_id IN (?)',
    [orderIds],
  );
  if (found.length === 0) return [];
  const rows = await session.query<Row>(
    `SELECT id, type, created_at AS at, subjects, snapshots FROM events FORCE INDEX (PRIMARY) WHERE id IN (?) ORDER BY id ${lock}`,
    [found.map(({ id }) => id)],
  );
  return rows.map((row) => ({ ...row, snapshots: fromJsonColumn(row.snapshots) }));
}

export async function readPersonalEvents(session: Session, orderIds: string[]): Promise<PersonalEvent[]> {
  if (orderIds.length === 0) return [];
  const wanted = new Set(orderIds);
  return (await readRows(session, orderIds)).flatMap(({ type, at, subjects, snapshots }) =>
    subjects
      .split(',')
      .flatMap((orderId, index) =>
        wanted.has(orderId) ? { orderId, type, at, snapshot: snapshots[index] ?? null } : [],
      ),
  );
}

/** Also in the webhooks that wait. The caller holds the feed's lock, under which those are copied. Resolves to the events changed. */
export async function erasePersonalEvents(session: Session, orderIds: string[]): Promise<number> {
  if (orderIds.length === 0) return 0;
  const wanted = new Set(orderIds);
  const [rows, deliveries] = await Promise.all([
    readRows(session, orderIds, 'FOR UPDATE'),
    session.query<{ position: number; snapshot: Snapshot }>(
      'SELECT position, snapshot FROM webhook_deliveries WHERE subject IN (?) AND snapshot IS NOT NULL',
      [orderIds],
    ),
  ]);
  const [erased] = await Promise.all([
    session.execute('DELETE FROM personal_events WHERE order_id IN (?)', [orderIds]),
    ...rows.map(({ id, subjects, snapshots }) => {
      const kept = subjects.split(',').map((orderId, index) => {
        const snapshot = snapshots[index] ?? null;
        return wanted.has(orderId) ? withoutPersonalFields(snapshot) : snapshot;
      });
      return session.execute('UPDATE events SET snapshots = ? WHERE id = ?', [toJsonColumn(kept), id]);
    }),
    ...deliveries.map(({ position, snapshot }) =>
      session.execute('UPDATE webhook_deliveries SET snapshot = ? WHERE position = ?', [
        toJsonColumn(withoutPersonalFields(fromJsonColumn(snapshot))),
        position,
      ]),
    ),
  ]);
  return erased;
}
