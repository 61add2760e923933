import { v4 } from 'uuid';
import { claimBrokerCursor, saveBrokerCursor } from '../../../db/broker-cursor.ts';
import { Database } from '../../../db/database.ts';
import type { StoredEvent } from '../../../db/events.ts';
import { readStoredEvents } from '../../../db/events.ts';
import { BackgroundPace } from '../../infra/background-pace.ts';
import type { EventPublisher } from '../../infra/broker/broker.ts';
import type { Job } from '../../infra/job.ts';
import { readEventBodies } from './event-data.ts';
import { advanceFeed } from './feed.ts';

const EVENTS_AT_ONCE = 500;

/** Sends each event of the feed to the broker at least once. The cursor moves only when the broker has stored them. */
export function brokerEventsJob(database: Database, publisher: EventPublisher, pace: BackgroundPace): Job {
  const sender = v4();

  /** Resolves to the events that it has sent. */
  async function send(after: number): Promise<StoredEvent[]> {
    const [stored, events] = await database.use(async (session) => {
      const found = await readStoredEvents(session, after, EVENTS_AT_ONCE);
      return [found, await readEventBodies(session, found)] as const;
    });
    await publisher.publish(
      events.map((event) => ({ id: event.id, type: event.type, key: event.data.id, body: JSON.stringify(event) })),
    );
    return stored;
  }

  return {
    name: 'sending events to the broker',
    pauseMs: 100,
    runOnce: () =>
      pace.run(async () => {
        await advanceFeed(database);
        const after = await database.use((session) => claimBrokerCursor(session, sender));
        if (after === undefined) return false;
        let sent: StoredEvent[] = [];
        try {
          sent = await send(after);
        } finally {
          await database.use((session) => saveBrokerCursor(session, sender, sent.at(-1)?.position ?? after));
        }
        return sent.length === EVENTS_AT_ONCE;
      }),
  };
}
