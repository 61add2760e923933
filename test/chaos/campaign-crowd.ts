import { setTimeout as delay } from 'node:timers/promises';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { atOnce } from '../support/wait.ts';
import { admin, type Caller } from './caller.ts';
import type { Request } from './connection-pool.ts';
import type { Random } from './random.ts';
import type { CampaignOffer, CartIntent, RunLog } from './run-log.ts';

const ACCOUNTS = 90;
const PERSONS = 30;
/** A campaign is replaced after this many refusals. */
const LATE_BUYERS = 150;
const CLOSING_CODE = 'CLOSING';

/** Runs one campaign after another: three tiers of one item share a capacity, persons have several accounts, and some need codes. */
export class CampaignCrowd {
  readonly #latePayers: Promise<void>[] = [];
  #keys = 0;

  constructor(
    readonly caller: Caller,
    readonly log: RunLog,
    readonly random: Random,
  ) {}

  async work(buyers: number, over: AbortSignal) {
    let current = await this.#open();
    const replace = async () => {
      for (; !over.aborted; await delay(50)) if (current.refusals > LATE_BUYERS) current = await this.#open();
    };
    const visit = async () => {
      for (; !over.aborted; await delay(this.random.between(0, 200))) await this.#visit(current);
    };
    await Promise.all([replace(), atOnce(buyers, visit)]);
    await Promise.all(this.#latePayers);
  }

  /** Call it once nothing is unpaid. Buys every seat that is left, and then one too many. */
  async buyTheRest(liveUnitsOf: (offer: CampaignOffer) => Promise<number>) {
    await atOnce(this.log.campaigns.length, async (index) => {
      const offer = this.log.campaigns[index]!;
      await this.caller.insist(admin('PATCH', `/campaigns/${offer.name}/sales`, { payWithinSeconds: 86_400 }));
      const ask = async (expected: string) => {
        const person = `closing ${this.#keys++}`;
        const lines = [{ saleId: this.random.pick(offer.saleIds), quantity: 1 }];
        const { answer } = await this.#order(offer, {
          buyer: person,
          person,
          code: CLOSING_CODE,
          lines,
          isCart: false,
        });
        if (answer !== expected)
          this.log.violations.push(`campaign ${offer.name}: a closing buyer got ${answer}, not ${expected}`);
      };
      await atOnce(offer.capacity - (await liveUnitsOf(offer)), () => ask('ordered'));
      await ask('sold_out');
    });
  }

  async #open() {
    const { caller, random } = this;
    const name = `show-${this.log.campaigns.length}`;
    const [capacity, limit, uses] = [random.between(10, 60), random.between(2, 6), random.between(2, 8)];
    const codes = ['A', 'B', 'C', 'D', 'E', 'F'];
    const requireCode = this.log.campaigns.length % 2 === 0;
    await caller.insist(admin('POST', '/items', { sku: name, name: 'Seat', stock: capacity }, name));
    await caller.insist(admin('POST', '/campaigns', { name, capacity, limitBy: 'phone' }, name));
    await caller.insist(admin('POST', `/campaigns/${name}/codes`, { codes, uses }));
    await caller.insist(admin('POST', `/campaigns/${name}/codes`, { codes: [CLOSING_CODE], uses: 1000 }));
    const saleIds = await atOnce(3, async (tier) => {
      const terms = {
        sku: name,
        campaign: name,
        quantity: capacity,
        limitPerBuyer: limit,
        maxAbandonedOrders: null,
        requireCode,
      };
      const money = { price: random.between(1, 9999), currency: 'USD', payWithinSeconds: random.between(1, 2) };
      return (await caller.insist(admin('POST', '/sales', { ...terms, ...money }, `${name}-${tier}`))).body
        .id as string;
    });
    const offer = { name, capacity, limit, codes, requireCode, saleIds, intents: [], refusals: 0 };
    this.log.campaigns.push(offer);
    return offer as CampaignOffer;
  }

  async #visit(offer: CampaignOffer) {
    const { random } = this;
    const account = random.between(1, ACCOUNTS);
    const deck = [...offer.saleIds];
    const lines = Array.from({ length: random.between(1, 3) }, () => ({
      saleId: random.draw(deck),
      quantity: random.between(1, 2),
    }));
    const who = {
      buyer: `${offer.name} account ${account}`,
      person: `person ${account % PERSONS}`,
      code: random.pick(offer.codes),
    };
    const intent = await this.#order(offer, { ...who, lines, isCart: lines.length > 1 || random.chance(0.3) });
    if (!intent.made) {
      offer.refusals++;
      return;
    }

    const fate = random.between(1, 100);
    if (fate <= 25) await this.#pay(intent);
    else if (fate <= 45) await this.#take('cancelAsBuyer', intent);
    else if (fate <= 55) await Promise.all([this.#take('cancelAsBuyer', intent), this.#pay(intent)]);
    else if (fate <= 85) {
      const waitMs = Date.parse(intent.made.payBy) + random.between(-50, 1200) - Date.now();
      this.#latePayers.push(
        this.log.watch('a late payer', () => delay(Math.max(0, waitMs)).then(() => this.#pay(intent))),
      );
    }
  }

  async #pay(intent: CartIntent) {
    const { id, total, orders } = intent.made;
    const notice = { paymentId: `payment-${id}`, amount: total };
    const [answer] = await Promise.all([
      this.#take('pay', intent, notice),
      this.random.chance(0.1) && this.#take('pay', intent, notice),
    ]);
    intent.payment = answer;
    if (answer !== 'done' || !this.random.chance(0.3)) return;
    // One order of a paid cart is cancelled by itself, or else the whole purchase.
    const line = orders && this.random.chance(0.5) && { ...intent, isCart: false, made: this.random.pick(orders) };
    await this.#take('cancelAsOperator', line || intent);
  }

  #take(transition: string, { isCart, made, buyer }: CartIntent, json = {}) {
    const isBuyers = transition === 'cancelAsBuyer';
    const path = `/v1${isBuyers ? '' : '/admin'}/${isCart ? 'carts' : 'orders'}/${made.id}/${transition.replace(/As.*/, '')}`;
    return this.caller.repeat(path, async () => {
      const reply = await this.caller.send({
        method: 'POST',
        path,
        token: isBuyers ? tokenFor(buyer) : ADMIN_TOKEN,
        json,
      });
      if (!reply || reply.status === 503) return undefined;
      const answer: string = reply.status === 200 ? 'done' : reply.body.code;
      if (!['done', 'refund_due', 'wrong_status'].includes(answer)) throw new Error(`${path} was answered ${answer}`);
      if (isCart) this.log.carts.add(`${transition}: ${answer}`);
      return answer;
    });
  }

  /** Retries one key until it has a final answer. */
  async #order(offer: CampaignOffer, wanted: Omit<CartIntent, 'key'>) {
    const intent: CartIntent = { ...wanted, key: `key-${this.#keys++}` };
    offer.intents.push(intent);
    const { isCart, lines, code, key } = intent;
    const token = tokenFor(intent.buyer, { phone: intent.person });
    const request: Request = isCart
      ? { method: 'POST', path: '/v1/carts', token, key, json: { lines, code } }
      : {
          method: 'POST',
          path: `/v1/sales/${lines[0]!.saleId}/orders`,
          token,
          key,
          json: { quantity: lines[0]!.quantity, code },
        };
    intent.answer = await this.caller.repeat(`the cart of ${intent.buyer}`, async () => {
      const reply = await this.caller.send({ ...request, respondAsync: this.random.chance(0.05) });
      if (!reply) return undefined;
      const poll = () =>
        this.caller.insist({ method: 'GET', path: reply.location!, token }, ({ body }) => body.status !== 'queued');
      const { body } = reply.status === 202 ? await poll() : reply;
      if (body.code) return ['unavailable', 'overloaded'].includes(body.code) ? undefined : (body.code as string);
      intent.made = body.cart ?? body.order ?? body;
      return 'ordered';
    });
    if (isCart) this.log.carts.add(intent.answer);
    return intent;
  }
}
