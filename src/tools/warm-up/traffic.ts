import { v4 } from 'uuid';
import type { Rehearsal } from '../../../db/rehearsals.ts';
import { encodeRequest, type Login, tokenSigner } from '../load-test/crowd.ts';

/**
 * V8 discards compiled code that meets a new function or an object of a new shape, unless it has seen more than four there
 * already. So the warm-up varies the shapes of its objects, and has the other requests that come before a real sale.
 */
export const SHAPES = 6;
const FIRST_BUYERS = 40;
const BUYERS_PER_OTHER_REQUEST = 100;

export function shapeOf(index: number): Record<string, string> {
  return { [`shape-${index % SHAPES}`]: 'any' };
}

interface Target {
  url: string;
  login: Login;
  adminToken: string;
  open: Rehearsal;
  soldOut: Rehearsal;
  /** Of an item that has stock for more sales. */
  spareSku: string;
}

/** What a shop, its staff and its probes send. These take Koa's ordinary way. */
function* otherRequests({ url, adminToken, soldOut, spareSku }: Target): Generator<Buffer, never> {
  const headers = { Authorization: `Bearer ${adminToken}` };
  const request = (method: string, path: string, json?: object): Buffer =>
    encodeRequest({ method, url: new URL(path, url), headers, json });
  for (;;) {
    yield request('GET', '/healthz');
    yield request('GET', '/v1/time');
    yield request('GET', '/v1/tickets/none');
    yield request('GET', `/v1/admin/sales/${soldOut.id}`);
    yield request('POST', '/v1/admin/items', { sku: v4(), name: 'Item', stock: 1 });
    yield request('POST', '/v1/admin/sales', { sku: spareSku, price: 1, currency: 'USD', quantity: 1 });
  }
}

/** Mostly orders. Some are for the sale that is sold out, some close their connection, and some read the sale first. */
export function* traffic(target: Target, buyers: number): Generator<Buffer> {
  const { url, login, open, soldOut } = target;
  const [sign, others] = [tokenSigner(login), otherRequests(target)];
  for (let buyer = 0; buyer < buyers; buyer++) {
    const sale = `/v1/sales/${(buyer % 5 === 0 ? soldOut : open).id}`;
    if (buyer < FIRST_BUYERS || buyer % BUYERS_PER_OTHER_REQUEST === 0) yield others.next().value;
    if (buyer % 8 === 0) yield encodeRequest({ method: 'GET', url: new URL(sale, url) });
    const headers = {
      Authorization: `Bearer ${sign(v4(), shapeOf(buyer))}`,
      'Idempotency-Key': v4(),
      ...shapeOf(buyer),
      ...(buyer % 7 === 0 && { Connection: 'close' }),
    };
    const json = buyer % 2 === 0 ? { quantity: 1 } : { quantity: 1, expectedPrice: 9999 };
    yield encodeRequest({ method: 'POST', url: new URL(`${sale}/orders`, url), headers, json });
  }
}
