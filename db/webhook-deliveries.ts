import { type EventEntry, readEntries } from './events.ts';
import type { Page, PageRequest, Session } from './session.ts';

export interface WebhookDelivery extends EventEntry {
  failures: number;
}

export interface FailingWebhook {
  eventId: string;
  type: string;
  failures: number;
  lastError: string;
  nextAttemptAt: Date | null;
}

/** Moves the next events of the feed into the queue, and resolves to their number. */
export async function queueDeliveries(session: Session, limit: number): Promise<number> {
  const [{ queuedTo }] = (await session.rows('SELECT webhooks_queued_to AS queuedTo FROM feed FOR UPDATE')) as [
    { queuedTo: number },
  ];
  const entries = await readEntries(session, queuedTo, limit);
  if (entries.length === 0) return 0;
  await Promise.all([
    // Due since it happened, so that it goes before the retries of failed ones.
    session.change('INSERT INTO webhook_deliveries (position, type, subject, happened_at, next_attempt_at) VALUES ?', [
      entries.map(({ position, type, subject, happenedAt }) => [position, type, subject, happenedAt, happenedAt]),
    ]),
    session.change('UPDATE feed SET webhooks_queued_to = ?', [queuedTo + entries.length]),
  ]);
  return entries.length;
}

/** Takes deliveries that are due. If their sender dies, they fall due again after `leaseSeconds`. */
export async function claimDeliveries(
  session: Session,
  limit: number,
  leaseSeconds: number,
): Promise<WebhookDelivery[]> {
  const due = await session.rows<WebhookDelivery>(
    `SELECT position, type, subject, happened_at AS happenedAt, failures FROM webhook_deliveries FORCE INDEX (due_deliveries)
     WHERE next_attempt_at <= NOW(3) ORDER BY next_attempt_at LIMIT ? FOR UPDATE SKIP LOCKED`,
    [limit],
  );
  if (due.length === 0) return due;
  await session.change(
    'UPDATE webhook_deliveries SET next_attempt_at = NOW(3) + INTERVAL ? SECOND WHERE position IN (?)',
    [leaseSeconds, due.map(({ position }) => position)],
  );
  return due;
}

export async function deleteDeliveries(session: Session, positions: number[]): Promise<void> {
  if (positions.length > 0) await session.change('DELETE FROM webhook_deliveries WHERE position IN (?)', [positions]);
}

/** With no `retrySeconds` the delivery is given up, until an operator asks for it again. */
export async function recordFailure(
  session: Session,
  position: number,
  error: string,
  retrySeconds: number | undefined,
): Promise<void> {
  await session.change(
    `UPDATE webhook_deliveries SET failures = failures + 1, last_error = LEFT(?, 255),
       next_attempt_at = NOW(3) + INTERVAL ? SECOND WHERE position = ?`,
    [error, retrySeconds ?? null, position],
  );
}

/** Makes up to `limit` failed deliveries due now, and resolves to their number. */
export function retryFailed(session: Session, limit: number): Promise<number> {
  return session.change(
    `UPDATE webhook_deliveries SET next_attempt_at = NOW(3)
     WHERE failures > 0 AND (next_attempt_at IS NULL OR next_attempt_at > NOW(3)) LIMIT ?`,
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
