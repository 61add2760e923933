import type { Pipeline } from '../../../producers/pipeline.ts';
import { SharedMessage } from '../../../producers/shared-message.ts';
import type { Sale } from '../../domain/sale.ts';

/** With so many requests unanswered, more groups will follow. */
const RUSH_REQUESTS = 16;
const MOST_GROUPS = 16;
const MOST_SHARED_LOGS = 256;

/**
 * Chooses the message that the next group joins. Stock logs that are written ahead and not used cost MySQL as much as
 * orders do. So a message is shared only in a rush whose groups keep to the same few sales.
 */
export class MessageChoice {
  readonly #pipeline: Pipeline;
  #latest: SharedMessage | undefined;

  constructor(pipeline: Pipeline) {
    this.#pipeline = pipeline;
  }

  next(wanted: Sale[], unansweredRequests: number): SharedMessage {
    const latest = this.#latest;
    if (latest?.isOpen && wanted.every(({ id }) => latest.covers(id))) return latest;
    this.close();
    const recent = latest?.usedSales ?? new Map<string, Sale>();
    const groups = Math.min(MOST_GROUPS, Math.floor(MOST_SHARED_LOGS / recent.size));
    const isShared = unansweredRequests >= RUSH_REQUESTS && groups > 1 && wanted.every(({ id }) => recent.has(id));
    this.#latest = isShared
      ? new SharedMessage(this.#pipeline, [...recent.values()], groups)
      : new SharedMessage(this.#pipeline, wanted);
    return this.#latest;
  }

  /** Lets the latest message take step 4 without waiting for more groups. */
  close(): void {
    this.#latest?.close();
  }
}
