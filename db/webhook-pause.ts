// A receiver that has answered 410 gets no more webhooks until an operator resumes them, or WEBHOOK_URL changes.
import type { Session } from './session.ts';

export function pauseWebhooks(session: Session, receiverId: string): Promise<unknown> {
  return session.execute('UPDATE feed SET webhooks_paused_at = NOW(3), webhooks_paused_url = ?', [receiverId]);
}

/** Resolves to whether they were paused. */
export async function resumeWebhooks(session: Session): Promise<boolean> {
  const sql =
    'UPDATE feed SET webhooks_paused_at = NULL, webhooks_paused_url = NULL WHERE webhooks_paused_at IS NOT NULL';
  return (await session.execute(sql)) > 0;
}

/** It ends a pause that another receiver asked for. */
export async function isPausedFor(session: Session, receiverId: string): Promise<boolean> {
  const [pause] = await session.query<{ id: string }>(
    'SELECT webhooks_paused_url AS id FROM feed WHERE webhooks_paused_url IS NOT NULL',
  );
  if (pause && pause.id !== receiverId) await resumeWebhooks(session);
  return pause?.id === receiverId;
}

export async function readPausedAt(session: Session): Promise<Date | null> {
  const [feed] = await session.query<{ at: Date | null }>('SELECT webhooks_paused_at AS at FROM feed');
  return feed?.at ?? null;
}
