import { applyPayment, type PaymentBatch } from './apply-payment.ts';
import { BatchOrders, type LockedOrders } from './batch-orders.ts';
import { type Cart, cartStatusOf } from './cart.ts';
import { LIMITS } from './limits.ts';
import { isLive, type Order, type OrderChange, type OrderStatus } from './order.ts';
import type { OrderChanges } from './order-changes.ts';
import type { StoredPayment } from './payment.ts';
import { PaymentRegister } from './payment-register.ts';
import { Refusal } from './refusal.ts';
import { mergeShopMetadata } from './shop-metadata.ts';
import type { StockAvailability } from './stock-availability.ts';
import { missing, refuseAlone, wrongStatus } from './transition-refusals.ts';
import { type Command, TRANSITIONS, type Transition } from './transitions.ts';

/** What an operator has cancelled still counts as having its status before that, so that a repeat gets the first answer. */
function hasStatus({ cartId }: Command, orders: Order[], expected: OrderStatus): boolean {
  const { status, cancelledBy, paidAt } = orders[0] as Order;
  const current = cartId ? cartStatusOf(orders) : status;
  if (current === expected) return true;
  return current === 'cancelled' && cancelledBy === 'operator' && expected === (paidAt ? 'paid' : 'unpaid');
}

/** Applies commands, one after another, to orders and carts whose sales are locked. It does no I/O. */
export class OrderStateMachine {
  readonly #batch: PaymentBatch;
  readonly #now: number;

  constructor(
    locked: LockedOrders,
    payments: StoredPayment[],
    stock: StockAvailability,
    changes: OrderChanges,
    now: number,
  ) {
    const orders = new BatchOrders(locked, stock, changes, now);
    this.#batch = { orders, payments: new PaymentRegister(payments, changes, now), changes };
    this.#now = now;
  }

  /** Gives the order or the cart as the command left it. A cart's orders all change, or none does. */
  apply(command: Command): Order | Cart | Refusal {
    const refusal =
      command.transition === 'pay' ? applyPayment(this.#batch, command, command.payment) : this.#change(command);
    if (refusal) return refusal;
    const orders = this.#batch.orders.of(command);
    return command.cartId ? { id: command.cartId, orders } : (orders[0] as Order);
  }

  #change(command: Command): Refusal | undefined {
    const orders = this.#batch.orders.of(command);
    const [first] = orders;
    if (!first || (command.buyerId !== undefined && command.buyerId !== first.buyerId)) return missing(command);
    if (command.transition === 'expire') return this.#expire(first);
    const alone = refuseAlone(command, first);
    if (alone) return alone;
    if (command.transition === 'extend') return this.#extend(orders, command.payBy);
    const { expectedStatus } = command;
    if (expectedStatus && !hasStatus(command, orders, expectedStatus)) return wrongStatus(first, [expectedStatus]);
    return this.#take(TRANSITIONS[command.transition], orders, command.metadata);
  }

  /** An order takes the rest of its cart with it. */
  #expire(order: Order): Refusal | undefined {
    // The order may have been extended after the expiry job found it overdue.
    if (order.status === 'unpaid' && Date.parse(order.payBy) > this.#now) return undefined;
    return this.#take(TRANSITIONS.expire, this.#batch.orders.purchaseOf(order), undefined);
  }

  #extend(orders: Order[], until: Date): Refusal | undefined {
    const first = orders[0] as Order;
    const payBy = until.toISOString();
    if (payBy === first.payBy && isLive(first.status)) return undefined;
    if (first.status !== 'unpaid') return wrongStatus(first, TRANSITIONS.extend.from);
    const ahead = until.getTime() - this.#now;
    if (ahead <= 0 || ahead > LIMITS.payWithinSeconds * 1000) {
      return Refusal.invalid({ field: 'payBy', message: 'must be in the future, by at most 30 days' });
    }
    // An earlier extension that arrives late must not undo a later one.
    if (payBy < first.payBy) return undefined;
    const change = { payBy, firstPayBy: first.firstPayBy ?? first.payBy };
    for (const order of orders) this.#batch.orders.take(TRANSITIONS.extend, order, change);
    return undefined;
  }

  #take(transition: Transition, orders: Order[], metadata: unknown): Refusal | undefined {
    const planned: { order: Order; change: OrderChange; isRepeat: boolean }[] = [];
    for (const order of orders) {
      const isRepeat = Boolean(transition.time && order[transition.time]);
      if (!isRepeat && !transition.from.includes(order.status)) return wrongStatus(order, transition.from);
      const change = mergeShopMetadata(order, metadata);
      if (change instanceof Refusal) return change;
      planned.push({ order, change, isRepeat });
    }
    for (const { order, change, isRepeat } of planned) {
      if (isRepeat) this.#batch.orders.change(order, change);
      else this.#refundIfEnded(this.#batch.orders.take(transition, order, change));
    }
    return undefined;
  }

  #refundIfEnded(order: Order): void {
    if (order.paymentId === null || isLive(order.status)) return;
    const payment = this.#batch.payments.matched(order.paymentId, { orderId: order.id });
    if (payment && payment.amount > 0) this.#batch.changes.refundDue(payment, 'cancelled', order);
  }
}
