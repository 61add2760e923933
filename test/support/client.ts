import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { type Answer, bodyOf, type Sending, send } from './http.ts';
import type { Instance } from './instance.ts';
import { ADMIN_TOKEN, tokenFor } from './tokens.ts';
import { eventually } from './wait.ts';

export interface Sale {
  id: string;
  sku: string;
  quantity: number;
  [term: string]: any;
}

/** What an order request came to. `lost` means that the link broke, so the buyer cannot know. */
export type Outcome = { status: 'ordered'; order: any } | { status: 'refused'; code: string } | { status: 'lost' };

/** One order request, as its buyer saw it. */
export interface Attempt {
  saleId: string;
  buyer: string;
  key: string;
  sentAt: number;
  answeredAt?: number;
  /** Where to poll, after a 202. */
  location?: string;
  outcome?: Outcome;
}

/** One notice of a payment, as the shop saw it. */
export interface Notice {
  orderId: string;
  paymentId: string;
  amount: number;
  /** `paid`, or a problem's code. Left out if the link broke. */
  answer?: string;
}

export interface Call extends Sending {
  /** The instance to ask. By default they take turns. */
  via?: Instance;
}

export interface Purchase extends Call {
  /** A new buyer, and a new key, unless they are given. */
  buyer?: string;
  key?: string;
  quantity?: unknown;
  expectedPrice?: unknown;
  metadata?: unknown;
  pass?: unknown;
  code?: unknown;
  /** Of the buyer's token. */
  claims?: object;
}

/** The operator and the buyers. For the auditor, order requests go into `history` and payments into `notices`. */
export class Client {
  instances: Instance[] = [];
  readonly history: Attempt[] = [];
  readonly notices: Notice[] = [];
  #turn = 0;

  call(method: string, path: string, { via, ...sending }: Call = {}) {
    const { url } = via ?? this.instances[this.#turn++ % this.instances.length]!;
    return send(url, method, path, sending);
  }

  admin(method: string, path: string, json?: unknown, call: Call = {}) {
    return this.call(method, `/v1/admin${path}`, { token: ADMIN_TOKEN, json, ...call });
  }

  /** What the operator reads at `path`. */
  async read(path: string) {
    return bodyOf(await this.admin('GET', path));
  }

  /** Makes a key with this role, and gives it with its token. */
  async key(role: string, more = {}) {
    return bodyOf(await this.admin('POST', '/keys', { name: `${role} ${randomUUID()}`, role, ...more }), 201);
  }

  async item(fields = {}) {
    return bodyOf(
      await this.admin('POST', '/items', { sku: randomUUID(), name: 'Kettle', stock: 100, ...fields }),
      201,
    );
  }

  /** Asks for a sale, of a new item with just enough stock unless `sku` is given. */
  async offer({ quantity = 5, ...terms }: Record<string, any> = {}) {
    const sku = terms.sku ?? (await this.item({ stock: quantity })).sku;
    return this.admin('POST', '/sales', { sku, price: 1999, currency: 'USD', quantity, ...terms });
  }

  async sale(terms = {}): Promise<Sale> {
    return bodyOf(await this.offer(terms), 201);
  }

  async change(sale: Sale, terms: object) {
    return bodyOf(await this.admin('PATCH', `/sales/${sale.id}`, terms));
  }

  restock(path: string, quantity: unknown, key: string = randomUUID()) {
    return this.admin('POST', `${path}/restock`, { quantity }, { headers: { 'idempotency-key': key } });
  }

  async order(sale: { id: string }, purchase: Purchase = {}): Promise<Answer & { attempt: Attempt }> {
    const {
      buyer = randomUUID(),
      key = randomUUID(),
      quantity,
      expectedPrice,
      metadata,
      pass,
      code,
      claims,
      ...call
    } = purchase;
    const attempt: Attempt = { saleId: sale.id, buyer, key, sentAt: performance.now() };
    this.history.push(attempt);
    const answer = await this.call('POST', `/v1/sales/${sale.id}/orders`, {
      token: tokenFor(buyer, claims),
      json: { quantity, expectedPrice, metadata, pass, code },
      ...call,
      headers: { 'idempotency-key': key, ...call.headers },
    }).catch((error) => {
      attempt.outcome = { status: 'lost' };
      throw error;
    });
    attempt.answeredAt = performance.now();
    if (answer.status === 201) attempt.outcome = { status: 'ordered', order: answer.body };
    else if (answer.status === 202) attempt.location = answer.headers.location;
    else attempt.outcome = { status: 'refused', code: answer.body.code };
    return { ...answer, attempt };
  }

  /** Orders, expects to succeed, and gives the order. */
  async buy(sale: Sale, purchase: Purchase = {}) {
    return bodyOf(await this.order(sale, purchase), 201);
  }

  /** Orders with `Prefer: respond-async`, and returns once the request is in the instance's queue. */
  async enqueue(sale: Sale, purchase: Purchase = {}) {
    const answer = await this.order(sale, { ...purchase, headers: { prefer: 'respond-async' } });
    bodyOf(answer, 202);
    return answer.attempt;
  }

  /** Tells of a payment: a new one, of the order's total, unless `paymentId` or `amount` is given. */
  async pay(order: { id: string; total: number }, payment: Call & Record<string, any> = {}) {
    const { paymentId = randomUUID(), amount = order.total, currency, adjustments, shipping, ...call } = payment;
    const notice: Notice = { orderId: order.id, paymentId, amount };
    this.notices.push(notice);
    const answer = await this.admin(
      'POST',
      `/orders/${order.id}/pay`,
      { paymentId, amount, currency, adjustments, shipping },
      call,
    );
    notice.answer = answer.status === 200 ? 'paid' : answer.body.code;
    return answer;
  }

  /** A return, unless `reason` says otherwise. */
  refund(order: { id: string }, json: object, key: string = randomUUID()) {
    const call = { headers: { 'idempotency-key': key } };
    return this.admin('POST', `/orders/${order.id}/refunds`, { reason: 'return', ...json }, call);
  }

  /** The events of one order, in the order of the feed. */
  async eventsOf(order: { id: string }) {
    const events: any[] = [];
    for (let page = await this.read('/events?limit=1000'); page.data.length > 0; ) {
      events.push(...page.data.filter(({ data }) => data.id === order.id));
      page = await this.read(`/events?limit=1000&after=${page.next}`);
    }
    return events;
  }

  /** As the order's buyer. */
  cancel(order: { id: string; buyerId: string }, call: Call = {}) {
    return this.call('POST', `/v1/orders/${order.id}/cancel`, { token: tokenFor(order.buyerId), ...call });
  }

  receive(order: { id: string; buyerId: string }, call: Call = {}) {
    return this.call('POST', `/v1/orders/${order.id}/receive`, { token: tokenFor(order.buyerId), ...call });
  }

  /** A transition that the operator takes. */
  transition(transition: 'extend' | 'ship' | 'cancel', order: { id: string }, json?: unknown, call: Call = {}) {
    return this.admin('POST', `/orders/${order.id}/${transition}`, json, call);
  }

  async poll(attempt: Attempt, call: Call = {}) {
    return this.call('GET', attempt.location!, { token: tokenFor(attempt.buyer), ...call });
  }

  /** What the attempt came to, by polling if it was answered 202. */
  async outcome(attempt: Attempt, call: Call = {}): Promise<any> {
    attempt.outcome ??= await eventually(async () => {
      const polled = bodyOf(await this.poll(attempt, call));
      expect(polled.status, 'every 202 ends').to.be.oneOf(['ordered', 'refused']);
      return polled;
    });
    return attempt.outcome;
  }
}
