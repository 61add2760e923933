import { readClock } from '../../../db/deployment.ts';
import type { LockedRowsByKind, LockState } from '../../../db/locked-rows.ts';
import { withLocks } from '../../../db/locks.ts';
import { writeOrderChanges } from '../../../db/order-writes.ts';
import { readOrders } from '../../../db/orders.ts';
import { lockPayments, readAcceptedPayments } from '../../../db/payments.ts';
import { readRefundsByKey } from '../../../db/refunds.ts';
import { readSales } from '../../../db/sales.ts';
import type { Session } from '../../../db/session.ts';
import type { Cart } from '../../domain/cart.ts';
import { purchaseIdOf } from '../../domain/cart.ts';
import type { Order } from '../../domain/order.ts';
import { OrderChanges } from '../../domain/order-changes.ts';
import { OrderStateMachine } from '../../domain/order-state-machine.ts';
import type { Refund } from '../../domain/refund.ts';
import type { Refusal } from '../../domain/refusal.ts';
import { type Command, idOf } from '../../domain/transitions.ts';
import { type LockPlan, planLocks } from './transition-locks.ts';
import { readBatchStock } from './transition-stock.ts';

/** `needs_supply`: a late payment in a sale that has ended, which must be taken again in a batch that `locksSupply`. */
type Skip = LockState | 'needs_supply';
export type TransitionResult = Order | Cart | Refund | Refusal | Skip;

const RETURNS_UNITS: Command['transition'][] = ['expire', 'cancelAsBuyer', 'cancelAsOperator', 'refund'];

/** The transaction of a batch of transitions. It leaves out those that would wait for a row which is known to be locked. */
export class TransitionBatch {
  readonly #commands: Command[];
  readonly #lockedRows: LockedRowsByKind;
  readonly #locksSupply: boolean;
  #plan: LockPlan | undefined;

  constructor(commands: Command[], lockedRows: LockedRowsByKind, locksSupply: boolean) {
    this.#commands = commands;
    this.#lockedRows = lockedRows;
    this.#locksSupply = locksSupply;
  }

  async run(session: Session): Promise<{ results: TransitionResult[]; stockLogIds: string[] }> {
    const commands = this.#commands;
    const plan = await planLocks(session, commands, this.#lockedRows, this.#locksSupply);
    this.#plan = plan;
    const paymentIds = commands.flatMap((command) => (command.transition === 'pay' ? command.payment.paymentId : []));
    const refundKeys = commands.flatMap((command): [string, string][] =>
      command.transition === 'refund' ? [[idOf(command), command.refund.key]] : [],
    );
    const refunding = commands
      .filter(({ transition }) => transition === 'cancelAsOperator' || transition === 'refund')
      .flatMap(({ orderId, cartId }) => orderId ?? plan.carts.get(cartId) ?? []);
    // An order changes only under its sale's lock. Payments are locked last.
    const locks = { items: plan.skus, sales: plan.saleIds, campaignsOfSales: plan.saleIds };
    const [sales, read, accepted, refunds, named, now] = await withLocks(session, locks, () =>
      Promise.all([
        readSales(session, plan.saleIds),
        readOrders(session, plan.orderIds),
        readAcceptedPayments(session, refunding),
        readRefundsByKey(session, refundKeys),
        lockPayments(session, paymentIds),
        readClock(session),
      ]),
    );

    const purchaseIds = new Map(read.map((order) => [order.id, purchaseIdOf(order)]));
    const purchaseOf = (command: Command): string => purchaseIds.get(idOf(command)) ?? idOf(command);
    const skipped = this.#findSkipped(plan, read);
    const orders = read.filter((order) => !skipped.has(purchaseIdOf(order)));
    const paying = new Set(commands.filter(({ transition }) => transition === 'pay').map(purchaseOf));
    const returning = new Set(commands.filter(({ transition }) => RETURNS_UNITS.includes(transition)).map(purchaseOf));
    const isLate = (order: Order): boolean => order.status === 'expired' && paying.has(purchaseIdOf(order));
    const late = orders.filter(isLate);
    const moving = orders.filter((order) => isLate(order) || returning.has(purchaseIdOf(order)));
    const { stock, persons, codes } = await readBatchStock(session, { sales, now }, { moving, late, skus: plan.skus });
    for (const order of late) {
      if (stock.lacksSupplyFor(order.saleId)) skipped.set(purchaseIdOf(order), 'needs_supply');
      else if (stock.mustFollowEntry(order)) skipped.set(purchaseIdOf(order), 'locked');
    }

    const changes = new OrderChanges(sales);
    const machine = new OrderStateMachine(
      { orders, carts: plan.carts, persons, codes },
      { payments: [...accepted, ...named], refunds },
      stock,
      changes,
      now,
    );
    const results = commands.map((command) => skipped.get(purchaseOf(command)) ?? machine.apply(command));
    const writes = changes.toWrites();
    await writeOrderChanges(session, { sales, now }, writes);
    return { results, stockLogIds: writes.stockLogs.map(({ id }) => id) };
  }

  /** Call it after `run` has failed with a lock timeout. */
  async findLockedRows(): Promise<void> {
    await this.#lockedRows.item.find(this.#plan?.skus ?? []);
    await this.#lockedRows.sale.find(this.#plan?.saleIds ?? []);
    await this.#lockedRows.order.find(this.#plan?.orderIds ?? []);
  }

  /** By the id of the cart or the order, why it must wait for another batch. */
  #findSkipped({ saleIds, leftOut, carts }: LockPlan, orders: Order[]): Map<string, Skip> {
    const held = new Set(saleIds);
    const skipped = new Map<string, Skip>();
    for (const order of orders) {
      // An order that was committed after the locks were planned is taken in the next batch.
      const isPlanned = held.has(order.saleId) && (!order.cartId || carts.has(order.cartId));
      const state =
        this.#lockedRows.order.stateOf(order.id) ?? leftOut.get(order.saleId) ?? (isPlanned ? undefined : 'locked');
      if (state) skipped.set(purchaseIdOf(order), state);
    }
    return skipped;
  }
}
