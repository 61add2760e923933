// What differs between buying one order and buying a cart. Keys, retries, polls and the gate are the same for both.
import { type Api, Problem } from './api.ts';
import type { CartLine, Terms } from './saved-purchase.ts';
import type { Cart, Order, Page, PublicSale } from './types.ts';

export type Bought = Order | Cart;

export interface Target<Result extends Bought> {
  /** A buyer has one unfinished purchase under each name. */
  name: string;
  /** The terms to save and to send. A price that is left out is that of the `unfinished` purchase, or else the one last read. */
  termsOf(given: Terms, unfinished: Terms | undefined): Terms;
  /** The sale whose start and gate are tried first. */
  firstSaleId(terms: Terms): string;
  post(api: Api, key: string, terms: Terms, pass: string | undefined): Promise<Response>;
  /** What this key has made, if anything. It only reads. */
  find(api: Api, key: string): Promise<Result | undefined>;
  hasSameUnits(terms: Terms, result: Result): boolean;
}

/** The price that the caller was last shown. */
type PriceRead = (saleId: string) => number | undefined;

export function salePath(saleId: string): string {
  return `/v1/sales/${encodeURIComponent(saleId)}`;
}

function expectedPriceOf(...choices: (number | null | undefined)[]): number | null | undefined {
  return choices.find((price) => price !== undefined);
}

async function postOrder(
  api: Api,
  saleId: string,
  key: string,
  terms: Terms,
  pass: string | undefined,
): Promise<Response> {
  const { quantity, metadata, expectedPrice, code } = terms;
  const post = (price: number | undefined): Promise<Response> =>
    api.fetch('POST', `${salePath(saleId)}/orders`, {
      json: { quantity, metadata, pass, code, expectedPrice: price },
      headers: { 'Idempotency-Key': key },
    });
  try {
    return await post(expectedPrice ?? undefined);
  } catch (error) {
    // During an upgrade, an instance of version 0.1.0 refuses the field. The client then compares the price itself.
    const isUnknown = ({ field, message }: Problem['errors'][number]): boolean =>
      field === 'expectedPrice' && message === 'is not a known field';
    if (!(error instanceof Problem && error.errors.some(isUnknown))) throw error;
    const { price } = await api.readPublic<PublicSale>(salePath(saleId));
    if (price <= Number(expectedPrice)) return post(undefined);
    throw new Problem({ code: 'price_changed', detail: 'The price is higher than the buyer expected.' });
  }
}

async function findOrder(api: Api, saleId: string, key: string): Promise<Order | undefined> {
  let after: string | undefined;
  do {
    const { data, next } = await api.call<Page<Order>>('GET', '/v1/orders', {
      query: { saleId, sort: 'newest', after },
    });
    const order = data.find(({ idempotencyKey }) => idempotencyKey === key);
    if (order) return order;
    after = next ?? undefined;
  } while (after);
  return undefined;
}

export function orderTarget(saleId: string, priceRead: PriceRead): Target<Order> {
  // Taken now, as the page may read a newer price while the purchase looks for an earlier one.
  const price = priceRead(saleId);
  return {
    name: saleId,
    termsOf: ({ quantity, metadata, code, expectedPrice }, unfinished) => ({
      quantity,
      metadata,
      code: code ?? unfinished?.code,
      expectedPrice: expectedPriceOf(expectedPrice, unfinished?.expectedPrice, price),
    }),
    firstSaleId: () => saleId,
    post: (api, key, terms, pass) => postOrder(api, saleId, key, terms, pass),
    find: (api, key) => findOrder(api, saleId, key),
    hasSameUnits: ({ quantity = 1 }, order) => quantity === order.quantity,
  };
}

export function cartTarget(campaign: string, wanted: CartLine[], priceRead: PriceRead): Target<Cart> {
  const prices = new Map(wanted.map(({ saleId }) => [saleId, priceRead(saleId)]));
  return {
    name: `cart/${encodeURIComponent(campaign)}`,
    termsOf: ({ metadata, code }, unfinished) => ({
      metadata,
      code: code ?? unfinished?.code,
      lines: wanted.map(({ saleId, quantity, expectedPrice }) => {
        const earlier = unfinished?.lines?.find((line) => line.saleId === saleId);
        return {
          saleId,
          quantity,
          expectedPrice: expectedPriceOf(expectedPrice, earlier?.expectedPrice, prices.get(saleId)),
        };
      }),
    }),
    firstSaleId: ({ lines }) => lines?.[0]?.saleId ?? '',
    post: (api, key, { lines, metadata, code }, pass) =>
      api.fetch('POST', '/v1/carts', { json: { lines, metadata, code, pass }, headers: { 'Idempotency-Key': key } }),
    find: async (api, idempotencyKey) =>
      (await api.call<Page<Cart>>('GET', '/v1/carts', { query: { idempotencyKey } })).data[0],
    hasSameUnits: ({ lines = [] }, { orders }) =>
      lines.length === orders.length &&
      lines.every(({ saleId, quantity = 1 }) =>
        orders.some((order) => order.saleId === saleId.toLowerCase() && order.quantity === quantity),
      ),
  };
}
