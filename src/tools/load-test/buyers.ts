import { createHash } from 'node:crypto';
import { createHistogram } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from './answer-reader.ts';
import { encodeRequest, type Login, tokenSigner } from './crowd.ts';
import { rush } from './rush.ts';

const RETRY_MS = 1000;
const ROUND_SECONDS = 3600;

export interface BuyersPlan {
  urls: string[];
  login: Login;
  saleIds: string[];
  /** More than one make a cart. */
  lines: number;
  /** The buyers enter a draw, in place of ordering. */
  isDraw: boolean;
  connections: number;
  signal: AbortSignal;
}

/** Numbered buyers who each send one key until it has a final answer. A request is made only as it is sent. */
export class Buyers {
  /** The orders, or in a draw the entry, that each buyer was told of. */
  readonly toldIds = new Map<number, string[]>();
  readonly refusals: Record<string, number> = {};
  /** Answers that were not final. */
  readonly retries: Record<string, number> = {};
  readonly latencyMicros = createHistogram();
  decided = 0;
  lastOrderAt = 0;
  readonly #plan: BuyersPlan;
  readonly #sign: (buyerId: string) => string;

  constructor(plan: BuyersPlan) {
    this.#plan = plan;
    this.#sign = tokenSigner(plan.login);
  }

  get told(): number {
    return this.toldIds.size * this.#plan.lines;
  }

  /** Scattered, as a shop's ids are: ascending ones would be easy on MySQL's indexes. */
  idOf(buyer: number): string {
    return createHash('sha256').update(`${this.#plan.saleIds[0]}:${buyer}`).digest('hex').slice(0, 32);
  }

  /** Resolves once the buyers from `first` up to, but without, `end` all have a final answer. */
  async send(first: number, end: number, onOrder?: () => void): Promise<void> {
    const { urls, signal } = this.#plan;
    let waiting = Uint32Array.from({ length: end - first }, (_, index) => first + index);
    while (waiting.length > 0) {
      const share = Math.ceil(waiting.length / urls.length);
      const left = await Promise.all(
        urls.map((url, index) => this.#round(url, waiting.subarray(index * share, (index + 1) * share), onOrder)),
      );
      signal.throwIfAborted();
      waiting = Uint32Array.from(left.flatMap((buyers) => [...buyers]));
      if (waiting.length > 0) await sleep(RETRY_MS);
    }
  }

  /** Gives the buyers who must try again. */
  async #round(url: string, buyers: Uint32Array, onOrder?: () => void): Promise<Uint32Array> {
    if (buyers.length === 0) return buyers;
    const { connections, urls, signal } = this.#plan;
    const final = new Uint8Array(buyers.length);
    const sentAt = new Map<number, number>();
    const { unanswered } = await rush({
      url,
      requests: this.#requests(url, buyers, sentAt),
      connections: Math.min(buyers.length, Math.ceil(connections / urls.length)),
      seconds: ROUND_SECONDS,
      signal,
      onAnswer: (answer, index) => {
        this.latencyMicros.record(Math.ceil((performance.now() - Number(sentAt.get(index))) * 1000));
        sentAt.delete(index);
        final[index] = Number(this.#hear(Number(buyers[index]), answer));
        if (answer.status === 201) onOrder?.();
      },
    });
    if (unanswered > 0) count(this.retries, 'no_answer', unanswered);
    return buyers.filter((_, index) => !final[index]);
  }

  *#requests(instance: string, buyers: Uint32Array, sentAt: Map<number, number>): Generator<Buffer> {
    const { saleIds, lines, isDraw } = this.#plan;
    // Each buyer begins at another sale, so carts overlap in every order.
    const choices = saleIds.map((saleId, first) => {
      const cart = Array.from({ length: lines }, (_, line) => ({
        saleId: saleIds[(first + line) % saleIds.length],
        quantity: 1,
      }));
      return lines > 1
        ? { url: new URL('/v1/carts', instance), json: { lines: cart } }
        : { url: new URL(`/v1/sales/${saleId}/${isDraw ? 'entries' : 'orders'}`, instance), json: { quantity: 1 } };
    });
    for (const [index, buyer] of buyers.entries()) {
      const headers = { Authorization: `Bearer ${this.#sign(this.idOf(buyer))}`, 'Idempotency-Key': String(buyer) };
      const { url, json } = choices[buyer % choices.length] as (typeof choices)[number];
      const request = encodeRequest({ method: 'POST', url, headers, json });
      sentAt.set(index, performance.now());
      yield request;
    }
  }

  /** Says whether the answer is final. */
  #hear(buyer: number, answer: Answer): boolean {
    const { status } = answer;
    const final = status !== 202 && status !== 429 && status < 500;
    if (final) this.decided++;
    if (status === 201) {
      const reply = JSON.parse(answer.body()) as { id: string; orders?: { id: string }[] };
      this.toldIds.set(
        buyer,
        (reply.orders ?? [reply]).map(({ id }) => id),
      );
      this.lastOrderAt = performance.now();
    } else {
      // A proxy's error page is not JSON.
      const code = status === 202 ? 'queued' : /"code":"(\w+)"/.exec(answer.body())?.[1];
      count(final ? this.refusals : this.retries, code ?? `http_${status}`);
    }
    return final;
  }
}

function count(counts: Record<string, number>, code: string, more = 1): void {
  counts[code] = (counts[code] ?? 0) + more;
}
