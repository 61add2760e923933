import { codeIdOf } from './access-code.ts';
import type { Entry, RejectionReason } from './entry.ts';
import { EntryChanges } from './entry-changes.ts';
import { type Line, lineIdOf } from './line.ts';
import { LineStock } from './line-stock.ts';
import { groupBy } from './maps.ts';
import { type Grant, NewOrders } from './new-orders.ts';
import type { OrderSnapshot, StockSnapshot } from './order-snapshot.ts';
import { ReleaseHistory } from './release-history.ts';
import type { Sale } from './sale.ts';
import { type Holder, StockAvailability } from './stock-availability.ts';

export interface Candidate extends Entry {
  /** More entries wait for this quantity of this sale, and were not read. */
  hasMoreBehind: boolean;
}

export interface LineSnapshot extends StockSnapshot, Pick<OrderSnapshot, 'releases'> {
  lines: Line[];
  /** The first entries that fit the free units, those of each line in the order of their places. */
  candidates: Candidate[];
}

export interface WinnerDecision {
  added: NewOrders;
  stock: StockAvailability;
  changes: EntryChanges;
}

function holderOf({ buyerId, person }: Entry): Holder {
  return { buyerId, person: person ?? undefined };
}

class WinnerDecider implements WinnerDecision {
  readonly added: NewOrders;
  readonly stock: StockAvailability;
  readonly changes: EntryChanges;
  readonly #grants: ReadonlyMap<string, Grant>;
  readonly #history: ReleaseHistory;

  constructor(snapshot: LineSnapshot, grants: ReadonlyMap<string, Grant>) {
    this.added = new NewOrders(grants, snapshot.now);
    this.stock = new StockAvailability(snapshot);
    this.changes = new EntryChanges(snapshot.lines, snapshot.now);
    this.#grants = grants;
    this.#history = new ReleaseHistory(snapshot);
  }

  /** It stops wherever it cannot be sure who is next. The next round goes on from there. */
  serve(sales: Sale[], candidates: readonly Candidate[], now: number): void {
    const byId = new Map(sales.map((sale) => [sale.id, sale]));
    const free = new LineStock(sales, now);
    for (const entry of candidates) {
      const { saleId, quantity } = entry;
      const sale = byId.get(saleId);
      if (!sale || quantity > free.roomIn(saleId)) continue;
      const grant = this.#grants.get(saleId);
      if (!grant) return;
      const reason = this.#whyRejected(sale, entry);
      if (reason) this.changes.end(sale, entry, { status: 'rejected', reason });
      else if (this.stock.takenFrom(saleId) + quantity > grant.units) return;
      else {
        free.take(saleId, quantity);
        this.#win(sale, entry, grant);
      }
      if (entry.hasMoreBehind && quantity <= free.roomIn(saleId)) return;
    }
  }

  #whyRejected(sale: Sale, entry: Entry): RejectionReason | undefined {
    if (this.stock.isOverLimit(entry, holderOf(entry))) return 'limit_reached';
    return this.#history.hasAbandonedTooMany(sale, entry.buyerId) ? 'too_many_abandoned' : undefined;
  }

  #win(sale: Sale, entry: Entry, { stockLogId }: Grant): void {
    const { saleId, buyerId, quantity, metadata, code } = entry;
    const holder = holderOf(entry);
    const { payWithinSeconds } = (entry.inDraw ? sale.draw : (sale.waitlist ?? sale.draw)) ?? sale;
    const terms = { ...sale, price: Math.min(sale.price, entry.unitPrice), payWithinSeconds };
    // With the entry's id alone, its buyer could use this key first for an order of their own.
    const key = `entry:${entry.id}:${stockLogId}`;
    this.stock.move(saleId, holder, quantity);
    const order = this.added.add(
      { buyerId, key, lines: [{ saleId, quantity, expectedPrice: null }], isCart: false, metadata },
      [terms],
      holder.person,
      code === null ? undefined : codeIdOf(sale.campaign as string, code),
    );
    this.changes.end(sale, entry, { status: 'won', orderId: order.id });
  }
}

/** Gives each free unit to the first entry that it fits, as far as the grants reach, and rejects those that cannot win. */
export function decideWinners(snapshot: LineSnapshot, grants: ReadonlyMap<string, Grant>): WinnerDecision {
  const decider = new WinnerDecider(snapshot, grants);
  const lineIds = new Map(snapshot.sales.map((sale) => [sale.id, lineIdOf(sale)]));
  const candidates = groupBy(snapshot.candidates, ({ saleId }) => lineIds.get(saleId));
  for (const [lineId, sales] of groupBy(snapshot.sales, ({ id }) => lineIds.get(id))) {
    decider.serve(sales, candidates.get(lineId) ?? [], snapshot.now);
  }
  return decider;
}
