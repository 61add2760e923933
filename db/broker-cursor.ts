// How far the feed has been sent to the broker. One worker at a time sends, so that each event usually goes once, in order.
import type { Session } from './session.ts';

const LEASE_SECONDS = 10;

/** Resolves to the position to send from, unless there is nothing to send or another worker is at it. */
export async function claimBrokerCursor(session: Session, sender: string): Promise<number | undefined> {
  const [found, [feed]] = await Promise.all([
    session.execute(
      `UPDATE feed SET broker_sender = ?, broker_lease_until = NOW(3) + INTERVAL ? SECOND
       WHERE EXISTS (SELECT 1 FROM events WHERE last_position > broker_sent_to)
         AND (broker_sender IS NULL OR broker_sender = ? OR broker_lease_until NOT BETWEEN NOW(3) AND NOW(3) + INTERVAL ? SECOND)`,
      [sender, LEASE_SECONDS, sender, LEASE_SECONDS],
    ),
    session.query<{ sentTo: number }>('SELECT broker_sent_to AS sentTo FROM feed'),
  ]);
  return found > 0 ? feed?.sentTo : undefined;
}

/** Ends the lease too, so that a worker whose link is broken keeps no other from sending. */
export function saveBrokerCursor(session: Session, sender: string, sentTo: number): Promise<unknown> {
  return session.execute(
    'UPDATE feed SET broker_sent_to = GREATEST(broker_sent_to, ?), broker_sender = NULLIF(broker_sender, ?)',
    [sentTo, sender],
  );
}

/** The age of the oldest event that has not been sent. */
export async function readBrokerLagMs(session: Session): Promise<number> {
  const [oldest] = await session.query<{ lagMs: number }>(
    `SELECT GREATEST(0, TIMESTAMPDIFF(MICROSECOND, created_at, NOW(3)) DIV 1000) AS lagMs FROM (
       (SELECT created_at FROM events WHERE last_position > (SELECT broker_sent_to FROM feed) ORDER BY last_position LIMIT 1)
       UNION ALL (SELECT created_at FROM events WHERE last_position IS NULL LIMIT 1)) unsent ORDER BY created_at LIMIT 1`,
  );
  return oldest?.lagMs ?? 0;
}
