import { applyPayment, type PaymentBatch } from './apply-payment.ts';
import { applyRefund } from './apply-refund.ts';
import { BatchOrders, type LockedOrders } from './batch-orders.ts';
import { type Cart, cartStatusOf } from './cart.ts';
import { LIMITS } from './limits.ts';
import { isLive, type Order, type OrderChange, type OrderStatus } from './order.ts';
import type { OrderChanges } from './order-changes.ts';
import { mergeDetails } from './order-details.ts';
import type { StoredPayment } from './payment.ts';
import { PaymentRegister } from './payment-register.ts';
import type { Refund, StoredRefund } from './refund.ts';
import { RefundLedger } from './refund-ledger.ts';
import { Refusal } from './refusal.ts';
import type { StockAvailability } from './stock-availability.ts';
import { missing, refuseAlone, wrongStatus } from './transition-refusals.ts';
import type { Action } from './transitions.ts';
import { type Command, idOf, TRANSITIONS, type Transition } from './transitions.ts';

type Details = Pick<Action, 'metadata' | 'shipping'>;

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
    { payments, refunds }: { payments: StoredPayment[]; refunds: StoredRefund[] },
    stock: StockAvailability,
    changes: OrderChanges,
    now: number,
  ) {
    const orders = new BatchOrders(locked, stock, changes, now);
    const refundsByKey = new Map(refunds.map((refund) => [refund.orderId + refund.key, refund]));
    const ledger = new RefundLedger(changes, now);
    this.#batch = { orders, payments: new PaymentRegister(payments, changes, now), ledger, refundsByKey, changes };
    this.#now = now;
  }

  /** Gives the order or the cart as the command left it, or the refund. A cart's orders all change, or none does. */
  apply(command: Command): Order | Cart | Refund | Refusal {
    const { orders, changes } = this.#batch;
    if (!command.act) return this.#apply(command);
    const before = orders.of(command);
    const result = this.#apply(command);
    for (const [index, after] of orders.of(command).entries()) {
      changes.action(command.act, after.id, before[index] as Order, after);
    }
    return result;
  }

  #apply(command: Command): Order | Cart | Refund | Refusal {
    if (command.transition === 'refund') return applyRefund(this.#batch, idOf(command), command.refund);
    const refusal = command.transition === 'pay' ? applyPayment(this.#batch, command) : this.#change(command);
    if (refusal) return refusal;
    const orders = this.#batch.orders.of(command);
    return command.cartId ? { id: command.cartId, orders } : (orders[0] as Order);
  }

  #change(command: Exclude<Command, { transition: 'pay' | 'refund' }>): Refusal | undefined {
    const orders = this.#batch.orders.of(command);
    const [first] = orders;
    if (!first || (command.buyerId !== undefined && command.buyerId !== first.buyerId)) return missing(command);
    if (command.transition === 'expire') return this.#expire(first);
    if (command.transition === 'update') return this.#update(first, command);
    const alone = refuseAlone(command, first);
    if (alone) return alone;
    if (command.transition === 'extend') return this.#extend(orders, command.payBy);
    const { expectedStatus } = command;
    if (expectedStatus && !hasStatus(command, orders, expectedStatus)) return wrongStatus(first, [expectedStatus]);
    return this.#take(TRANSITIONS[command.transition], orders, command);
  }

  /** An order takes the rest of its cart with it. */
  #expire(order: Order): Refusal | undefined {
    // The order may have been extended after the expiry job found it overdue.
    if (order.status === 'unpaid' && Date.parse(order.payBy) > this.#now) return undefined;
    return this.#take(TRANSITIONS.expire, this.#batch.orders.purchaseOf(order), {});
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

  #update(order: Order, details: Details): Refusal | undefined {
    const change = mergeDetails(order, details);
    if (change instanceof Refusal) return change;
    const changed = this.#batch.orders.change(order, change);
    if (changed !== order) this.#batch.changes.orderEvent('order.updated', changed);
    return undefined;
  }

  #take(transition: Transition, orders: Order[], details: Details): Refusal | undefined {
    const planned: { order: Order; change: OrderChange; isRepeat: boolean }[] = [];
    // An order that has given back all its units must not keep the rest of its cart from being cancelled.
    const holding = orders.filter(({ status }) => status !== 'refunded');
    for (const order of holding.length > 0 ? holding : orders) {
      const isRepeat = Boolean(transition.time && order[transition.time]);
      if (!isRepeat && !transition.from.includes(order.status)) return wrongStatus(order, transition.from);
      const change = mergeDetails(order, details);
      if (change instanceof Refusal) return change;
      planned.push({ order, change, isRepeat });
    }
    for (const { order, change, isRepeat } of planned) {
      if (!isRepeat) this.#takeFirstTime(transition, order, change);
      else if ('shipping' in change) this.#update(order, details);
      else this.#batch.orders.change(order, change);
    }
    return undefined;
  }

  /** If the order ends, what is left of its payment is refunded. */
  #takeFirstTime(transition: Transition, order: Order, change: OrderChange): void {
    const { orders, payments, ledger } = this.#batch;
    const payment = isLive(transition.to) ? undefined : payments.acceptedFor(order);
    const refund = payment && ledger.giveUp(payment, 'cancelled');
    ledger.announce(refund, orders.take(transition, orders.withPayment(order, payment), change));
  }
}
