import { type Api, Problem, retryAfterMs } from './api.ts';
import type { Terms } from './saved-purchase.ts';
import type { Order, Page, PublicSale, RefusalCode } from './types.ts';

const POLL_MS = 400;
const RETRY_MS = 1000;
/** A click this close to the start waits for it: no two clocks agree exactly. */
const EARLY_MS = 3000;

export type Progress =
  { step: 'ordering' | 'queued' } | { step: 'waiting'; position: number } | { step: 'retrying'; problem: Problem };

export interface BuyOptions extends Terms {
  /** An Idempotency-Key that you keep yourself, in place of the store's. */
  key?: string | undefined;
  /** Shows the image, a data URL, and gives what the buyer typed. An empty answer asks for another image. */
  solveCaptcha?: (challenge: { image: string; lastWasWrong: boolean }) => Promise<string>;
  onProgress?: (progress: Progress) => void;
  /** How long a service that is busy or away is tried. The default is a minute. */
  patienceMs?: number;
  /** Stops between requests. One that has left is seen out, so that its order is not lost. */
  signal?: AbortSignal;
}

type Poll = { status: 'queued' } | { status: 'ordered'; order: Order } | { status: 'refused'; code: RefusalCode };

/** Takes one key through the gate, the retries and the polls, to an order or a refusal. */
export class Purchase {
  readonly #api: Api;
  readonly #saleId: string;
  readonly #path: string;
  readonly #key: string;
  readonly #options: BuyOptions;

  constructor(api: Api, saleId: string, key: string, options: BuyOptions) {
    this.#api = api;
    this.#saleId = saleId;
    this.#path = `/v1/sales/${encodeURIComponent(saleId)}`;
    this.#key = key;
    this.#options = options;
  }

  /** Orders first, as a retry of an order that succeeded needs no pass. */
  async run(): Promise<Order> {
    let pass: string | undefined;
    for (;;) {
      try {
        return await this.#persist(() => this.#order(pass));
      } catch (error) {
        const { code } = error as Problem;
        // The key has an order already, of another quantity. A caller who chose the key is told so.
        if (code === 'key_reused' && !this.#options.key) return this.#earlierOrder(error);
        if (code === 'pass_required') {
          if (pass) await this.#pause(RETRY_MS);
          pass = await this.#getPass();
        } else if (code === 'not_started') {
          const [{ gate, startsAt }, { now }] = await this.#persist(() =>
            Promise.all([
              this.#api.readPublic<PublicSale>(this.#path),
              this.#api.readPublic<{ now: string }>('/v1/time'),
            ]),
          );
          const early = Date.parse(startsAt) - Date.parse(now);
          if (gate && !pass) pass = await this.#getPass();
          else if (early < EARLY_MS) await this.#pause(Math.max(early, POLL_MS));
          else throw error;
        } else throw error;
      }
    }
  }

  async #order(pass: string | undefined): Promise<Order> {
    const { quantity, metadata, onProgress } = this.#options;
    onProgress?.({ step: 'ordering' });
    const response = await this.#api.fetch('POST', `${this.#path}/orders`, {
      json: { quantity, metadata, pass },
      headers: { 'Idempotency-Key': this.#key },
    });
    const order = await this.#api.read<Order>(response);
    if (response.status !== 202) return order;
    for (;;) {
      onProgress?.({ step: 'queued' });
      await sleep(POLL_MS);
      const poll = await this.#api.call<Poll>('GET', String(response.headers.get('Location')));
      if (poll.status === 'ordered') return poll.order;
      if (poll.status === 'refused') throw new Problem(poll);
    }
  }

  async #earlierOrder(refusal: unknown): Promise<Order> {
    const query = { saleId: this.#saleId, sort: 'newest' };
    const { data } = await this.#persist(() => this.#api.call<Page<Order>>('GET', '/v1/orders', { query }));
    return data.find(({ idempotencyKey }) => idempotencyKey === this.#key) ?? Promise.reject(refusal);
  }

  async #getPass(): Promise<string> {
    let solution: object | undefined;
    for (;;) {
      try {
        const { response, pass, position } = await this.#persist(async () => {
          const response = await this.#api.fetch('POST', `${this.#path}/passes`, { json: solution });
          return { response, ...(await this.#api.read<{ pass?: string; position: number }>(response)) };
        });
        if (pass) return pass;
        solution = undefined;
        this.#options.onProgress?.({ step: 'waiting', position });
        await this.#pause(retryAfterMs(response) ?? RETRY_MS);
      } catch (error) {
        if ((error as Problem).code !== 'challenge_failed' || !this.#options.solveCaptcha) throw error;
        solution = await this.#solveCaptcha(solution !== undefined);
      }
    }
  }

  async #solveCaptcha(lastWasWrong: boolean): Promise<object | undefined> {
    const { id, image } = await this.#persist(() =>
      this.#api.call<{ id: string; image: string }>('POST', `${this.#path}/challenges`),
    );
    const answer = await this.#options.solveCaptcha?.({ image, lastWasWrong });
    return answer ? { challengeId: id, answer } : undefined;
  }

  async #persist<T>(request: () => Promise<T>): Promise<T> {
    const { patienceMs = 60_000, signal, onProgress } = this.#options;
    const giveUpAt = Date.now() + patienceMs;
    for (;;) {
      signal?.throwIfAborted();
      try {
        return await request();
      } catch (problem) {
        if (!(problem instanceof Problem && problem.passing) || Date.now() >= giveUpAt) throw problem;
        onProgress?.({ step: 'retrying', problem });
        // Jittered, so that a crowd that lost its answers together does not return together.
        await this.#pause(problem.retryAfterMs ?? RETRY_MS * (0.5 + Math.random()));
      }
    }
  }

  async #pause(milliseconds: number): Promise<void> {
    const { signal } = this.#options;
    if (!signal?.aborted) await sleep(milliseconds, signal);
    signal?.throwIfAborted();
  }
}

/** Ends early at the signal. */
function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    }
  });
}
