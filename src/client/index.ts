// The package's entry point, for Node and browsers. It takes only types from the server's folders.
import { jwtDecode } from 'jwt-decode';
import { Api, type ApiOptions, Problem } from './api.ts';
import { type BuyOptions, Purchase } from './purchase.ts';
import { type KeyStore, memoryStore, SavedPurchase, type Terms } from './saved-purchase.ts';
import type { Order, Page, PublicSale } from './types.ts';

export { Api, Problem, type ProblemCode } from './api.ts';
export type { BuyOptions, Progress } from './purchase.ts';
export type { KeyStore, Terms } from './saved-purchase.ts';
export type * from './types.ts';

export interface ClientOptions extends ApiOptions {
  /** Where keys are kept. Give `localStorage`, and a purchase survives a reload. The default is memory. */
  store?: KeyStore;
}

type Paging = { limit?: number; after?: string | undefined; sort?: 'oldest' | 'newest' };

/** Who a token says it is for. Only the service can tell whether that is true. */
export function buyerOf(token: string | undefined): string | undefined {
  try {
    return jwtDecode(token ?? '').sub?.toString();
  } catch {
    return undefined;
  }
}

/** A buyer's side of the API. */
export class Doorbuster {
  readonly api: Api;
  readonly #store: KeyStore;
  readonly #url: string;
  /** The latest call for each sale, until it ends. */
  readonly #buying = new Map<string, { buyerId: Promise<string>; order: Promise<Order> }>();
  readonly #unended = new Map<string, SavedPurchase>();

  constructor(options: ClientOptions) {
    this.api = new Api(options);
    this.#url = options.url;
    this.#store = options.store ?? memoryStore();
  }

  sales(query: Paging & { campaign?: string } = {}): Promise<Page<PublicSale>> {
    return this.api.readPublic('/v1/sales', query);
  }

  sale(id: string): Promise<PublicSale> {
    return this.api.readPublic(`/v1/sales/${encodeURIComponent(id)}`);
  }

  /** The milliseconds to add to `Date.now()` for the clock that opens and ends sales. */
  async clockOffset(): Promise<number> {
    const asked = Date.now();
    const { now } = await this.api.readPublic<{ now: string }>('/v1/time');
    return Date.parse(now) - (asked + Date.now()) / 2;
  }

  /**
   * Resolves to the order, or rejects with a `Problem`. Calling it again, meanwhile or after any failure, sends the
   * same key, so it never makes a second order. Only a call after it has resolved is a new purchase.
   */
  async buy(saleId: string, options: BuyOptions = {}): Promise<Order> {
    const buyerId = this.#buyerId();
    if (options.key) return new Purchase(this.#apiOf(await buyerId), saleId, options.key, options).run();
    // Joined before any wait: the earlier call may end while this one's token is being renewed.
    const earlier = this.#buying.get(saleId);
    const order = Promise.all([buyerId, earlier?.buyerId]).then(([id, earlierId]) =>
      earlier && id === earlierId ? earlier.order : this.#buy(saleId, id, options),
    );
    this.#buying.set(saleId, { buyerId, order });
    try {
      return await order;
    } finally {
      if (this.#buying.get(saleId)?.order === order) this.#buying.delete(saleId);
    }
  }

  /** The terms of a purchase that a reload or an outage cut short in the last ten minutes. `buy` takes it up. */
  async unfinished(saleId: string): Promise<Terms | undefined> {
    return new SavedPurchase(this.#store, await this.#buyerId(), saleId).unfinished;
  }

  orders(query: Paging & { saleId?: string } = {}): Promise<Page<Order>> {
    return this.api.call('GET', '/v1/orders', { query });
  }

  order(id: string): Promise<Order> {
    return this.api.call('GET', `/v1/orders/${encodeURIComponent(id)}`);
  }

  async cancel(id: string): Promise<Order> {
    const order = await this.api.call<Order>('POST', `/v1/orders/${encodeURIComponent(id)}/cancel`);
    // Were its purchase still unfinished, taking that up would buy again.
    new SavedPurchase(this.#store, order.buyerId, order.saleId).forget(order.idempotencyKey);
    return order;
  }

  receive(id: string): Promise<Order> {
    return this.api.call('POST', `/v1/orders/${encodeURIComponent(id)}/receive`);
  }

  async #buyerId(): Promise<string> {
    return buyerOf(await this.api.token()) ?? '';
  }

  /** Keys are each buyer's own, so a retry with the token of whoever logged in next would be a second order. */
  #apiOf(buyerId: string): Api {
    return new Api({
      url: this.#url,
      token: async () => {
        const token = await this.api.token();
        return buyerOf(token) === buyerId ? token : undefined;
      },
    });
  }

  async #buy(saleId: string, buyerId: string, options: BuyOptions): Promise<Order> {
    const name = `${saleId}:${buyerId}`;
    const saved = this.#unended.get(name) ?? new SavedPurchase(this.#store, buyerId, saleId);
    this.#unended.set(name, saved);
    const terms = { quantity: options.quantity, metadata: options.metadata };
    const isOld = saved.key !== undefined;
    const key = saved.save(terms);
    let order: Order;
    try {
      order = await new Purchase(this.#apiOf(buyerId), saleId, key, {
        ...options,
        onProgress(progress) {
          saved.save(terms, key);
          options.onProgress?.(progress);
        },
      }).run();
    } catch (error) {
      if (!(error instanceof Problem && error.passing)) saved.save(undefined, key);
      throw error;
    }
    saved.forget(key);
    this.#unended.delete(name);
    // An old purchase's order, which nobody heard of in time, is not what this call asked for.
    const isOver = order.status === 'expired' || order.status === 'cancelled';
    return isOld && isOver ? this.#buy(saleId, buyerId, options) : order;
  }
}
