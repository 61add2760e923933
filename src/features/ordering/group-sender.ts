import { setTimeout as sleep } from 'node:timers/promises';
import { CommitUnknown, isLockTimeout } from '../../../db/database.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import { requestGroup } from '../../../producers/request-group.ts';
import type { SharedMessage } from '../../../producers/shared-message.ts';
import type { GroupResult } from '../../../producers/transactional-send.ts';
import { TransactionalSend } from '../../../producers/transactional-send.ts';
import type { Decision } from '../../domain/order-request.ts';
import { linesOf } from '../../domain/order-request.ts';
import type { Sale } from '../../domain/sale.ts';
import { Batcher } from '../../infra/batcher.ts';
import { failureCode } from '../../infra/failure.ts';
import { logThrottled, throttledLogger } from '../../infra/log.ts';
import { salesIfLikelyOrder } from './likely-orders.ts';
import { MessageChoice } from './message-choice.ts';
import { LARGEST_GROUP, Pacing } from './pacing.ts';
import { PendingRequests } from './pending-requests.ts';
import type { QueuedRequest } from './queued-request.ts';

/** Forms groups of the waiting requests, and sends each through the four steps. */
export class GroupSender {
  readonly messages: MessageChoice;
  readonly #pipeline: Pipeline;
  readonly #pending: PendingRequests;
  readonly #pacing: Pacing;
  readonly #toFastReject: (request: QueuedRequest) => void;
  readonly #waiting: Batcher<QueuedRequest>;
  #unfinishedGroups = 0;
  /** Resolves when the latest group has left the local transaction. */
  #latestGroup: Promise<unknown> = Promise.resolve();

  constructor(
    pipeline: Pipeline,
    pending: PendingRequests,
    pacing: Pacing,
    toFastReject: (request: QueuedRequest) => void,
  ) {
    this.messages = new MessageChoice(pipeline);
    this.#pipeline = pipeline;
    this.#pending = pending;
    this.#pacing = pacing;
    this.#toFastReject = toFastReject;
    this.#waiting = new Batcher(pacing.groupSize, async (waiting) => {
      const began = performance.now();
      const size = await this.#startGroup(waiting);
      const earlyMs = pacing.intervalMs(size) - (performance.now() - began);
      if (earlyMs > 0) await sleep(Math.ceil(earlyMs));
    });
  }

  get idle(): boolean {
    return this.#unfinishedGroups === 0;
  }

  add(request: QueuedRequest): void {
    if (this.#waiting.length >= this.#pacing.queueLength) return this.#pending.answer(request, 'overloaded');
    request.stage = 'queued';
    this.#waiting.add(request);
    request.onQueued?.();
  }

  /** Puts requests back at the front, so that they keep their place before those that came later. */
  putBack(requests: QueuedRequest[]): void {
    this.#waiting.putBack(requests);
  }

  /**
   * Steps 1 and 2 run while the previous group is in step 3. The group's requests are picked only after both, so that
   * those which arrived meanwhile can join. Resolves to the number of lines in the group as it enters step 3.
   */
  async #startGroup(waiting: QueuedRequest[]): Promise<number> {
    const wanted = new Map<string, Sale>();
    const likely = this.#keepLikelyOrders(waiting, wanted);
    if (likely.length === 0) return 0;
    this.#waiting.putBack(likely);

    this.#unfinishedGroups++;
    const message = this.messages.next([...wanted.values()].slice(0, LARGEST_GROUP), this.#pending.count);
    const send = new TransactionalSend<Decision>(this.#pipeline, message);
    const prepared = send.prepare();
    await Promise.allSettled([prepared, this.#latestGroup]);
    const sales = new Map<string, Sale>();
    const group = this.#keepLikelyOrders(this.#takeGroup(message), sales);
    for (const request of group) request.stage = 'deciding';
    this.#latestGroup = prepared
      .then(() => send.commit([...sales.values()], requestGroup(this.#pipeline, group)))
      .then(
        (result) => this.#handleResult(group, result),
        (error: unknown) => this.#handleFailure(group, [...sales.keys()], error),
      );
    return linesOf(group).length;
  }

  /** Takes the waiting requests whose sales have stock logs in the message, until their lines fill a group. */
  #takeGroup(message: SharedMessage): QueuedRequest[] {
    let room = this.#pacing.groupSize;
    return this.#waiting.take(({ lines }) => {
      const fits = room > 0 && lines.every(({ saleId }) => message.covers(saleId));
      if (fits) room -= lines.length;
      return fits;
    });
  }

  /** Sends the other requests to the fast-reject path. The sales of those that it keeps are added to `sales`. */
  #keepLikelyOrders(requests: QueuedRequest[], sales: Map<string, Sale>): QueuedRequest[] {
    const now = this.#pipeline.clock.now();
    return requests.filter((request) => {
      if (!this.#pending.isWaiting(request)) return false;
      const own = salesIfLikelyOrder(this.#pipeline, request, now);
      if (!own) this.#toFastReject(request);
      else for (const sale of own) sales.set(sale.id, sale);
      return own;
    });
  }

  #handleResult(group: QueuedRequest[], { results: decisions, finished }: GroupResult<Decision>): void {
    void finished.then(() => this.#unfinishedGroups--);
    if (!decisions) return this.#divert(group, 'blocked');
    const undecided = this.#pending.answerDecided(group, decisions);
    for (const request of undecided) request.stage = 'queued';
    this.#waiting.putBack(undecided);
  }

  async #handleFailure(group: QueuedRequest[], saleIds: string[], error: unknown): Promise<void> {
    logThrottled('a group of orders failed', error);
    if (error instanceof CommitUnknown) for (const request of group) this.#pending.answer(request, 'unknown');
    else if (isLockTimeout(error)) {
      // The next group waits for this, so it leaves the locked sale out, and the requests for other sales succeed.
      await this.#pipeline.lockedRows.sale.find(saleIds).catch(throttledLogger('a locked sale was not found'));
      this.#divert(group, 'blocked');
    } else if (failureCode(error) === 'unavailable') this.#divert(group, 'failed');
    else for (const request of group) this.#pending.answer(request, 'internal_error');
    this.#unfinishedGroups--;
  }

  /** The fast-reject path needs only MySQL, so it answers a retry of an earlier order even while Redis or the broker is down. */
  #divert(group: QueuedRequest[], stage: 'blocked' | 'failed'): void {
    for (const request of group) {
      if (request.stage === 'answered') continue;
      request.stage = stage;
      this.#toFastReject(request);
    }
  }
}
