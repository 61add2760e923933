// How far Stripe's own list of events has been read.
import type { Session } from './session.ts';

/** Resolves to the times from and to which to read, unless a worker has begun to within the last `everySeconds`. */
export async function claimEventSpan(
  session: Session,
  everySeconds: number,
): Promise<{ from: Date; to: Date } | undefined> {
  const [, found, [span]] = await Promise.all([
    session.execute('INSERT INTO stripe_cursor VALUES (1, NOW(3), NOW(3)) ON DUPLICATE KEY UPDATE id = id'),
    // A time that is too far ahead was written before the clock stepped back.
    session.execute(
      `UPDATE stripe_cursor SET next_read_at = NOW(3) + INTERVAL ? SECOND
       WHERE next_read_at <= NOW(3) OR next_read_at > NOW(3) + INTERVAL ? SECOND`,
      [everySeconds, everySeconds],
    ),
    session.query<{ from: Date; to: Date }>('SELECT read_to AS `from`, NOW(3) AS `to` FROM stripe_cursor'),
  ]);
  return found > 0 ? span : undefined;
}

export function saveEventCursor(session: Session, readTo: Date): Promise<unknown> {
  return session.execute('UPDATE stripe_cursor SET read_to = ?', [readTo]);
}
