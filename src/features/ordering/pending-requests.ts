import type { Pipeline } from '../../../producers/pipeline.ts';
import type { Decision } from '../../domain/order-request.ts';
import { createAnswerQueue } from '../../infra/batcher.ts';
import type { Job } from '../../infra/job.ts';
import { TIMING } from '../../infra/timing.ts';
import type { Outcome, QueuedRequest } from './queued-request.ts';
import { refusalIn } from './queued-request.ts';

/** The order requests that an instance has accepted. It sees that each is answered once, and by its deadline. */
export class PendingRequests implements Job {
  readonly name = 'answering overdue requests';
  readonly pauseMs = 50;
  readonly #services: Pick<Pipeline, 'clock' | 'telemetry'>;
  readonly #capacity: number;
  /**
   * In order of arrival, and so of deadline. It may include a few that are answered already. It is not a Set, because
   * each table that a Set outgrows points at the next, which keeps answered requests alive until a full collection.
   */
  #requests: QueuedRequest[] = [];
  #count = 0;
  readonly #answers = createAnswerQueue<Outcome>();

  constructor(services: Pick<Pipeline, 'clock' | 'telemetry'>, capacity: number) {
    this.#services = services;
    this.#capacity = capacity;
  }

  get count(): number {
    return this.#count;
  }

  get idle(): boolean {
    return this.#count === 0 && this.#answers.idle;
  }

  /** Returns false, and answers `overloaded`, if the instance is full. */
  accept(request: QueuedRequest): boolean {
    this.#requests.push(request);
    if (++this.#count > this.#capacity) this.answer(request, 'overloaded');
    return request.stage !== 'answered';
  }

  /** Whether the request still needs an answer. One whose client has hung up is dropped here. */
  isWaiting(request: QueuedRequest): boolean {
    if (request.client?.writable === false) this.answer(request, 'overloaded');
    return request.stage !== 'answered';
  }

  /** Only the first answer to a request counts. */
  answer(request: QueuedRequest, outcome: Outcome): void {
    if (request.stage === 'answered') return;
    request.stage = 'answered';
    if (--this.#count < this.#requests.length * 0.75) {
      this.#requests = this.#requests.filter(({ stage }) => stage !== 'answered');
    }
    const { telemetry, clock } = this.#services;
    const waitedMs = clock.now() - (request.deadline - TIMING.request);
    if (outcome === 'overloaded' && request.client?.writable === false) telemetry.disconnected();
    else {
      const refusal = refusalIn(outcome);
      const saleId = refusal?.saleId ?? request.lines[0].saleId;
      telemetry.answered(saleId, refusal?.code ?? (outcome === 'unknown' ? outcome : 'ordered'), waitedMs);
    }
    this.#answers.add([request.answer, outcome]);
  }

  /** Answers each request with its decision, and returns those that must wait. */
  answerDecided(requests: QueuedRequest[], decisions: Decision[]): QueuedRequest[] {
    return requests.filter((request, index) => {
      const decision = decisions[index] as Decision;
      if (decision !== 'wait') this.answer(request, decision);
      return request.stage !== 'answered';
    });
  }

  /** A request in the local transaction may still become an order, so it is never refused: its outcome is `unknown`. */
  async runOnce(): Promise<boolean> {
    const now = this.#services.clock.now();
    for (const request of this.#requests) {
      if (now < request.deadline) break;
      if (request.stage !== 'deciding') this.answer(request, request.stage === 'failed' ? 'unavailable' : 'overloaded');
      else if (now >= request.deadline + TIMING.answerGrace) this.answer(request, 'unknown');
    }
    return false;
  }
}
