import type { Socket } from 'node:net';
import { createHistogram, performance } from 'node:perf_hooks';
import pLimit from 'p-limit';
import { addTo } from '../../domain/maps.ts';
import type { Answer } from './answer-reader.ts';
import { openConnection } from './connection.ts';

/** Below any usual listen backlog: a dropped SYN is sent again only after a second. */
const CONNECTS_AT_ONCE = 64;
const RECONNECT_MS = 100;
const DRAIN_SECONDS = 10;

export interface RushPlan {
  /** An `http:` address. */
  url: string;
  /** Whole HTTP requests. Each is sent at most once, and the rush ends when they run out. */
  requests: Iterable<Buffer>;
  connections: number;
  /** No request is sent later than this. */
  seconds: number;
  /** Spaces the requests evenly. A latency then counts from when its request was due, even if no connection was free. */
  perSecond?: number;
  /** How long the requests then in flight are waited for. */
  drainSeconds?: number;
  /** Ends the sending early. */
  signal?: AbortSignal;
  /** `index` is the request's place in `requests`. */
  onAnswer?(answer: Answer, index: number): void;
}

export interface RushResult {
  /** From the first request to the last answer. */
  seconds: number;
  answered: number;
  /** Sent, but the connection closed or time ran out first. They may or may not have taken effect. */
  unanswered: number;
  failedConnects: number;
  /** How many answers had each status. */
  statuses: Map<number, number>;
  latencyMs: { p50: number; p99: number; max: number };
}

/** One of the crowd's connections, across reconnects. */
interface Slot {
  socket?: Socket;
  inFlight?: { index: number; sentAt: number };
  /** Until it reconnects, or until its request is due. */
  timer?: NodeJS.Timeout;
  /** The server has said that it closes this connection, which is no failure. */
  isSpent?: boolean;
}

/** Keeps one request in flight on each connection. The clock starts once the connections are open. */
export function rush(plan: RushPlan): Promise<RushResult> {
  return new Rush(plan).run();
}

class Rush {
  readonly #plan: RushPlan;
  readonly #url: URL;
  readonly #requests: Iterator<Buffer>;
  readonly #statuses = new Map<number, number>();
  readonly #latencyMicros = createHistogram();
  #phase: 'connecting' | 'sending' | 'draining' | 'over' = 'connecting';
  #sent = 0;
  #inFlight = 0;
  #failedConnects = 0;
  #startedAt = 0;
  #lastAnswerAt = 0;
  #finish = (): void => {};
  #fail = (_error: unknown): void => {};

  constructor(plan: RushPlan) {
    this.#plan = plan;
    this.#url = new URL(plan.url);
    if (this.#url.protocol !== 'http:') throw new Error(`A rush needs an http: address, not ${plan.url}`);
    this.#requests = plan.requests[Symbol.iterator]();
  }

  async run(): Promise<RushResult> {
    const { connections, seconds, drainSeconds = DRAIN_SECONDS, signal } = this.#plan;
    const slots = Array.from({ length: connections }, (): Slot => ({}));
    await pLimit(CONNECTS_AT_ONCE).map(slots, (slot) => this.#connect(slot));

    this.#startedAt = performance.now();
    let stopWaiting: NodeJS.Timeout | undefined;
    const stop = (): void => {
      stopWaiting ??= setTimeout(() => this.#finish(), drainSeconds * 1000);
      this.#drain();
    };
    const stopSending = setTimeout(stop, seconds * 1000);
    signal?.addEventListener('abort', stop);
    try {
      await new Promise<void>((resolve, reject) => {
        this.#finish = resolve;
        this.#fail = reject;
        this.#phase = 'sending';
        if (signal?.aborted) stop();
        for (const slot of slots) this.#send(slot);
      });
    } finally {
      this.#phase = 'over';
      signal?.removeEventListener('abort', stop);
      clearTimeout(stopSending);
      clearTimeout(stopWaiting);
      for (const slot of slots) {
        clearTimeout(slot.timer);
        slot.socket?.destroy();
      }
    }
    return this.#result();
  }

  get #wantsConnections(): boolean {
    return this.#phase === 'connecting' || this.#phase === 'sending';
  }

  async #connect(slot: Slot): Promise<void> {
    slot.socket = await openConnection(this.#url, {
      answered: (answer) => this.#record(slot, answer),
      closed: () => this.#reconnect(slot),
      failed: (error) => this.#fail(error),
    });
    if (!slot.socket) {
      this.#failedConnects++;
      this.#reconnect(slot);
    } else if (this.#wantsConnections) this.#send(slot);
    else slot.socket.destroy();
  }

  #reconnect(slot: Slot): void {
    slot.socket = undefined;
    this.#land(slot);
    clearTimeout(slot.timer);
    if (!this.#wantsConnections) return;
    if (slot.isSpent) void this.#connect(slot);
    else slot.timer = setTimeout(() => void this.#connect(slot), RECONNECT_MS);
    slot.isSpent = false;
  }

  #send(slot: Slot): void {
    if (this.#phase !== 'sending' || !slot.socket) return;
    const request = this.#requests.next();
    if (request.done) return this.#drain();
    const [{ perSecond }, now] = [this.#plan, performance.now()];
    const sentAt = perSecond ? this.#startedAt + (1000 * this.#sent) / perSecond : now;
    slot.inFlight = { index: this.#sent++, sentAt };
    this.#inFlight++;
    if (sentAt <= now) slot.socket.write(request.value);
    else slot.timer = setTimeout(() => slot.socket?.write(request.value), Math.ceil(sentAt - now));
  }

  #record(slot: Slot, answer: Answer): void {
    if (slot.inFlight) {
      this.#lastAnswerAt = performance.now();
      this.#latencyMicros.record(Math.max(1, Math.ceil((this.#lastAnswerAt - slot.inFlight.sentAt) * 1000)));
      addTo(this.#statuses, answer.status, 1);
      this.#plan.onAnswer?.(answer, slot.inFlight.index);
      this.#land(slot);
    }
    slot.isSpent = answer.last;
    if (answer.last) slot.socket?.destroy();
    else this.#send(slot);
  }

  /** The slot's request, if it has one, is in flight no more. */
  #land(slot: Slot): void {
    if (!slot.inFlight) return;
    slot.inFlight = undefined;
    if (--this.#inFlight === 0 && this.#phase === 'draining') this.#finish();
  }

  #drain(): void {
    this.#phase = 'draining';
    if (this.#inFlight === 0) this.#finish();
  }

  #result(): RushResult {
    const latency = this.#latencyMicros;
    return {
      seconds: ((this.#lastAnswerAt || performance.now()) - this.#startedAt) / 1000,
      answered: latency.count,
      unanswered: this.#sent - latency.count,
      failedConnects: this.#failedConnects,
      statuses: this.#statuses,
      latencyMs: { p50: latency.percentile(50) / 1000, p99: latency.percentile(99) / 1000, max: latency.max / 1000 },
    };
  }
}
