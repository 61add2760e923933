import type { CodeId } from './access-code.ts';
import { purchaseIdOf, purchaseSubjectOf } from './cart.ts';
import { isErased } from './erasure.ts';
import { isLive, type Order, type OrderChange, unitsOf } from './order.ts';
import type { OrderChanges } from './order-changes.ts';
import type { StoredPayment } from './payment.ts';
import { withPayment } from './refund-ledger.ts';
import type { Holder, StockAvailability } from './stock-availability.ts';
import type { StockLogKind } from './stock-log.ts';
import type { Subject, Transition } from './transitions.ts';

/** The orders that a batch of transitions works on, as read under their locks. */
export interface LockedOrders {
  orders: Order[];
  /** By cart, the ids of its orders in the order of its lines. A cart is read whole or not at all. */
  carts: ReadonlyMap<string, string[]>;
  /** By order, the pseudonym whose limit it counts against. */
  persons: ReadonlyMap<string, string>;
  /** By cart, or by order outside a cart, the code that it was made with. */
  codes: ReadonlyMap<string, CodeId>;
}

/** A code's use comes back only when all the orders have ended and no money was paid. */
function holdsCodeUse(orders: readonly Order[]): boolean {
  return orders.some(({ status, paidAt, paymentId }) => isLive(status) || (paidAt !== null && paymentId !== null));
}

/** Keeps the batch's orders up to date as they change, and moves their units, limits and codes with them. */
export class BatchOrders {
  readonly #locked: LockedOrders;
  readonly #orders: Map<string, Order>;
  readonly #stock: StockAvailability;
  readonly #changes: OrderChanges;
  readonly #nowText: string;

  constructor(locked: LockedOrders, stock: StockAvailability, changes: OrderChanges, now: number) {
    this.#locked = locked;
    this.#orders = new Map(locked.orders.map((order) => [order.id, order]));
    this.#stock = stock;
    this.#changes = changes;
    this.#nowText = new Date(now).toISOString();
  }

  /** As they are now. The list is empty if there is no such order or cart. */
  of({ orderId, cartId }: Subject): Order[] {
    const ids = cartId === undefined ? [orderId] : (this.#locked.carts.get(cartId) ?? []);
    return ids.flatMap((id) => this.#orders.get(id) ?? []);
  }

  /** The order with the others of its cart. */
  purchaseOf(order: Order): Order[] {
    return this.of(purchaseSubjectOf(order));
  }

  /** Whether these expired orders, which are one purchase, can have their units and their code's use again. */
  canTakeAgain(orders: Order[]): boolean {
    const first = orders[0] as Order;
    // Nobody is left to deliver to.
    if (isErased(first)) return false;
    const code = this.#codeOf(first);
    if (code && !this.#stock.hasUseLeft(code)) return false;
    return !this.#stock.findShortage(orders, this.#holderOf(first)) && this.#stock.fitsSupply(orders);
  }

  /** Makes the transition, and gives the order as it then is. */
  take(transition: Transition, order: Order, more: OrderChange): Order {
    const changed = this.#move(order, transition.log, {
      ...more,
      status: transition.to,
      ...(transition.time && { [transition.time]: this.#nowText }),
      ...(transition.cancelledBy && { cancelledBy: transition.cancelledBy }),
    });
    if (transition.event) this.#changes.orderEvent(transition.event, changed);
    return changed;
  }

  /** Takes units out of a paid order. They sell again, or are written off. With none left, the order is `refunded`. */
  giveBack(order: Order, units: number, restock: boolean): Order {
    if (units === 0) return order;
    const end = units === unitsOf(order) && ({ status: 'refunded', refundedAt: this.#nowText } as const);
    return this.#move(order, restock ? 'return' : 'write_off', {
      refundedQuantity: order.refundedQuantity + units,
      ...end,
    });
  }

  /** Gives the order the figures that its payment has now. They are stored with the payment. */
  withPayment(order: Order, payment: StoredPayment | undefined): Order {
    const changed = payment ? withPayment(order, payment) : order;
    this.#orders.set(order.id, changed);
    return changed;
  }

  change(order: Order, change: OrderChange): Order {
    if (Object.keys(change).length === 0) return order;
    this.#changes.order(order, change);
    const changed = { ...order, ...change };
    this.#orders.set(order.id, changed);
    return changed;
  }

  #move(order: Order, kind: StockLogKind | undefined, change: OrderChange): Order {
    const code = this.#codeOf(order);
    const heldUse = code && holdsCodeUse(this.purchaseOf(order));
    const changed = this.change(order, change);
    const claimed = unitsOf(changed) - unitsOf(order);
    const unpaid = order.quantity * (Number(changed.status === 'unpaid') - Number(order.status === 'unpaid'));
    this.#changes.units(order, claimed, unpaid, kind);
    if (claimed === 0) return changed;
    const holder = this.#holderOf(order);
    // Units that are written off are free for nobody.
    if (kind !== 'write_off') this.#stock.move(order.saleId, holder, claimed);
    if (holder.person !== undefined) this.#changes.personUnits(order.id, unitsOf(changed));
    if (code) this.#moveUse(code, Number(holdsCodeUse(this.purchaseOf(order))) - Number(heldUse));
    return changed;
  }

  #moveUse(code: CodeId, uses: number): void {
    this.#stock.moveUse(code, uses);
    this.#changes.codeUse(code, uses);
  }

  #holderOf({ id, buyerId }: Order): Holder {
    return { buyerId, person: this.#locked.persons.get(id) };
  }

  #codeOf(order: Order): CodeId | undefined {
    return this.#locked.codes.get(purchaseIdOf(order));
  }
}
