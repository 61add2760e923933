import { Problem, retryAfterMs } from './api.ts';
import type { BuyerApi } from './buyer-api.ts';
import { RETRY_MS, retry, sleep } from './retry.ts';
import type { PurchaseRecord, SavedPurchase, Terms } from './saved-purchase.ts';
import type { Order, PublicSale, RefusalCode } from './types.ts';

const POLL_MS = 400;
/** A click this close to the start waits for it: no two clocks agree exactly. */
const EARLY_MS = 3000;
/** The waiting room keeps the place of a buyer who is away for this long. */
const PLACE_KEPT_MS = 5 * 60_000;

export type Progress =
  | { step: 'ordering' | 'queued' }
  /** `placeLost`: the buyer had an earlier place or turn in this purchase, and has had to join the line again. */
  | { step: 'waiting'; position: number; placeLost: boolean }
  | { step: 'retrying'; problem: Problem };

export interface BuyOptions extends Terms {
  /** An Idempotency-Key that you keep yourself, in place of the store's. */
  key?: string | undefined;
  /** Shows the image, a data URL, and gives what the buyer typed. An empty answer asks for another image. */
  solveCaptcha?: (challenge: { image: string; lastWasWrong: boolean; placeLost: boolean }) => Promise<string>;
  onProgress?: (progress: Progress) => void;
  /** How long a service that is busy or down is tried. The default is a minute, and five in a waiting room. */
  patienceMs?: number;
  /** Stops between requests. A request that has been sent is still waited for, so that its order is not lost. */
  signal?: AbortSignal;
}

type Poll = { status: 'queued' } | { status: 'ordered'; order: Order } | { status: 'refused'; code: RefusalCode };

/** Takes one key through the gate, the retries and the polls, to an order or a refusal. It saves each step first. */
export class Purchase {
  readonly #api: BuyerApi;
  readonly #saleId: string;
  readonly #path: string;
  readonly #saved: SavedPurchase;
  readonly #options: BuyOptions;
  #record: PurchaseRecord;
  /** A request of this key got no clear answer, so no later refusal proves that it has no order. */
  #inDoubt: boolean;
  #wasStored = false;
  #placeLost = false;
  #heardFromLineAt: number;

  constructor(api: BuyerApi, saleId: string, saved: SavedPurchase, record: PurchaseRecord, options: BuyOptions) {
    this.#api = api;
    this.#saleId = saleId;
    this.#path = `/v1/sales/${encodeURIComponent(saleId)}`;
    this.#saved = saved;
    this.#options = options;
    this.#record = record;
    this.#inDoubt = !record.noOrder;
    this.#heardFromLineAt = record.savedAt;
  }

  async run(): Promise<Order> {
    this.#saved.begin(this.#record);
    this.#wasStored = this.#saved.isStored(this.#record.key);
    try {
      const order = await this.#reachOrder();
      this.#saved.forget(this.#record.key);
      return order;
    } catch (error) {
      // It stays unfinished until the service is back, or the buyer has signed in again.
      const mayGoOn = error instanceof Problem && (error.passing || error.code === 'unauthorized');
      if (mayGoOn) this.#save({});
      else this.#saved.close(this.#record);
      throw error;
    }
  }

