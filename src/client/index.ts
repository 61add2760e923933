// The package's entry point, for Node and browsers. It takes only types from the server's folders.
import { Api, type ApiOptions, type Call } from './api.ts';
import { BuyerApi, buyerOf } from './buyer-api.ts';
import { type DrawCheck, type VerifyOptions, verifyDraw } from './check-draw.ts';
import { type EnterOptions, enter } from './entering.ts';
import { type KeyStore, memoryStore, withFallback } from './key-store.ts';
import type { BuyOptions } from './purchase.ts';
import { PurchaseTracker, type Recovery } from './purchase-tracker.ts';
import { type RetryOptions, retry } from './retry.ts';
import { type CartLine, type HeldRecord, SavedPurchase, type Terms } from './saved-purchase.ts';
import { ServiceClock } from './service-clock.ts';
import { type Bought, cartTarget, orderTarget, salePath, type Target } from './targets.ts';
import type { Cart, Draw, Entry, Order, OrderMoney, Page, PublicCampaign, PublicSale } from './types.ts';

export { Api, Problem, type ProblemCode } from './api.ts';
export { buyerOf } from './buyer-api.ts';
export type { DrawCheck, VerifyOptions } from './check-draw.ts';
export type { EnterOptions } from './entering.ts';
export type { KeyStore } from './key-store.ts';
export type { BuyOptions, Progress } from './purchase.ts';
export type { Recovery } from './purchase-tracker.ts';
export type { CartLine, Terms } from './saved-purchase.ts';
export type * from './types.ts';

const CLOCK_SAMPLES = 3;

export interface CheckoutOptions extends RetryOptions {
  /** Where Stripe sends the buyer afterwards. */
  returnUrl?: string | undefined;
}

export interface ClientOptions extends ApiOptions {
  /** Where keys are kept. Give `localStorage`, and a purchase survives a reload. The default is memory. */
  store?: KeyStore;
}

export type BuyCartOptions = Omit<BuyOptions, 'quantity' | 'expectedPrice'> & { lines: CartLine[] };

type Paging = { limit?: number; after?: string | undefined; sort?: 'oldest' | 'newest' };

/** A buyer's side of the API. */
export class Doorbuster {
  readonly api: Api;
  readonly #options: ApiOptions;
  readonly #store: KeyStore;
  readonly #held = new Map<string, HeldRecord>();
  /** The latest call for each sale, and for each campaign's cart, until it ends. */
  readonly #buying = new Map<string, { buyerId: Promise<string | undefined>; order: Promise<Bought> }>();
  /** What the caller was last shown, by sale. */
  readonly #pricesRead = new Map<string, number>();

  constructor(options: ClientOptions) {
    this.api = new Api(options);
    this.#options = options;
    this.#store = options.store ? withFallback(options.store) : memoryStore();
  }

  async sales(query: Paging & { campaign?: string } = {}): Promise<Page<PublicSale>> {
    const page = await this.api.readPublic<Page<PublicSale>>('/v1/sales', query);
    for (const { id, price } of page.data) this.#pricesRead.set(id, price);
    return page;
  }

  async sale(id: string): Promise<PublicSale> {
    const sale = await this.api.readPublic<PublicSale>(salePath(id));
    this.#pricesRead.set(sale.id, sale.price);
    return sale;
  }

  /** A campaign, with its listed sales. */
  async campaign(name: string): Promise<PublicCampaign> {
    const campaign = await this.api.readPublic<PublicCampaign>(`/v1/campaigns/${encodeURIComponent(name)}`);
    for (const { id, price } of campaign.sales) this.#pricesRead.set(id, price);
    return campaign;
  }

  /** The milliseconds to add to `Date.now()` for the clock that opens and ends sales. */
  async clockOffset(): Promise<number> {
    const clock = new ServiceClock(this.api);
    let isPrecise = await clock.sample();
    for (let samples = 1; !isPrecise && samples < CLOCK_SAMPLES; samples++) {
      isPrecise = await clock.sample().catch(() => false);
    }
    return clock.now() - Date.now();
  }

  /**
   * Resolves to the order, or rejects with a `Problem`. Calling it again, meanwhile or after a failure, repeats the
   * purchase and makes no second order. A call is a new purchase once the buyer has heard of the last one's order.
   */
  buy(saleId: string, options: BuyOptions = {}): Promise<Order> {
    return this.#buy(this.#orderTarget(saleId), options);
  }

  /** As `buy`, for several sales of one campaign, all or none. A `Problem` names the `saleId` at fault. */
  buyCart(campaign: string, options: BuyCartOptions): Promise<Cart> {
    return this.#buy(this.#cartTarget(campaign, options.lines), options);
  }

  /** Finds out what became of a purchase that a reload or an outage cut short, if there is one. It never orders. */
  async recover(saleId: string): Promise<Recovery | undefined> {
    return this.#tracker(this.#orderTarget(saleId), await this.#buyerId()).recover();
  }

  /** As `recover`, for the cart of a campaign. */
  async recoverCart(campaign: string): Promise<Recovery<{ cart: Cart }> | undefined> {
    const recovery = await this.#tracker(this.#cartTarget(campaign), await this.#buyerId()).recover();
    return recovery?.status === 'ordered' ? { status: 'ordered', cart: recovery.order } : recovery;
  }

  /** The terms of a purchase that was cut short in the last ten minutes. The next `buy` can then only finish it. */
  async unfinished(saleId: string): Promise<Terms | undefined> {
    return this.#tracker(this.#orderTarget(saleId), await this.#buyerId()).unfinished();
  }

