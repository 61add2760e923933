import { v7 } from 'uuid';
import { isLive, type Order, type OrderChange } from '../../db/orders.ts';
import type { Payment, RefundReason } from '../../db/payments.ts';
import { LIMITS } from '../common/limits.ts';
import { Refusal } from '../common/refusal.ts';
import { Changes } from './changes.ts';
import type { Room } from './room.ts';
import { type Command, type PaymentNotice, STEPS, type Step } from './steps.ts';

export const NO_SUCH_ORDER = Refusal.missing('order');

const OWED_BECAUSE: Record<RefundReason, string> = {
  expired: 'The order expired, and its units cannot be taken again.',
  cancelled: 'The order is cancelled.',
  second_payment: 'The order was paid already, by another payment.',
};

function owed(reason: RefundReason): Refusal {
  return new Refusal('refund_due', `${OWED_BECAUSE[reason]} This payment is recorded as owed back.`);
}

function isPlainObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Nothing of the order's metadata is lost, but for keys that are given again. */
function mergeMetadata(order: Order, added: unknown): OrderChange | Refusal {
  if (added === undefined || added === null) return {};
  if (order.metadata === null) return { metadata: added };
  if (!isPlainObject(order.metadata) || !isPlainObject(added)) {
    return Refusal.invalid({ field: 'metadata', message: "can be merged with the order's only if both are objects" });
  }
  const metadata = { ...order.metadata, ...added };
  if (Buffer.byteLength(JSON.stringify(metadata)) <= LIMITS.metadataBytes) return { metadata };
  return Refusal.invalid({ field: 'metadata', message: `would take the order's past ${LIMITS.metadataBytes} bytes` });
}

/** Serves a batch of commands, one after another, on orders whose sales are locked. It does no I/O. */
export class Counter {
  readonly changes = new Changes();
  readonly #orders: Map<string, Order>;
  readonly #payments = new Map<string, Payment[]>();
  readonly #room: Room;
  readonly #now: number;
  readonly #nowText: string;

  constructor(orders: Order[], payments: Payment[], room: Room, now: number) {
    this.#orders = new Map(orders.map((order) => [order.id, order]));
    for (const payment of payments) this.#remember(payment);
    this.#room = room;
    this.#now = now;
    this.#nowText = new Date(now).toISOString();
  }

  serve(command: Command): Order | Refusal {
    const order = this.#orders.get(command.orderId);
    if (!order || (command.buyerId !== undefined && command.buyerId !== order.buyerId)) return NO_SUCH_ORDER;
    if (command.step === 'pay') return this.#pay(order, command.payment);
    if (command.step === 'extend' && command.payBy.toISOString() === order.payBy && isLive(order.status)) return order;

    const step: Step = STEPS[command.step];
    if (step.time && order[step.time]) return order;
    if (!step.from.includes(order.status)) {
      return new Refusal('wrong_status', `The order is ${order.status}, and this needs it ${step.from.join(' or ')}.`);
    }
    if (command.step === 'extend') return this.#extend(order, command.payBy);
    // It may have been extended since the scan found it.
    if (command.step === 'expire' && order.payBy > this.#nowText) return order;

    const change = mergeMetadata(order, command.metadata);
    if (change instanceof Refusal) return change;
    const paid = isLive(step.to) ? undefined : this.#paymentOf(order, order.paymentId);
    if (paid) this.#owe(order, paid, 'cancelled');
    return this.#take(step, order, change);
  }

  #extend(order: Order, payBy: Date): Order | Refusal {
    const ahead = payBy.getTime() - this.#now;
    if (ahead <= 0 || ahead > LIMITS.payWithinSeconds * 1000) {
      return Refusal.invalid({ field: 'payBy', message: 'must be in the future, by at most 30 days' });
    }
    // An earlier extension that arrives late must not undo a later one.
    return payBy.toISOString() > order.payBy ? this.#take(STEPS.extend, order, { payBy: payBy.toISOString() }) : order;
  }

  #pay(order: Order, { paymentId, amount, currency = order.currency }: PaymentNotice): Order | Refusal {
    if (amount !== order.total || currency !== order.currency) {
      return new Refusal('wrong_amount', `The total is ${order.total} ${order.currency}, in minor units.`);
    }
    const earlier = this.#paymentOf(order, paymentId);
    if (earlier) return earlier.reason ? owed(earlier.reason) : order;

    const reason = this.#whyUnusable(order);
    const payment = { id: v7(), orderId: order.id, paymentId, amount, currency, accepted: !reason, reason: null };
    this.#remember(payment);
    this.changes.payment(payment);
    if (!reason) return this.#take(STEPS.pay, { ...order, paymentId }, {});
    this.#owe(order, payment, reason);
    return owed(reason);
  }

  #whyUnusable(order: Order): RefundReason | undefined {
    if (order.status === 'cancelled') return 'cancelled';
    if (!(STEPS.pay as Step).from.includes(order.status)) return 'second_payment';
    return isLive(order.status) || this.#room.fits(order) ? undefined : 'expired';
  }

  #take(step: Step, order: Order, more: OrderChange): Order {
    const change = { ...more, status: step.to, ...(step.time && { [step.time]: this.#nowText }) };
    const claimed = order.quantity * (Number(isLive(step.to)) - Number(isLive(order.status)));
    const unpaid = order.quantity * (Number(step.to === 'unpaid') - Number(order.status === 'unpaid'));
    this.changes.order(order.id, change);
    this.changes.units(order, claimed, unpaid, step.log);
    if (step.event) this.changes.event(step.event, order.id, order);
    this.#room.move(order, claimed);
    const changed = { ...order, ...change };
    this.#orders.set(order.id, changed);
    return changed;
  }

  #owe(order: Order, payment: Payment, reason: RefundReason): void {
    payment.reason = reason;
    this.changes.payment(payment);
    this.changes.event('payment.refund_due', payment.id, order);
  }

  #paymentOf(order: Order, paymentId: string | null): Payment | undefined {
    return this.#payments.get(order.id)?.find((payment) => payment.paymentId === paymentId);
  }

  #remember(payment: Payment): void {
    this.#payments.set(payment.orderId, [...(this.#payments.get(payment.orderId) ?? []), payment]);
  }
}
