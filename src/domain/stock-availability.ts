import type { CodeId } from './access-code.ts';
import { capacityLeftOf } from './campaign.ts';
import { addTo } from './maps.ts';
import type { StockSnapshot } from './order-snapshot.ts';
import type { RefusalCode } from './refusal.ts';
import { exceedsLimit, type Sale, scopeOf, stateOf } from './sale.ts';
import { refuseOverPromise, type Supply } from './supply.ts';

export interface Units {
  saleId: string;
  quantity: number;
}

/** Whose limit the units count against. */
export interface Holder {
  buyerId: string;
  /** A pseudonym, where the campaign has `limitBy`. */
  person: string | undefined;
}

export interface Shortage {
  code: RefusalCode;
  saleId: string;
}

/** A campaign, or a sale that has none. */
interface ScopeCounts {
  taken: number;
  /** Given back in this transaction while entries wait. They are the line's, as is what was reserved before. */
  reserved: number;
  buyerUnits: Map<string, number>;
}

interface SaleCounts {
  sale: Sale;
  taken: number;
  reserved: number;
  scope: ScopeCounts;
}

/**
 * Tells whether units can be taken, by a new order or by the late payment of an expired one. It starts from what was
 * read from MySQL, and counts what the transaction has taken and given back so far.
 */
export class StockAvailability {
  readonly #sales = new Map<string, SaleCounts>();
  readonly #personUnits: Map<string, number>;
  readonly #codeUsesLeft: Map<CodeId, number>;
  readonly #supplies: Supply[];
  readonly #now: number;

  constructor({ sales, usage, personUnits, codeUsesLeft, now }: StockSnapshot, supplies: Supply[] = []) {
    const scopes = new Map<string, ScopeCounts>();
    for (const sale of sales) {
      const scope = scopes.get(scopeOf(sale)) ?? { taken: 0, reserved: 0, buyerUnits: new Map() };
      scopes.set(scopeOf(sale), scope);
      this.#sales.set(sale.id, { sale, taken: 0, reserved: 0, scope });
    }
    for (const { saleId, campaign, buyerId, units } of usage) {
      const scope = scopes.get(scopeOf({ id: saleId, campaign }));
      if (scope) addTo(scope.buyerUnits, buyerId, units);
    }
    this.#personUnits = new Map(personUnits);
    this.#codeUsesLeft = new Map(codeUsesLeft);
    this.#supplies = supplies;
    this.#now = now;
  }

  /** Why the holder cannot have all of these lines together. It changes no count. */
  findShortage(lines: readonly Units[], holder: Holder): Shortage | undefined {
    if (lines.length === 1) return this.#shortageOf(lines[0] as Units, holder, 0);
    // Each sale has its own limit. With the strictest first, a cart gets all that single orders could get.
    const limitOf = ({ saleId }: Units): number => this.#countsOf(saleId).sale.limitPerBuyer;
    let inEarlierLines = 0;
    for (const line of lines.toSorted((one, other) => limitOf(one) - limitOf(other))) {
      const shortage = this.#shortageOf(line, holder, inEarlierLines);
      if (shortage) return shortage;
      inEarlierLines += line.quantity;
    }
    return undefined;
  }

  isOverLimit({ saleId, quantity }: Units, { buyerId, person }: Holder, inEarlierLines = 0): boolean {
    const { sale, scope } = this.#countsOf(saleId);
    const ofPerson = person === undefined ? 0 : (this.#personUnits.get(person) ?? 0);
    return exceedsLimit(sale, Math.max(scope.buyerUnits.get(buyerId) ?? 0, ofPerson) + inEarlierLines, quantity);
  }

  /** Whether these units are free, even once the entries that are due have had theirs, but those must go first. */
  mustFollowEntry(units: Units): boolean {
    return this.#countsOf(units.saleId).sale.reserved.isEntryDue && !this.#lackOf(units, 0);
  }

  /** Notes that the holder took `units` of a sale, or below 0 gave them back. */
  move(saleId: string, { buyerId, person }: Holder, units: number): void {
    const counts = this.#countsOf(saleId);
    counts.taken += units;
    counts.scope.taken += units;
    if (units < 0 && (counts.sale.entries.waiting > 0 || counts.sale.shared?.hasLine)) {
      counts.reserved -= units;
      counts.scope.reserved -= units;
    }
    addTo(counts.scope.buyerUnits, buyerId, units);
    if (person !== undefined) addTo(this.#personUnits, person, units);
  }

  hasUseLeft(code: CodeId): boolean {
    return (this.#codeUsesLeft.get(code) ?? 0) > 0;
  }

  /** Notes that one of the code's uses was taken, or with -1 given back. */
  moveUse(code: CodeId, uses: number): void {
    addTo(this.#codeUsesLeft, code, -uses);
  }

  takenFrom(saleId: string): number {
    return this.#sales.get(saleId)?.taken ?? 0;
  }

  /** The sale as it will be read once the transaction has committed. */
  saleAfter(saleId: string): Sale {
    const { sale, taken, scope } = this.#countsOf(saleId);
    const own = taken === 0 ? sale : { ...sale, claimed: sale.claimed + taken, version: sale.version + 1 };
    const { shared } = sale;
    if (scope.taken === 0 || !shared || shared.capacity === null) return own;
    return { ...own, shared: { ...shared, claimed: shared.claimed + scope.taken, version: shared.version + 1 } };
  }

  /** The leftovers of an ended sale may be in another sale by now, so judging them needs the item's whole supply. */
  lacksSupplyFor(saleId: string): boolean {
    const { sale } = this.#countsOf(saleId);
    return stateOf(sale, this.#now) === 'ended' && !this.#supplies.some(({ item }) => item.sku === sale.sku);
  }

  /** Whether taking these lines would keep their items' sales within the supply, as far as that has been read. */
  fitsSupply(lines: readonly Units[]): boolean {
    const withLines = (sale: Sale): Sale => {
      const more = lines.find(({ saleId }) => saleId === sale.id)?.quantity ?? 0;
      return { ...sale, claimed: sale.claimed + (this.#sales.get(sale.id)?.taken ?? 0) + more };
    };
    return this.#supplies
      .filter(({ item }) => lines.some(({ saleId }) => this.#countsOf(saleId).sale.sku === item.sku))
      .every((supply) => !refuseOverPromise({ ...supply, sales: supply.sales.map(withLines) }));
  }

  #shortageOf(units: Units, holder: Holder, inEarlierLines: number): Shortage | undefined {
    if (this.isOverLimit(units, holder, inEarlierLines)) return { code: 'limit_reached', saleId: units.saleId };
    return this.#lackOf(units, inEarlierLines);
  }

  #lackOf({ saleId, quantity }: Units, inEarlierLines: number): Shortage | undefined {
    const { sale, taken, reserved, scope } = this.#countsOf(saleId);
    const inSale = sale.quantity - sale.claimed - sale.reserved.inSale - taken - reserved;
    const inCampaign = capacityLeftOf(sale.shared) - sale.reserved.inCampaign - scope.taken - scope.reserved;
    if (quantity <= inSale && inEarlierLines + quantity <= inCampaign) return undefined;
    return { code: inSale > 0 && inCampaign > 0 ? 'not_enough_stock' : 'sold_out', saleId };
  }

  #countsOf(saleId: string): SaleCounts {
    return this.#sales.get(saleId) as SaleCounts;
  }
}
