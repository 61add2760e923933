import type { CodeId } from './access-code.ts';
import type { Act, LoggedChange } from './action.ts';
import { changeOf } from './action.ts';
import { purchaseIdOf } from './cart.ts';
import { type EventType, type Snapshot, snapshotOf } from './event.ts';
import { newStockLogId } from './ids.ts';
import { addTo } from './maps.ts';
import type { OrderUpdate } from './order.ts';
import { type Order, type OrderChange } from './order.ts';
import type { NewPayment } from './payment.ts';
import { type StoredPayment, toPayment } from './payment.ts';
import type { StoredRefund } from './refund.ts';
import { toRefund } from './refund.ts';
import type { Sale } from './sale.ts';
import { type CommittedLog, type StockLogKind } from './stock-log.ts';

/** Events of one type, which share a row. */
interface EventGroup {
  type: EventType;
  /** How many events each of their orders has had before them in this batch. */
  rank: number;
  subjects: string[];
  snapshots: Snapshot[];
}

/** What to add to a sale's counts. Units that are written off also leave its quantity and its campaign's capacity. */
export interface UnitMove {
  claimed: number;
  unpaid: number;
  writtenOff: number;
}

export interface OrderWrites {
  /** By sale. */
  units: ReadonlyMap<string, UnitMove>;
  stockLogs: CommittedLog[];
  orders: ReadonlyMap<string, OrderUpdate>;
  /** By order, the units that it now counts against its person's limit. */
  personUnits: ReadonlyMap<string, number>;
  /** By code, what to add to its `used`. */
  codeUses: ReadonlyMap<CodeId, number>;
  newPayments: NewPayment[];
  changedPayments: StoredPayment[];
  refunds: StoredRefund[];
  /** The carts and orders that are no longer unpaid, whose checkouts must end. */
  settledPurchases: string[];
  /** By purchase, the checkout whose payment has been recorded. */
  paidCheckouts: ReadonlyMap<string, string>;
  events: EventGroup[];
  actions: LoggedChange[];
}

/** What a batch of transitions has decided, gathered so that it is written in a few statements. */
export class OrderChanges {
  readonly #rehearsals: ReadonlySet<string>;
  readonly #orders = new Map<string, OrderUpdate>();
  readonly #personUnits = new Map<string, number>();
  readonly #codeUses = new Map<CodeId, number>();
  readonly #newPayments = new Set<StoredPayment>();
  readonly #changedPayments = new Set<StoredPayment>();
  readonly #refunds = new Set<StoredRefund>();
  readonly #settledPurchases = new Set<string>();
  readonly #paidCheckouts = new Map<string, string>();
  readonly #units = new Map<string, UnitMove>();
  readonly #logs = new Map<string, CommittedLog>();
  readonly #events = new Map<string, EventGroup>();
  readonly #actions: LoggedChange[] = [];
  readonly #eventCounts = new Map<string, number>();

  /** `sales` are those of the batch's orders. A rehearsal has no events. */
  constructor(sales: readonly Sale[] = []) {
    this.#rehearsals = new Set(sales.filter(({ rehearsal }) => rehearsal).map(({ id }) => id));
  }

  /** `order` is as it was before this change. Several changes of one order become one update. */
  order({ id, status }: Order, change: OrderChange): void {
    const earlier = this.#orders.get(id);
    this.#orders.set(id, {
      expectedStatus: earlier?.expectedStatus ?? status,
      change: { ...earlier?.change, ...change },
    });
  }

  personUnits(orderId: string, units: number): void {
    this.#personUnits.set(orderId, units);
  }

  codeUse(code: CodeId, uses: number): void {
    addTo(this.#codeUses, code, uses);
  }

  /** A payment is written as it is at the end of the batch. */
  newPayment(payment: NewPayment): void {
    this.#newPayments.add(payment);
  }

  changedPayment(payment: StoredPayment): void {
    if (!this.#newPayments.has(payment)) this.#changedPayments.add(payment);
  }

  /** A refund is written as it is at the end of the batch. */
  refund(refund: StoredRefund): void {
    this.#refunds.add(refund);
  }

  /** `order` is undefined where the payment names one that does not exist. */
  refundEvent(type: EventType, refund: StoredRefund, order: Order | undefined): void {
    // A shop may pay back whatever an event has as its `refund`, so only one that is due goes by that name.
    const field = type === 'payment.refund_due' ? 'refund' : 'changedRefund';
    this.#event(type, order ?? refund.orderId, { [field]: toRefund(refund) });
  }

  unmatched(payment: StoredPayment, order: Order | undefined): void {
    this.#event('payment.unmatched', order ?? payment.orderId, { payment: toPayment(payment) });
  }

  /** Does nothing without an act, as when a buyer or a job has asked. */
  action(act: Act | undefined, target: string, before: object | null, after: object): void {
    if (act) this.#actions.push(...changeOf(act, target, before, after));
  }

  paidCheckout(purchaseId: string, checkoutId: string): void {
    this.#paidCheckouts.set(purchaseId, checkoutId);
  }

  /** `order` is as the transition left it. */
  orderEvent(type: EventType, order: Order): void {
    this.#event(type, order);
  }

  units(order: Order, claimed: number, unpaid: number, kind: StockLogKind | undefined): void {
    if (claimed === 0 && unpaid === 0) return;
    const { saleId, sku } = order;
    if (unpaid < 0) this.#settledPurchases.add(purchaseIdOf(order));
    const sum = this.#units.get(saleId) ?? { claimed: 0, unpaid: 0, writtenOff: 0 };
    const writtenOff = sum.writtenOff + (kind === 'write_off' ? -claimed : 0);
    this.#units.set(saleId, { claimed: sum.claimed + claimed, unpaid: sum.unpaid + unpaid, writtenOff });
    if (claimed === 0 || !kind) return;
    const log = this.#logs.get(kind + saleId) ?? { id: newStockLogId(), saleId, sku, kind, quantity: 0 };
    log.quantity += claimed;
    this.#logs.set(kind + saleId, log);
  }

  /** What there is to write. The events are sorted so that each order's reach the feed as they happened. */
  toWrites(): OrderWrites {
    return {
      units: this.#units,
      stockLogs: [...this.#logs.values()],
      orders: this.#orders,
      personUnits: this.#personUnits,
      codeUses: this.#codeUses,
      newPayments: [...this.#newPayments] as NewPayment[],
      changedPayments: [...this.#changedPayments],
      refunds: [...this.#refunds],
      settledPurchases: [...this.#settledPurchases],
      paidCheckouts: this.#paidCheckouts,
      actions: this.#actions,
      events: [...this.#events.values()].sort((one, other) => one.rank - other.rank),
    };
  }

  #event(type: EventType, order: Order | string, more?: Snapshot): void {
    const exists = typeof order !== 'string';
    if (exists && this.#rehearsals.has(order.saleId)) return;
    const orderId = exists ? order.id : order;
    const snapshot = exists ? snapshotOf(type, order) : { id: orderId };
    const rank = this.#eventCounts.get(orderId) ?? 0;
    this.#eventCounts.set(orderId, rank + 1);
    const group = this.#events.get(type + rank) ?? { type, rank, subjects: [], snapshots: [] };
    this.#events.set(type + rank, group);
    group.subjects.push(orderId);
    group.snapshots.push(more ? { ...snapshot, ...more } : snapshot);
  }
}
