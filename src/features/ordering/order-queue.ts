import { setTimeout } from 'node:timers/promises';
import type { Pipeline } from '../../../producers/pipeline.ts';
import { TIMING } from '../../infra/timing.ts';
import { FastRejectPath } from './fast-reject-path.ts';
import { GroupSender } from './group-sender.ts';
import { salesIfLikelyOrder } from './likely-orders.ts';
import { Pacing } from './pacing.ts';
import { PendingRequests } from './pending-requests.ts';
import type { QueuedRequest } from './queued-request.ts';

/** Takes an instance's order requests, and sends each to the four steps or to the fast-reject path. */
export class OrderQueue {
  readonly pending: PendingRequests;
  readonly #pipeline: Pipeline;
  readonly #groups: GroupSender;
  readonly #fastReject: FastRejectPath;

  constructor(pipeline: Pipeline, capacity: number, ordersPerSecond: number) {
    this.pending = new PendingRequests(pipeline, capacity);
    this.#pipeline = pipeline;
    this.#groups = new GroupSender(pipeline, this.pending, new Pacing(ordersPerSecond), (request) =>
      this.#fastReject.add(request),
    );
    this.#fastReject = new FastRejectPath(pipeline, this.pending, this.#groups);
  }

  get idle(): boolean {
    return this.pending.idle && this.#groups.idle;
  }

  /** Resolves when every request is answered, and its group has taken all four steps. */
  async drain(): Promise<void> {
    while (!this.pending.idle) await setTimeout(10);
    this.#groups.messages.close();
    while (!this.idle) await setTimeout(10);
  }

  add(request: QueuedRequest): void {
    if (!this.pending.accept(request)) return;
    const arrivedAt = request.deadline - TIMING.request;
    if (salesIfLikelyOrder(this.#pipeline, request, arrivedAt)) this.#groups.add(request);
    else this.#fastReject.add(request);
  }
}