  /** Orders first, as most sales have no gate, and a retry of an order that succeeded needs no pass. */
  async #reachOrder(): Promise<Order> {
    let needsPass = this.#record.gate !== undefined;
    let pass: string | undefined;
    for (;;) {
      if (needsPass) {
        const admission = await this.#waitInLine(pass !== undefined);
        if (typeof admission !== 'string') return admission;
        pass = admission;
      }
      try {
        return await retry(async () => (await this.#orderOfAnotherTab()) ?? this.#order(pass), this.#options);
      } catch (error) {
        const { code } = error as Problem;
        // The key has an order already, of another quantity. A caller who chose the key is told so.
        if (code === 'key_reused' && !this.#options.key) {
          return (await retry(() => this.#findOrder(), this.#options)) ?? Promise.reject(error);
        }
        if (code === 'not_started') needsPass = await this.#awaitStart(error, pass !== undefined);
        else if (code === 'pass_required') {
          // A pass that was refused has lapsed or is spent.
          if (pass) await sleep(RETRY_MS, this.#options.signal);
          needsPass = true;
        } else throw error;
      }
    }
  }

  /** Says whether the wait is in a waiting room. */
  async #awaitStart(refusal: unknown, hasPass: boolean): Promise<boolean> {
    const [{ gate, startsAt }, { now }] = await retry(
      () =>
        Promise.all([this.#api.readPublic<PublicSale>(this.#path), this.#api.readPublic<{ now: string }>('/v1/time')]),
      this.#options,
    );
    if (gate && !hasPass) return true;
    const early = Date.parse(startsAt) - Date.parse(now);
    if (early >= EARLY_MS) throw refusal;
    await sleep(Math.max(early, POLL_MS), this.#options.signal);
    return false;
  }

  async #order(pass: string | undefined): Promise<Order> {
    this.#options.onProgress?.({ step: 'ordering' });
    this.#save({ noOrder: false, gate: undefined });
    const wasInDoubt = this.#inDoubt;
    this.#inDoubt = true;
    const answer = await this.#send(pass);
    if (!(answer instanceof Problem)) return answer;
    this.#inDoubt = wasInDoubt;
    this.#save({ noOrder: !wasInDoubt });
    throw answer;
  }

  /** Gives the order, or a refusal that proves that this request made none. Any other failure is thrown. */
  async #send(pass: string | undefined): Promise<Order | Problem> {
    const response = await this.#post(pass).catch((error: unknown) => {
      if (error instanceof Problem && error.code !== 'no_answer' && error.code !== 'internal_error') return error;
      throw error;
    });
    if (response instanceof Problem) return response;
    const order = await this.#api.read<Order>(response);
    if (response.status !== 202) return order;
    for (;;) {
      this.#options.onProgress?.({ step: 'queued' });
      this.#save({});
      await sleep(POLL_MS);
      const poll = await this.#api.call<Poll>('GET', String(response.headers.get('Location')));
      if (poll.status === 'ordered') return poll.order;
      if (poll.status === 'refused') return new Problem(poll);
    }
  }

  async #post(pass: string | undefined): Promise<Response> {
    const { key, terms: { quantity, metadata, expectedPrice } = {} } = this.#record;
    const post = (price: number | undefined): Promise<Response> =>
      this.#api.fetch('POST', `${this.#path}/orders`, {
        json: { quantity, metadata, pass, expectedPrice: price },
        headers: { 'Idempotency-Key': key },
      });
    try {
      return await post(expectedPrice ?? undefined);
    } catch (error) {
      // During an upgrade, an instance of version 0.1.0 refuses the field. The client then compares the price itself.
      const isUnknown = ({ field, message }: Problem['errors'][number]): boolean =>
        field === 'expectedPrice' && message === 'is not a known field';
      if (!(error instanceof Problem && error.errors.some(isUnknown))) throw error;
      const { price } = await this.#api.readPublic<PublicSale>(this.#path);
      if (price <= Number(expectedPrice)) return post(undefined);
      throw new Problem({ code: 'price_changed', detail: 'The price is higher than the buyer expected.' });
    }
  }

  /** Gives a pass, or the order if another tab has made it meanwhile. */
  async #waitInLine(hadPass: boolean): Promise<string | Order> {
    const { signal, onProgress, solveCaptcha, patienceMs = PLACE_KEPT_MS } = this.#options;
    const patiently = <T>(request: () => Promise<T>): Promise<T> => retry(request, { ...this.#options, patienceMs });
    this.#placeLost ||= hadPass;
    this.#save({ gate: this.#record.gate ?? {} });
    let solution: object | undefined;
    for (;;) {
      const order = await patiently(() => this.#orderOfAnotherTab());
      if (order) return order;
      try {
        const { response, pass, position } = await patiently(async () => {
          const response = await this.#api.fetch('POST', `${this.#path}/passes`, { json: solution });
          return { response, ...(await this.#api.read<{ pass?: string; position: number }>(response)) };
        });
        if (pass) return pass;
        solution = undefined;
        this.#notePosition(position);
        onProgress?.({ step: 'waiting', position, placeLost: this.#placeLost });
        await sleep(retryAfterMs(response) ?? RETRY_MS, signal);
      } catch (error) {
        if ((error as Problem).code !== 'challenge_failed' || !solveCaptcha) throw error;
        // Only a buyer with no place is asked for a captcha.
        this.#placeLost ||= this.#record.gate?.position !== undefined;
        const { id, image } = await patiently(() =>
          this.#api.call<{ id: string; image: string }>('POST', `${this.#path}/challenges`),
        );
        const answer = await solveCaptcha({ image, lastWasWrong: solution !== undefined, placeLost: this.#placeLost });
        solution = answer ? { challengeId: id, answer } : undefined;
      }
    }
  }

  #notePosition(position: number): void {
    const wasAway = Date.now() - this.#heardFromLineAt > PLACE_KEPT_MS;
    this.#placeLost ||= wasAway && position > (this.#record.gate?.position ?? position);
    this.#heardFromLineAt = Date.now();
    this.#save({ gate: { position } });
  }

  /** Tabs share a key, and the one that gets the order takes it out of the store. */
  async #orderOfAnotherTab(): Promise<Order | undefined> {
    if (!this.#wasStored || this.#saved.isStored(this.#record.key)) return undefined;
    this.#inDoubt = true;
    this.#save({ noOrder: false });
    const order = await this.#findOrder();
    this.#wasStored = false;
    return order;
  }

  #findOrder(): Promise<Order | undefined> {
    return this.#api.findOrder(this.#saleId, this.#record.key);
  }

  #save(changes: Partial<PurchaseRecord>): void {
    this.#record = { ...this.#record, ...changes, savedAt: Date.now() };
    this.#saved.update(this.#record);
  }
}
