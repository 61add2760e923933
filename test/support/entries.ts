import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import type { Call, Sale } from './client.ts';
import type { Deployment } from './deployment.ts';
import { inOrderOf, lotsOf, sha256 } from './draw-formula.ts';
import { bodyOf } from './http.ts';
import { violationsInLine } from './line-auditor.ts';
import { tokenFor } from './tokens.ts';
import { atOnce, eventually, secondsFromNow } from './wait.ts';

type Entry = { id: string; buyerId: string };

export interface Entering extends Call {
  /** A new buyer, unless one is given. */
  buyer?: string;
  claims?: object;
  json?: object;
}

/** The operator and the buyers of draws and waiting lists. */
export class Entries {
  readonly #shop: Deployment;

  constructor(shop: Deployment) {
    this.#shop = shop;
  }

  /** A sale with a waiting list, and the orders that have sold it out, of one unit each. */
  async soldOut(terms: Record<string, any> = {}) {
    const sale = await this.#shop.sale({ quantity: 1, waitlist: {}, ...terms });
    return { sale, orders: await atOnce(sale.quantity, () => this.#shop.buy(sale)) };
  }

  /** A sale whose draw stays open until `close` is called. */
  draw(terms: Record<string, any> = {}) {
    return this.#shop.sale({ ...openDraw(), ...terms });
  }

  /** Brings the closing time to now, which spares a test the wait for it. */
  async close(...sales: Sale[]) {
    const ids = sales.map(({ id }) => id);
    await this.#shop.sql(
      'UPDATE sales SET draw_closes_at = UTC_TIMESTAMP(3) + INTERVAL 20000 MICROSECOND, version = version + 1 WHERE id IN (?)',
      ids,
    );
  }

  ask(sale: { id: string }, { buyer = randomUUID(), claims, json = {}, ...call }: Entering = {}) {
    return this.#shop.call('POST', `/v1/sales/${sale.id}/entries`, { token: tokenFor(buyer, claims), json, ...call });
  }

  async enter(sale: { id: string }, entering?: Entering) {
    return bodyOf(await this.ask(sale, entering), 201);
  }

  /** One entry for each quantity, one after another. */
  async lineUp(sale: { id: string }, ...quantities: number[]) {
    const entries: any[] = [];
    for (const quantity of quantities) entries.push(await this.enter(sale, { json: { quantity } }));
    return entries;
  }

  /** As its buyer. */
  async read({ id, buyerId }: Entry) {
    return bodyOf(await this.#shop.call('GET', `/v1/entries/${id}`, { token: tokenFor(buyerId) }));
  }

  /** For each entry its position, or its status once it has ended. */
  async standing(entries: Entry[]) {
    const now = await Promise.all(entries.map((entry) => this.read(entry)));
    return now.map(({ status, position }) => (status === 'waiting' ? position : status));
  }

  untilStanding(entries: Entry[], expected: unknown[]) {
    return eventually(async () => expect(await this.standing(entries)).to.deep.equal(expected));
  }

  /** Waits for the entry to win, and gives its order. */
  async orderOf(entry: Entry) {
    await this.untilStanding([entry], ['won']);
    return this.#shop.read(`/orders/${(await this.read(entry)).orderId}`);
  }

  withdraw({ id, buyerId }: Entry) {
    return this.#shop.call('POST', `/v1/entries/${id}/withdraw`, { token: tokenFor(buyerId) });
  }

  reject({ id }: Entry) {
    return this.#shop.admin('POST', `/entries/${id}/reject`);
  }

  async published({ id }: { id: string }) {
    return bodyOf(await this.#shop.call('GET', `/v1/sales/${id}/draw`));
  }

  /** Waits for the draw, checks what is published against the formula, and gives the ids in the drawn order. */
  async drawn(sale: { id: string }) {
    const draw = await eventually(async () => {
      const now = await this.published(sale);
      expect(now.seed, 'the seed').to.be.a('string');
      return now;
    }, 40_000);
    const list: any[] = [];
    for (let after: string | null = '0'; after; ) {
      const page = bodyOf(await this.#shop.call('GET', `/v1/sales/${sale.id}/draw/entries?limit=1000&after=${after}`));
      list.push(...page.data);
      after = page.next;
    }
    const seed = Buffer.from(draw.seed, 'hex');
    expect([sha256(seed), seed.length, list.length]).to.deep.equal([draw.commitment, 32, draw.entries]);
    const ids = inOrderOf(
      lotsOf(
        seed,
        list.map(({ id }) => id),
      ),
    );
    expect(list).to.deep.equal(ids.map((id, index) => ({ id, position: index + 1 })));
    return ids;
  }

  /** The independent auditor's verdict on the line of these sales, once the worker has caught up. */
  expectNoJumping(...sales: Sale[]) {
    const sql = (statement: string, ...values: unknown[]) => this.#shop.sql(statement, ...values);
    return eventually(async () =>
      expect(
        await violationsInLine(
          sql,
          sales.map(({ id }) => id),
        ),
      ).to.deep.equal([]),
    );
  }
}

export function openDraw() {
  return { draw: { closesAt: secondsFromNow(3600) } };
}
