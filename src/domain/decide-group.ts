import { type CodeId, codeIdOf } from './access-code.ts';
import { refuseMixedLines } from './cart-lines.ts';
import { EarlierPurchases } from './earlier-purchases.ts';
import { type Grant, NewOrders } from './new-orders.ts';
import {
  type Decision,
  hasPriceRisen,
  type Line,
  type OrderRequest,
  whyNotAdmitted,
  whyNotSelling,
} from './order-request.ts';
import type { OrderSnapshot } from './order-snapshot.ts';
import { Refusal, type RefusalCode } from './refusal.ts';
import { ReleaseHistory } from './release-history.ts';
import { type Sale } from './sale.ts';
import { needsCode } from './sale-access.ts';
import { StockAvailability } from './stock-availability.ts';

export interface GroupDecision {
  /** One for each request, in order. */
  decisions: Decision[];
  added: NewOrders;
  /** The counts as the group leaves them. */
  stock: StockAvailability;
}

function refuse({ isCart }: OrderRequest, code: RefusalCode, saleId: string): RefusalCode | Refusal {
  return isCart ? Refusal.ofLine(code, saleId) : code;
}

/** Decides one request after another. Nothing is taken for a request until all of its lines have passed every check. */
class GroupDecider {
  readonly added: NewOrders;
  readonly stock: StockAvailability;
  readonly #snapshot: OrderSnapshot;
  readonly #grants: ReadonlyMap<string, Grant>;
  readonly #sales: Map<string, Sale>;
  readonly #earlier: EarlierPurchases;
  readonly #history: ReleaseHistory;

  constructor(snapshot: OrderSnapshot, grants: ReadonlyMap<string, Grant>) {
    this.added = new NewOrders(grants, snapshot.now);
    this.stock = new StockAvailability(snapshot);
    this.#snapshot = snapshot;
    this.#grants = grants;
    this.#sales = new Map(snapshot.sales.map((sale) => [sale.id, sale]));
    this.#earlier = new EarlierPurchases(snapshot.orders, snapshot.carts);
    this.#history = new ReleaseHistory(snapshot);
  }

  decide(request: OrderRequest): Decision {
    const earlier = this.#earlier.find(request);
    if (earlier) return earlier;

    const { lines, buyerId, claims } = request;
    const { now, persons } = this.#snapshot;
    const sales: Sale[] = [];
    for (const { saleId } of lines) {
      const sale = this.#sales.get(saleId);
      if (!sale) return refuse(request, 'not_found', saleId);
      sales.push(sale);
    }
    const mixed = request.isCart && refuseMixedLines(lines, sales);
    if (mixed) return mixed;

    const { campaign } = sales[0] as Sale;
    const code = request.code !== undefined && campaign !== null ? codeIdOf(campaign, request.code) : undefined;
    for (const sale of sales) {
      const denial = this.#whyDenied(sale, request, code);
      if (denial) return refuse(request, denial, sale.id);
    }
    const holder = { buyerId, person: persons.get(request) };
    const shortage = this.stock.findShortage(lines, holder);
    if (shortage) return refuse(request, shortage.code, shortage.saleId);
    const dearer = lines.find((line, index) => hasPriceRisen(sales[index] as Sale, line));
    if (dearer) return refuse(request, 'price_changed', dearer.saleId);
    if (now >= request.deadline) return 'overloaded';
    if (sales.some(({ reserved }) => reserved.isEntryDue)) return 'wait';
    if (!lines.every((line) => this.#isGranted(line))) return 'wait';

    const usedCode = code && sales.some((sale) => needsCode(sale, claims, now)) ? code : undefined;
    if (usedCode) this.stock.moveUse(usedCode, 1);
    for (const { saleId, quantity } of lines) this.stock.move(saleId, holder, quantity);
    const purchase = this.added.add(request, sales, holder.person, usedCode);
    this.#earlier.add(purchase);
    return purchase;
  }

  #whyDenied(sale: Sale, request: OrderRequest, code: CodeId | undefined): RefusalCode | undefined {
    const { now } = this.#snapshot;
    return (
      whyNotSelling(sale, request, now) ??
      this.#whyBlockedByHistory(sale, request) ??
      whyNotAdmitted(sale, request, code !== undefined && this.stock.hasUseLeft(code), now)
    );
  }

  #whyBlockedByHistory(sale: Sale, { buyerId, pass }: OrderRequest): RefusalCode | undefined {
    if (this.#history.hasAbandonedTooMany(sale, buyerId)) return 'too_many_abandoned';
    return sale.gate && pass && this.#history.isPassSpent(sale, buyerId, pass) ? 'pass_required' : undefined;
  }

  #isGranted({ saleId, quantity }: Line): boolean {
    return this.stock.takenFrom(saleId) + quantity <= (this.#grants.get(saleId)?.units ?? 0);
  }
}

/**
 * Gives each request, in order of arrival, its earlier order or cart, a refusal, or a new one.
 * With no grants it makes no order, and so tells which requests can be answered without the sales' locks.
 */
export function decideGroup(
  requests: readonly OrderRequest[],
  snapshot: OrderSnapshot,
  grants: ReadonlyMap<string, Grant> = new Map(),
): GroupDecision {
  const decider = new GroupDecider(snapshot, grants);
  return { decisions: requests.map((request) => decider.decide(request)), added: decider.added, stock: decider.stock };
}