  /** Notes that the buyer has seen this order, so the next `buy` is a new purchase. True if no call had returned it. */
  acknowledge({ buyerId, saleId, idempotencyKey }: Order): boolean {
    return new SavedPurchase(this.#store, this.#held, buyerId, saleId).forget(idempotencyKey);
  }

  orders(query: Paging & { saleId?: string; campaign?: string } = {}): Promise<Page<Order>> {
    return this.#call('GET', '/v1/orders', { query });
  }

  order(id: string): Promise<Order> {
    return this.#call('GET', `/v1/orders/${encodeURIComponent(id)}`);
  }

  cancel(id: string): Promise<Order> {
    return this.#changeOrder(id, 'cancel');
  }

  receive(id: string): Promise<Order> {
    return this.#changeOrder(id, 'receive');
  }

  cart(id: string): Promise<Cart> {
    return this.#call('GET', `/v1/carts/${encodeURIComponent(id)}`);
  }

  cancelCart(id: string): Promise<Cart> {
    return this.#call('POST', `/v1/carts/${encodeURIComponent(id)}/cancel`);
  }

  /** Resolves to the URL of the Stripe page on which to pay. Calling it again gets the same page. */
  checkout(orderId: string, options?: CheckoutOptions): Promise<string> {
    return this.#checkout(`/v1/orders/${encodeURIComponent(orderId)}`, options);
  }

  checkoutCart(cartId: string, options?: CheckoutOptions): Promise<string> {
    return this.#checkout(`/v1/carts/${encodeURIComponent(cartId)}`, options);
  }

  /** An order's refunds, and whether a payment for it has yet to settle. */
  money(orderId: string): Promise<OrderMoney> {
    return this.#call('GET', `/v1/orders/${encodeURIComponent(orderId)}/money`);
  }

  /** Enters a sale's draw, or joins its waiting list. Calling it again gets the same entry. */
  async enter(saleId: string, options: EnterOptions = {}): Promise<Entry> {
    const { expectedPrice = this.#priceRead(saleId), signal } = options;
    return enter(new BuyerApi(this.#options, await this.#buyerId(), signal), saleId, { ...options, expectedPrice });
  }

  entries(query: Paging & { saleId?: string; status?: Entry['status'] } = {}): Promise<Page<Entry>> {
    return this.#call('GET', '/v1/entries', { query });
  }

  entry(id: string): Promise<Entry> {
    return this.#call('GET', `/v1/entries/${encodeURIComponent(id)}`);
  }

  withdraw(id: string): Promise<Entry> {
    return this.#call('POST', `/v1/entries/${encodeURIComponent(id)}/withdraw`);
  }

  /** Its `seed` is null until the draw has been made. */
  draw(saleId: string): Promise<Draw> {
    return this.api.readPublic(`${salePath(saleId)}/draw`);
  }

  /** Checks a draw against the published formula. It needs Web Crypto, which browsers offer on https and localhost. */
  verifyDraw(saleId: string, options: VerifyOptions = {}): Promise<DrawCheck> {
    return verifyDraw(this.api, saleId, options);
  }

  async #checkout(path: string, { returnUrl, ...options }: CheckoutOptions = {}): Promise<string> {
    const ask = (): Promise<{ url: string }> => this.#call('POST', `${path}/checkout`, { json: { returnUrl } });
    return (await retry(ask, options)).url;
  }

  async #changeOrder(id: string, action: string): Promise<Order> {
    const order = await this.#call<Order>('POST', `/v1/orders/${encodeURIComponent(id)}/${action}`);
    this.acknowledge(order);
    return order;
  }

  async #call<Reply>(method: string, path: string, call?: Call): Promise<Reply> {
    return new BuyerApi(this.#options, await this.#buyerId()).call(method, path, call);
  }

  async #buyerId(): Promise<string | undefined> {
    return buyerOf(await this.api.token());
  }

  async #buy<Result extends Bought>(target: Target<Result>, options: BuyOptions): Promise<Result> {
    const buyerId = this.#buyerId();
    const begin = (id: string | undefined): Promise<Result> => this.#tracker(target, id, options).buy(options);
    if (options.key) return begin(await buyerId);
    // Joined before any wait: the earlier call may end while this one's token is being renewed.
    const earlier = this.#buying.get(target.name);
    const order = Promise.all([buyerId, earlier?.buyerId]).then(([id, earlierId]) =>
      earlier && id === earlierId ? (earlier.order as Promise<Result>) : begin(id),
    );
    this.#buying.set(target.name, { buyerId, order });
    try {
      return await order;
    } finally {
      if (this.#buying.get(target.name)?.order === order) this.#buying.delete(target.name);
    }
  }

  #orderTarget(saleId: string): Target<Order> {
    return orderTarget(saleId, this.#priceRead);
  }

  #cartTarget(campaign: string, lines: CartLine[] = []): Target<Cart> {
    return cartTarget(campaign, lines, this.#priceRead);
  }

  readonly #priceRead = (saleId: string): number | undefined => this.#pricesRead.get(saleId.toLowerCase());

  #tracker<Result extends Bought>(
    target: Target<Result>,
    buyerId: string | undefined,
    { key, signal }: BuyOptions = {},
  ): PurchaseTracker<Result> {
    // A caller who passes its own key neither reads nor changes the saved purchases.
    const [store, held] = key ? [memoryStore(), new Map()] : [this.#store, this.#held];
    const saved = new SavedPurchase(store, held, buyerId ?? '', target.name);
    return new PurchaseTracker(new BuyerApi(this.#options, buyerId, signal), target, saved);
  }
}
