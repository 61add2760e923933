import { setTimeout as delay } from 'node:timers/promises';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { atOnce } from '../support/wait.ts';
import { admin, type Caller } from './caller.ts';
import type { Request } from './connection-pool.ts';
import type { Random } from './random.ts';
import type { LineOffer, RunLog } from './run-log.ts';

/** A line is ended once it has had this many entries, and this many units have been taken in it. */
const ENTRIES = 80;
const TURNS = 25;
const DRAW_OPEN_MS = 2000;

/** Runs one line after another. A draw, a waiting list and a plain sale share a few seats, which mostly come back unpaid. */
export class LineCrowd {
  #buyers = 0;

  constructor(
    readonly caller: Caller,
    readonly log: RunLog,
    readonly random: Random,
  ) {}

  async work(buyers: number, over: AbortSignal) {
    while (!over.aborted) {
      const offer = await this.#open();
      const isOn = () => !over.aborted && (offer.told.size < ENTRIES || offer.turns.size < TURNS);
      const keep = async (act: () => Promise<unknown>) => {
        for (; isOn(); await delay(this.random.between(50, 400))) await act();
      };
      await Promise.all([atOnce(buyers, () => keep(() => this.#visit(offer))), keep(() => this.#actOnOrders(offer))]);
      await this.caller.insist(admin('POST', `/campaigns/${offer.name}/end`, {}));
    }
  }

  async #open() {
    const { caller, random } = this;
    const [name, capacity] = [`line-${this.log.lines.length}`, random.between(10, 20)];
    const toPay = { payWithinSeconds: 1 };
    const draw = (inMs: number) => ({ draw: { ...toPay, closesAt: new Date(Date.now() + inMs) } });
    await caller.insist(admin('POST', '/items', { sku: name, name: 'Seat', stock: capacity }, name));
    await caller.insist(admin('POST', '/campaigns', { name, capacity }, name));
    const saleIds: string[] = [];
    for (const terms of [{ ...draw(3_600_000), quantity: 6 }, { waitlist: toPay }, {}]) {
      const sale = {
        sku: name,
        campaign: name,
        quantity: capacity,
        price: 500,
        currency: 'USD',
        limitPerBuyer: 3,
        ...toPay,
        ...terms,
      };
      saleIds.push((await caller.insist(admin('POST', '/sales', sale, `${name}-${saleIds.length}`))).body.id);
    }
    // An outage may outlast the time that was chosen, so each try chooses anew. It is refused once the draw has closed.
    await caller.repeat('moving a draw', async () => {
      const reply = await caller.send(admin('PATCH', `/sales/${saleIds[0]}`, draw(DRAW_OPEN_MS)));
      return reply?.status === 200 || reply?.body.detail.includes('has closed') || undefined;
    });
    const offer: LineOffer = { name, capacity, saleIds, told: new Map(), turns: new Set() };
    this.log.lines.push(offer);
    return offer;
  }

  async #visit(offer: LineOffer) {
    const { random } = this;
    const [buyer, json] = [`${offer.name} buyer ${this.#buyers++}`, { quantity: random.between(1, 3) }];
    const asBuyer = { method: 'POST', token: tokenFor(buyer), json } as const;
    if (random.chance(0.6)) {
      const path = `/v1/sales/${random.pick(offer.saleIds)}/orders`;
      await this.#ask('order', { ...asBuyer, path, key: 'key' }, ['sold_out', 'not_enough_stock', 'draw_only']);
      return;
    }
    const entry = await this.#ask(
      'enter',
      { ...asBuyer, path: `/v1/sales/${random.pick(offer.saleIds.slice(0, 2))}/entries` },
      [],
    );
    offer.told.set(entry.id, { buyer, ...json });
    if (!random.chance(0.15)) return;
    await delay(random.between(0, 1500));
    const leaving = random.chance(0.7)
      ? { ...asBuyer, path: `/v1/entries/${entry.id}/withdraw` }
      : admin('POST', `/entries/${entry.id}/reject`, {});
    offer.told.get(entry.id)!.status = (await this.#ask('leave', leaving, ['wrong_status']))?.status;
  }

  /** Cancels some unpaid orders, and pays an expired one late. The order is then cancelled, so that the line goes on. */
  async #actOnOrders(offer: LineOffer) {
    const path = `/v1/admin/orders?campaign=${offer.name}&sort=newest&limit=20`;
    const { data } = (await this.caller.insist({ method: 'GET', path, token: ADMIN_TOKEN })).body;
    for (const { id } of data) offer.turns.add(id);
    await atOnce(data.length, async (index) => {
      const { id, status, total } = data[index];
      const take = (step: string, json: object) =>
        this.#ask(step, admin('POST', `/orders/${id}/${step}`, json), ['wrong_status', 'refund_due']);
      const isPaid =
        status === 'expired' &&
        this.random.chance(0.1) &&
        (await take('pay', { paymentId: `payment-${id}`, amount: total }));
      if (isPaid || (status === 'unpaid' && this.random.chance(0.3))) await take('cancel', {});
    });
  }

  #ask(what: string, request: Request, refusals: string[]) {
    return this.caller.ask(this.log.inLines, what, request, refusals);
  }
}
