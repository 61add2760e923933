import { v4 } from 'uuid';
import { Problem } from './api.ts';
import type { BuyerApi } from './buyer-api.ts';
import { type BuyOptions, Purchase } from './purchase.ts';
import { RETRY_MS, retry, sleep } from './retry.ts';
import { isLive, isRecent, isRetry } from './retry-rule.ts';
import type { PurchaseRecord, SavedPurchase, Terms } from './saved-purchase.ts';
import type { Bought, Target } from './targets.ts';
import type { Order } from './types.ts';

/** The service decides a request within four seconds of its arrival. */
const DECIDED_MS = 5000;

/** What became of a purchase that was cut short. `waiting`: it was at the gate, and `buy` goes on from there. */
export type Recovery<Found = { order: Order }> =
  ({ status: 'ordered' } & Found) | { status: 'waiting' | 'not_ordered'; terms: Terms };

/** Decides which key a call belongs to, for one buyer and one target. Only `buy` sends an order request. */
export class PurchaseTracker<Result extends Bought> {
  readonly #api: BuyerApi;
  readonly #target: Target<Result>;
  readonly #saved: SavedPurchase;

  constructor(api: BuyerApi, target: Target<Result>, saved: SavedPurchase) {
    this.#api = api;
    this.#target = target;
    this.#saved = saved;
  }

  async buy(options: BuyOptions): Promise<Result> {
    let earlier: PurchaseRecord | undefined;
    for (const record of this.#saved.records) {
      const order = await this.#lookUpForBuy(record, options);
      if (!order) {
        earlier = record;
        break;
      }
      const isRepeat = isRetry(this.#target.hasSameUnits(options, order), order, record, this.#saved.held);
      this.#saved.forget(record.key);
      if (isRepeat) return order;
    }

    // A key with no order is used again: a request that is still on its way can then add no second order.
    const { key = options.key ?? v4(), noOrder } = earlier ?? { key: undefined, noOrder: true };
    const unfinished = earlier?.terms && isRecent(earlier.savedAt) ? earlier : undefined;
    const terms = this.#target.termsOf(options, unfinished?.terms);
    const gate = unfinished?.gate;
    const record = { key, terms, noOrder, gate, savedAt: gate ? unfinished.savedAt : Date.now() };
    return new Purchase(this.#api, this.#target, this.#saved, record, options).run();
  }

  async recover(): Promise<Recovery<{ order: Result }> | undefined> {
    const [record] = this.#saved.records;
    if (!record || (record.noOrder && !record.terms)) return undefined;
    this.#saved.hold(record, Date.now());
    let order = await this.#lookUp(record);
    // After a reload, the request may still be in the service's queue.
    const undecidedMs = record.noOrder ? 0 : DECIDED_MS - Math.abs(Date.now() - record.savedAt);
    for (let waitedMs = 0; !order && waitedMs < undecidedMs; waitedMs += RETRY_MS) {
      await sleep(RETRY_MS);
      order = await this.#lookUp(record);
    }
    if (order) {
      this.#saved.forget(record.key);
      return { status: 'ordered', order };
    }

    const { key, terms, gate, savedAt } = record;
    if (terms && gate && isRecent(savedAt)) return { status: 'waiting', terms };
    // A record that has been saved again meanwhile belongs to a purchase that is running.
    if (this.#saved.records.some((current) => current.key === key && current.savedAt === savedAt)) {
      this.#saved.close({ ...record, noOrder: record.noOrder || !isRecent(savedAt) });
    }
    return terms && { status: 'not_ordered', terms };
  }

  async unfinished(): Promise<Terms | undefined> {
    const record = this.#saved.records.find(({ terms, savedAt }) => terms && isRecent(savedAt));
    if (!record) return undefined;
    // Without an answer the caller is told to go on, which is safe: that call of `buy` can only repeat this purchase.
    const order = await this.#lookUp(record).catch(() => undefined);
    if (order && !isLive(order)) {
      this.#saved.forget(record.key);
      return undefined;
    }
    this.#saved.hold(record, Date.now());
    return JSON.parse(JSON.stringify(record.terms));
  }

  async #lookUpForBuy(record: PurchaseRecord, options: BuyOptions): Promise<Result | undefined> {
    if (record.noOrder) return undefined;
    options.onProgress?.({ step: 'ordering' });
    const wasRecent = isRecent(record.savedAt);
    try {
      return await retry(() => this.#lookUp(record), options);
    } catch (error) {
      // A caller who keeps trying through a long outage is still repeating the same purchase.
      if (wasRecent && error instanceof Problem) this.#saved.update({ ...record, savedAt: Date.now() });
      throw error;
    }
  }

  async #lookUp({ key, noOrder }: PurchaseRecord): Promise<Result | undefined> {
    return noOrder ? undefined : this.#target.find(this.#api, key);
  }
}
