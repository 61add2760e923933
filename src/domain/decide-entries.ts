import { codeIdOf } from './access-code.ts';
import { isDrawPending, takesEntries } from './draw.ts';
import type { Entry } from './entry.ts';
import type { EntryChanges } from './entry-changes.ts';
import { newStockLogId, orderId } from './ids.ts';
import { groupBy, pushTo } from './maps.ts';
import type { BuyerRequest } from './order-request.ts';
import { hasPriceRisen, whyClosed, whyNotAllowed } from './order-request.ts';
import type { OrderSnapshot } from './order-snapshot.ts';
import { Refusal, type RefusalCode } from './refusal.ts';
import { ReleaseHistory } from './release-history.ts';
import { NO_SUCH_SALE, remainingOf, type Sale, scopeOf } from './sale.ts';
import { needsCode } from './sale-access.ts';
import { type Holder, StockAvailability } from './stock-availability.ts';

const HAS_ENTRY = new Refusal(
  'limit_reached',
  'The buyer has another entry in this sale or its campaign. It must be withdrawn, or its order paid, first.',
);
const PERSON_HAS_ENTRY = new Refusal('limit_reached', 'Another account of this person has an entry in this campaign.');
const WAS_REJECTED = new Refusal(
  'not_eligible',
  'The shop has rejected an entry of this buyer in this sale or its campaign.',
);
const USE_WAITING_ROOM = new Refusal('pass_required', 'Units are free, so ask for a pass and order them.');

/** It is checked as a request for one order would be. */
export interface EntryRequest extends BuyerRequest {
  /** Why its captcha does not count. A repeat still gets its entry, as the first attempt has used the captcha up. */
  captchaFault: Refusal | undefined;
}

/** An entry that stands in the way of another: it waits, an operator rejected it, or its order has yet to be paid. */
export interface StandingEntry extends Entry {
  /** Of its sale. */
  campaign: string | null;
}

/** The position of an earlier entry is left out, and is yet to be read. */
export type EntryDecision = { entry: Entry; position?: number | null } | Refusal | RefusalCode;

class EntryDecider {
  readonly #snapshot: OrderSnapshot;
  readonly #changes: EntryChanges;
  readonly #sales: Map<string, Sale>;
  readonly #stock: StockAvailability;
  readonly #history: ReleaseHistory;
  readonly #byBuyer: Map<string, { entry: Entry; scope: string }[]>;
  readonly #byPerson = new Map<string | null | undefined, Entry>();
  readonly #firstId = newStockLogId();

  constructor(snapshot: OrderSnapshot, standing: readonly StandingEntry[], changes: EntryChanges) {
    this.#snapshot = snapshot;
    this.#changes = changes;
    this.#sales = new Map(snapshot.sales.map((sale) => [sale.id, sale]));
    this.#stock = new StockAvailability(snapshot);
    this.#history = new ReleaseHistory(snapshot);
    const scoped = standing.map((entry) => ({ entry, scope: scopeOf({ id: entry.saleId, campaign: entry.campaign }) }));
    this.#byBuyer = groupBy(scoped, ({ entry }) => entry.buyerId);
    for (const entry of standing) if (entry.person && entry.status !== 'won') this.#byPerson.set(entry.person, entry);
  }

  decide(request: EntryRequest): EntryDecision {
    const sale = this.#sales.get(request.lines[0].saleId);
    if (!sale) return NO_SUCH_SALE;
    const holder = { buyerId: request.buyerId, person: this.#snapshot.persons.get(request) };
    return (
      this.#findEarlier(sale, request) ?? this.#whyRefused(sale, request, holder) ?? this.#add(sale, request, holder)
    );
  }

  #findEarlier(sale: Sale, { buyerId, lines: [{ quantity }] }: EntryRequest): EntryDecision | undefined {
    const inScope = this.#byBuyer.get(buyerId)?.flatMap(({ entry, scope }) => (scope === scopeOf(sale) ? entry : []));
    if (!inScope) return undefined;
    const same = inScope.find((entry) => entry.saleId === sale.id && entry.status !== 'rejected');
    if (same) return same.quantity === quantity ? { entry: same } : HAS_ENTRY;
    if (inScope.some(({ status }) => status === 'rejected')) return WAS_REJECTED;
    return inScope.some(({ status }) => status === 'waiting') ? HAS_ENTRY : undefined;
  }

  #whyRefused(sale: Sale, request: EntryRequest, holder: Holder): Refusal | RefusalCode | undefined {
    const { now } = this.#snapshot;
    const [line] = request.lines;
    if (!takesEntries(sale)) return 'entries_not_taken';
    const hasUseLeft =
      request.code !== undefined && this.#stock.hasUseLeft(codeIdOf(sale.campaign ?? '', request.code));
    const denial = whyClosed(sale, request, now) ?? whyNotAllowed(sale, request, hasUseLeft);
    if (denial) return denial;
    if (this.#history.hasAbandonedTooMany(sale, request.buyerId)) return 'too_many_abandoned';
    if (this.#stock.isOverLimit(line, holder)) {
      return new Refusal('limit_reached', `A buyer may have at most ${sale.limitPerBuyer}, counting earlier orders.`);
    }
    const ofPerson = this.#byPerson.get(holder.person);
    if (ofPerson) return ofPerson.status === 'rejected' ? WAS_REJECTED : PERSON_HAS_ENTRY;
    if (hasPriceRisen(sale, line)) return 'price_changed';
    // Such an entry would win at once, ahead of everyone in the waiting room.
    if (sale.gate && !isDrawPending(sale, now) && line.quantity <= remainingOf(sale)) return USE_WAITING_ROOM;
    return request.captchaFault;
  }

  #add(sale: Sale, { buyerId, lines, metadata, claims, code }: EntryRequest, { person }: Holder): EntryDecision {
    const changes = this.#changes;
    const usedCode = code !== undefined && needsCode(sale, claims, this.#snapshot.now) ? code : null;
    if (usedCode !== null) this.#stock.moveUse(codeIdOf(sale.campaign as string, usedCode), 1);
    const entry: Entry = {
      // They count up from one UUID, as the ids of orders do.
      id: orderId(this.#firstId, changes.added.length + 1),
      saleId: sale.id,
      buyerId,
      quantity: lines[0].quantity,
      unitPrice: sale.price,
      currency: sale.currency,
      metadata,
      status: 'waiting',
      reason: null,
      orderId: null,
      createdAt: changes.nowText,
      endedAt: null,
      person: person ?? null,
      code: usedCode,
      inDraw: false,
      number: null,
      place: null,
    };
    pushTo(this.#byBuyer, buyerId, { entry, scope: scopeOf(sale) });
    if (person !== undefined) this.#byPerson.set(person, entry);
    return { entry, position: changes.add(sale, entry) };
  }
}

/** Gives each request, in order of arrival, its earlier entry, a refusal, or a new entry, which is added to `changes`. */
export function decideEntries(
  requests: readonly EntryRequest[],
  snapshot: OrderSnapshot,
  standing: readonly StandingEntry[],
  changes: EntryChanges,
): EntryDecision[] {
  const decider = new EntryDecider(snapshot, standing, changes);
  return requests.map((request) => decider.decide(request));
}
