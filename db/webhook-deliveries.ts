import type { EventType } from '../src/domain/event.ts';
import { readStoredEvents, type StoredEvent } from './events.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import { withLocks } from './locks.ts';
import type { Page, PageRequest, Session } from './session.ts';

export interface WebhookDelivery extends StoredEvent {
  /** Attempts that an operator asked for are not counted, so that they do not use up the schedule. */
  scheduledFailures: number;
}

export interface FailingWebhook {
  eventId: string;
  type: EventType;
  failures: number;
  lastError: string;
  nextAttemptAt: Date | null;
}

/** Moves the next events of the feed into the queue, and resolves to their number. */
export async function queueDeliveries(session: Session, limit: number): Promise<number> {
  const [{ queuedTo }] = (await withLocks(session, { feed: true }, () =>
    session.query('SELECT webhooks_queued_to AS queuedTo FROM feed'),
  )) as [{ queuedTo: number }];
  const entries = await readStoredEvents(session, queuedTo, limit);
  const last = entries.at(-1);
  if (!last) return 0;
  await Promise.all([
    // The first attempt is due from the event's own time, so it goes before the retries of failed deliveries.
    session.execute(
      'INSERT INTO webhook_deliveries (position, type, subject, snapshot, happened_at, next_attempt_at) VALUES ?',
      [
        entries.map(({ position, type, subject, snapshot, happenedAt }) => [
          position,
          type,
          subject,
          toJsonColumn(snapshot),
          happenedAt,
          happenedAt,
        ]),
      ],
    ),
    session.execute('UPDATE feed SET webhooks_queued_to = ?', [last.position]),
  ]);
  return entries.length;
}

/** Takes deliveries that are due. If their sender dies, they fall due again after `leaseSeconds`. */
export async function claimDeliveries(
  session: Session,
  limit: number,
  leaseSeconds: number,
): Promise<WebhookDelivery[]> {
  const due = await session.query<WebhookDelivery>(
    `SELECT position, type, subject, snapshot, happened_at AS happenedAt, failures - manual_failures AS scheduledFailures
     FROM webhook_deliveries FORCE INDEX (due_deliveries)
     WHERE next_attempt_at <= NOW(3) ORDER BY next_attempt_at LIMIT ? FOR UPDATE`,
    [limit],
  );
  if (due.length === 0) return due;
  await session.execute(
    'UPDATE webhook_deliveries SET sending = TRUE, next_attempt_at = NOW(3) + INTERVAL ? SECOND WHERE position IN (?)',
    [leaseSeconds, due.map(({ position }) => position)],
  );
  return due.map((delivery) => ({ ...delivery, snapshot: fromJsonColumn(delivery.snapshot) }));
}

export async function deleteDeliveries(session: Session, positions: number[]): Promise<void> {
  if (positions.length > 0) await session.execute('DELETE FROM webhook_deliveries WHERE position IN (?)', [positions]);
}

/** Makes it due again, with no failure counted against it. */
export function releaseDelivery(session: Session, position: number): Promise<unknown> {
  return session.execute('UPDATE webhook_deliveries SET sending = FALSE, next_attempt_at = NOW(3) WHERE position = ?', [
    position,
  ]);
}

/** With no `retrySeconds` the delivery is given up. After an attempt that an operator asked for, the schedule goes on as it was. */
export async function recordFailure(
  session: Session,
  position: number,
  error: string,
  retrySeconds: number | undefined,
): Promise<void> {
  await session.execute(
    `UPDATE webhook_deliveries SET failures = failures + 1, last_error = LEFT(?, 255),
       next_attempt_at = IF(is_manual, scheduled_at, NOW(3) + INTERVAL ? SECOND),
       manual_failures = manual_failures + is_manual, is_manual = FALSE, sending = FALSE
     WHERE position = ?`,
    [error, retrySeconds ?? null, position],
  );
}

/** Makes up to `limit` failed deliveries due now, and resolves to their number. One that is being sent is left alone. */
export function retryFailed(session: Session, limit: number): Promise<number> {
  return session.execute(
    `UPDATE webhook_deliveries SET is_manual = TRUE, scheduled_at = next_attempt_at, next_attempt_at = NOW(3)
     WHERE failures > 0 AND NOT sending AND NOT is_manual AND (next_attempt_at IS NULL OR next_attempt_at > NOW(3)) LIMIT ?`,
    [limit],
  );
}

export function listFailingWebhooks(session: Session, page: PageRequest): Promise<Page<FailingWebhook>> {
  return session.page<FailingWebhook>(
    {
      table: 'webhook_deliveries',
      columns:
        'CAST(position AS CHAR) AS eventId, type, failures, last_error AS lastError, next_attempt_at AS nextAttemptAt',
      key: 'position',
      keyOf: ({ eventId }) => eventId,
      condition: 'failures > 0',
    },
    {},
    page,
  );
}
