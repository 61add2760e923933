import { Problem, retryAfterMs } from './api.ts';
import type { BuyerApi } from './buyer-api.ts';
import { RETRY_MS, retry, sleep } from './retry.ts';
import type { PurchaseRecord, SavedPurchase, Terms } from './saved-purchase.ts';
import { type Bought, salePath, type Target } from './targets.ts';
import type { PublicSale, RefusalCode } from './types.ts';

const POLL_MS = 400;
/** A click this close to the start waits for it: no two clocks agree exactly. */
const EARLY_MS = 3000;
/** The waiting room keeps the place of a buyer who is away for this long. */
const PLACE_KEPT_MS = 5 * 60_000;

export type Progress =
  | { step: 'ordering' | 'queued' }
  /** `placeLost`: the buyer had an earlier place or turn in this purchase, and has had to join the line again. `startsAt`: their own start, in a sale with early access. */
  | { step: 'waiting'; position: number; placeLost: boolean; startsAt?: string }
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

type Poll<Result> =
  | { status: 'queued' }
  | { status: 'ordered'; order?: Result; cart?: Result }
  | { status: 'refused'; code: RefusalCode; saleId?: string };

/** Takes one key through the gate, the retries and the polls, to an order, a cart or a refusal. It saves each step first. */
export class Purchase<Result extends Bought> {
  readonly #api: BuyerApi;
  readonly #target: Target<Result>;
  /** The sale whose start or pass is waited for. For a cart it is the one that the last refusal named. */
  #saleId: string;
  readonly #saved: SavedPurchase;
  readonly #options: BuyOptions;
  #record: PurchaseRecord;
  /** A request of this key got no clear answer, so no later refusal proves that it has no order. */
  #inDoubt: boolean;
  #wasStored = false;
  #placeLost = false;
  #heardFromLineAt: number;

  constructor(
    api: BuyerApi,
    target: Target<Result>,
    saved: SavedPurchase,
    record: PurchaseRecord,
    options: BuyOptions,
  ) {
    this.#api = api;
    this.#target = target;
    this.#saleId = target.firstSaleId(record.terms ?? {});
    this.#saved = saved;
    this.#options = options;
    this.#record = record;
    this.#inDoubt = !record.noOrder;
    this.#heardFromLineAt = record.savedAt;
  }

  async run(): Promise<Result> {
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
  async #reachOrder(): Promise<Result> {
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
        const { code, saleId = this.#saleId } = error as Problem;
        // A cart's buyer goes on to the line of its next sale with the same place.
        if (saleId !== this.#saleId) pass = undefined;
        this.#saleId = saleId;
        // The key has an order already, of other units. A caller who chose the key is told so.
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
    const [sale, { now }] = await retry(
      () =>
        Promise.all([
          this.#api.readPublic<PublicSale>(salePath(this.#saleId)),
          this.#api.readPublic<{ now: string }>('/v1/time'),
        ]),
      this.#options,
    );
    if (sale.gate && !hasPass) return true;
    // An early start that is long past was not this buyer's. An instance of version 0.1.0 sends no list.
    const msUntil = ({ startsAt }: { startsAt: string }): number => Date.parse(startsAt) - Date.parse(now);
    const early = Math.min(msUntil(sale), ...(sale.earlyAccess ?? []).map(msUntil).filter((ms) => ms > -POLL_MS));
    if (early >= EARLY_MS) throw refusal;
    await sleep(Math.max(early, POLL_MS), this.#options.signal);
    return false;
  }

  async #order(pass: string | undefined): Promise<Result> {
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
  async #send(pass: string | undefined): Promise<Result | Problem> {
    const { key, terms = {} } = this.#record;
    const response = await this.#target.post(this.#api, key, terms, pass).catch((error: unknown) => {
      if (error instanceof Problem && error.code !== 'no_answer' && error.code !== 'internal_error') return error;
      throw error;
    });
    if (response instanceof Problem) return response;
    const order = await this.#api.read<Result>(response);
    if (response.status !== 202) return order;
    for (;;) {
      this.#options.onProgress?.({ step: 'queued' });
      this.#save({});
      await sleep(POLL_MS);
      const poll = await this.#api.call<Poll<Result>>('GET', String(response.headers.get('Location')));
      if (poll.status === 'ordered') return (poll.order ?? poll.cart) as Result;
      if (poll.status === 'refused') return new Problem(poll);
    }
  }

  /** Gives a pass, or the order if another tab has made it meanwhile. */
  async #waitInLine(hadPass: boolean): Promise<string | Result> {
    const { signal, onProgress, solveCaptcha, patienceMs = PLACE_KEPT_MS } = this.#options;
    const patiently = <T>(request: () => Promise<T>): Promise<T> => retry(request, { ...this.#options, patienceMs });
    this.#placeLost ||= hadPass;
    this.#save({ gate: this.#record.gate ?? {} });
    let solution: object | undefined;
    for (;;) {
      const order = await patiently(() => this.#orderOfAnotherTab());
      if (order) return order;
      try {
        const { response, pass, position, startsAt } = await patiently(async () => {
          const response = await this.#api.fetch('POST', `${salePath(this.#saleId)}/passes`, {
            json: { ...solution, code: this.#record.terms?.code },
          });
          return {
            response,
            ...(await this.#api.read<{ pass?: string; position: number; startsAt?: string }>(response)),
          };
        });
        if (pass) return pass;
        solution = undefined;
        this.#notePosition(position);
        onProgress?.({ step: 'waiting', position, placeLost: this.#placeLost, ...(startsAt && { startsAt }) });
        await sleep(retryAfterMs(response) ?? RETRY_MS, signal);
      } catch (error) {
        if ((error as Problem).code !== 'challenge_failed' || !solveCaptcha) throw error;
        // Only a buyer with no place is asked for a captcha.
        this.#placeLost ||= this.#record.gate?.position !== undefined;
        const { id, image } = await patiently(() =>
          this.#api.call<{ id: string; image: string }>('POST', `${salePath(this.#saleId)}/challenges`),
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
  async #orderOfAnotherTab(): Promise<Result | undefined> {
    if (!this.#wasStored || this.#saved.isStored(this.#record.key)) return undefined;
    this.#inDoubt = true;
    this.#save({ noOrder: false });
    const order = await this.#findOrder();
    this.#wasStored = false;
    return order;
  }

  #findOrder(): Promise<Result | undefined> {
    return this.#target.find(this.#api, this.#record.key);
  }

  #save(changes: Partial<PurchaseRecord>): void {
    this.#record = { ...this.#record, ...changes, savedAt: Date.now() };
    this.#saved.update(this.#record);
  }
}
