import { setTimeout as delay } from 'node:timers/promises';
import { ADMIN_TOKEN } from '../support/tokens.ts';
import type { Caller } from './caller.ts';
import type { Ledger, Offer } from './ledger.ts';
import type { Request } from './line.ts';
import type { Random } from './random.ts';

/** The quantities of the sales that are open at once. The large give volume, and the small sell out under faults. */
const SHELVES = [
  [2000, 8000],
  [2000, 8000],
  [1, 10],
  [5, 100],
  [50, 400],
] as const;
/** A sale stays on its shelf for this many late buyers. */
const LATE_BUYERS = 20;
const GLANCE_MS = 50;
/** Of every so many sales, the first stands alone and the rest form a campaign. */
const SALES_A_ROUND = 4;

/** Keeps a rolling set of sales open, and restocks some of them. */
export class Operator {
  readonly shelves: Offer[] = [];
  #items = 0;
  readonly #campaigns = new Map<string, Pick<Offer, 'limit' | 'family'>>();

  constructor(
    readonly caller: Caller,
    readonly ledger: Ledger,
    readonly random: Random,
  ) {}

  async open() {
    for (const shelf of SHELVES.keys()) await this.#fill(shelf);
  }

  async work(over: AbortSignal) {
    const tend = async (shelf: number) => {
      while (!over.aborted) {
        await delay(GLANCE_MS);
        const offer = this.shelves[shelf]!;
        if (offer.soldOutAnswers < LATE_BUYERS) {
          if (this.random.chance(0.005)) await this.#restock(offer);
        } else if (this.random.chance(0.2)) await this.#restock(offer);
        else await this.#fill(shelf);
      }
    };
    await Promise.all([...SHELVES.keys()].map(tend));
  }

  /** Lets the closing buyers keep their units. Orders that exist keep their deadlines. */
  async stopExpiries() {
    for (const { id } of this.ledger.offers) {
      await this.caller.insist({ ...post(`/sales/${id}`, { payWithinSeconds: 86_400 }), method: 'PATCH' });
    }
  }

  /** Making a sale is not safe to repeat, so after a failure it begins again with another item. */
  async #fill(shelf: number) {
    const [least, most] = SHELVES[shelf]!;
    const quantity = this.random.between(least, most);
    const number = this.#items++;
    const sku = `item-${number}`;
    const campaign = number % SALES_A_ROUND ? `campaign-${Math.floor(number / SALES_A_ROUND)}` : undefined;
    const { limit, family } = this.#campaigns.get(campaign ?? sku) ?? { limit: this.random.between(1, 3), family: [] };
    if (campaign) this.#campaigns.set(campaign, { limit, family });
    const [price, payWithinSeconds] = [this.random.between(1, 99_999), this.random.between(1, 3)];
    const terms = { sku, quantity, limitPerBuyer: limit, price, currency: 'USD', campaign, payWithinSeconds };
    const item = await this.#create('/items', { sku, name: 'Kettle', stock: quantity });
    const sale = item && (await this.#create('/sales', terms));
    if (!sale) return;
    const quantities = [{ quantity, since: 0 }];
    const offer = { id: sale.id, sku, limit, family, quantities, ceiling: quantity, soldOutAnswers: 0, history: [] };
    family.push(offer);
    this.ledger.offers.push(offer);
    this.shelves[shelf] = offer;
  }

  async #create(path: string, json: object) {
    const reply = await this.caller.send(post(path, json));
    if (!reply || reply.status === 503) return undefined;
    if (reply.status !== 201) throw new Error(`${path} was answered ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  async #restock(offer: Offer) {
    const quantity = this.random.between(1, 30);
    const key = `restock-${offer.quantities.length}`;
    offer.ceiling += quantity;
    await this.caller.insist({ ...post(`/items/${offer.sku}/restock`, { quantity }), key });
    await this.caller.insist({ ...post(`/sales/${offer.id}/restock`, { quantity }), key });
    offer.quantities.push({ quantity: offer.ceiling, since: performance.now() });
    offer.soldOutAnswers = 0;
    this.ledger.restocks++;
  }
}

function post(path: string, json: object): Request {
  return { method: 'POST', path: `/v1/admin${path}`, token: ADMIN_TOKEN, json };
}
