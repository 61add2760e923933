import { readOrderSnapshot } from '../../../db/order-snapshot.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import { decideGroup } from '../../domain/decide-group.ts';
import { Batcher } from '../../infra/batcher.ts';
import { failureCode } from '../../infra/failure.ts';
import { logThrottled } from '../../infra/log.ts';
import { GroupSender } from './group-sender.ts';
import { LARGEST_GROUP } from './pacing.ts';
import { PendingRequests } from './pending-requests.ts';
import type { QueuedRequest } from './queued-request.ts';

/** A blocked request waits this long before its next group, so that it does not keep the pipeline busy. */
const BLOCKED_PAUSE_MS = 20;

type FastRejectServices = Pick<Pipeline, 'database' | 'knownSales' | 'lockedRows' | 'pseudonymise'>;

/**
 * Answers requests that probably cannot become orders, as after a sell-out, with one batched read that takes no lock.
 * They cannot be refused from memory, because only MySQL can say that a key has no order.
 */
export class FastRejectPath {
  readonly #services: FastRejectServices;
  readonly #pending: PendingRequests;
  readonly #groups: Pick<GroupSender, 'add' | 'putBack'>;
  readonly #waiting = new Batcher<QueuedRequest>(LARGEST_GROUP, (requests) => this.#decide(requests));

  /** A request that can become an order after all goes to `groups`. */
  constructor(services: FastRejectServices, pending: PendingRequests, groups: Pick<GroupSender, 'add' | 'putBack'>) {
    this.#services = services;
    this.#pending = pending;
    this.#groups = groups;
  }

  add(request: QueuedRequest): void {
    this.#waiting.add(request);
  }

  async #decide(waiting: QueuedRequest[]): Promise<void> {
    const requests = waiting.filter((request) => this.#pending.isWaiting(request));
    if (requests.length === 0) return;
    const { database, knownSales, lockedRows, pseudonymise } = this.#services;
    try {
      const snapshot = await database.use((session) =>
        readOrderSnapshot(session, requests, { pseudonymise, isLocked: false }),
      );
      knownSales.remember(snapshot.sales);
      const blocked: QueuedRequest[] = [];
      for (const request of this.#pending.answerDecided(requests, decideGroup(requests, snapshot).decisions)) {
        const lockState = request.lines.map(({ saleId }) => lockedRows.sale.stateOf(saleId)).find(Boolean);
        const followsEntry = request.lines.some(({ saleId }) => knownSales.get(saleId)?.reserved.isEntryDue);
        if (request.stage === 'failed' || lockState === 'stuck') this.#pending.answer(request, 'unavailable');
        else if (request.stage === 'blocked' || lockState || followsEntry) blocked.push(request);
        else this.#groups.add(request);
      }
      if (blocked.length > 0) setTimeout(() => this.#groups.putBack(blocked), BLOCKED_PAUSE_MS);
    } catch (error) {
      logThrottled('a look-up of orders failed', error);
      const code = failureCode(error);
      for (const request of requests) this.#pending.answer(request, code);
    }
  }
}
