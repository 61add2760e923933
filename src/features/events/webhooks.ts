import { setTimeout } from 'node:timers/promises';
import type { Database } from '../../../db/database.ts';
import {
  claimDeliveries,
  deleteDeliveries,
  queueDeliveries,
  recordFailure,
  releaseDelivery,
  type WebhookDelivery,
} from '../../../db/webhook-deliveries.ts';
import { isPausedFor, pauseWebhooks } from '../../../db/webhook-pause.ts';
import { batched } from '../../infra/batcher.ts';
import type { Job } from '../../infra/job.ts';
import { logThrottled, throttledLogger } from '../../infra/log.ts';
import { metrics } from '../../infra/metrics/metrics.ts';
import { type FeedEvent, readEventBodies } from './event-data.ts';
import { advanceFeed } from './feed.ts';
import type { Failure } from './send-webhook.ts';
import { type Receiver, sendWebhook, WEBHOOK_TIMEOUT_SECONDS } from './send-webhook.ts';

const AT_ONCE = 32;
const QUEUED_AT_ONCE = 1000;
const LEASE_SECONDS = WEBHOOK_TIMEOUT_SECONDS + 5;
/** The pause after a failed attempt. A receiver that is down fails fast, and retries would take the processor from orders. */
const FAILURE_PAUSE_MS = 500;

const MINUTE = 60;
const HOUR = 60 * MINUTE;
/** The wait after each failure: a little over four days in all. */
const RETRY_SECONDS = [
  1,
  5,
  30,
  2 * MINUTE,
  10 * MINUTE,
  30 * MINUTE,
  ...[1, 2, 4, 8, 12, 24, 24, 24].map((n) => n * HOUR),
];

const LONGEST_RETRY_AFTER = 24 * HOUR;
const JITTER = 0.2;

interface Result {
  delivery: WebhookDelivery;
  failure: Failure | undefined;
}

/** Undefined once the schedule has run out. Jitter keeps events that failed together from coming back together. */
function secondsToRetry(
  { scheduledFailures }: WebhookDelivery,
  { retryAfterSeconds = 0 }: Failure,
): number | undefined {
  const scheduled = RETRY_SECONDS[scheduledFailures];
  return (
    scheduled && Math.max(scheduled, Math.min(retryAfterSeconds, LONGEST_RETRY_AFTER)) * (1 + JITTER * Math.random())
  );
}

/** Sends each event of the feed at least once. Every event has its own retries, so none holds up another. */
export class Webhooks implements Job {
  readonly name = 'sending webhooks';
  readonly pauseMs = 250;
  readonly #database: Database;
  readonly #receiver: Receiver;
  readonly #sending = new Set<Promise<void>>();

  constructor(database: Database, receiver: Receiver) {
    this.#database = database;
    this.#receiver = receiver;
  }

  async runOnce(): Promise<boolean> {
    if (this.#sending.size === AT_ONCE) await Promise.race(this.#sending);
    if (await this.#database.use((session) => isPausedFor(session, this.#receiver.id))) return false;
    const free = AT_ONCE - this.#sending.size;
    const [deliveries, events] = await this.#database.transaction(async (session) => {
      const claimed = await claimDeliveries(session, free, LEASE_SECONDS);
      return [claimed, await readEventBodies(session, claimed)] as const;
    });
    for (const delivery of deliveries) {
      const event = events.find(({ id }) => id === String(delivery.position));
      const sending = this.#deliver(delivery, event).finally(() => this.#sending.delete(sending));
      this.#sending.add(sending);
    }
    if (deliveries.length === free && deliveries.every(({ scheduledFailures }) => scheduledFailures === 0)) return true;
    // First attempts have run out. They are fetched even while retries are due, which could otherwise starve them.
    await advanceFeed(this.#database);
    const queued = await this.#database.transaction((session) => queueDeliveries(session, QUEUED_AT_ONCE));
    return queued > 0 || deliveries.length === free;
  }

  async #deliver(delivery: WebhookDelivery, event: FeedEvent | undefined): Promise<void> {
    const failure = event && (await sendWebhook(this.#receiver, event));
    if (event) metrics.webhooks[failure ? 'failed' : 'accepted']++;
    await this.#record({ delivery, failure }).catch(throttledLogger('a webhook will be sent again'));
    if (!failure) return;
    logThrottled('a webhook failed', failure.error);
    await setTimeout(FAILURE_PAUSE_MS);
  }

  readonly #record = batched(AT_ONCE, async (results: Result[]) => {
    const delivered = results.filter(({ failure }) => !failure).map(({ delivery }) => delivery.position);
    await this.#database.transaction((session) =>
      Promise.all([
        results.some(({ failure }) => failure?.isGone) && pauseWebhooks(session, this.#receiver.id),
        deleteDeliveries(session, delivered),
        ...results.map(async ({ delivery, failure }) => {
          if (failure?.isGone) await releaseDelivery(session, delivery.position);
          else if (failure)
            await recordFailure(session, delivery.position, failure.error, secondsToRetry(delivery, failure));
        }),
      ]),
    );
    return [];
  });
}
