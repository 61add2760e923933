import { readClock } from '../../../db/deployment.ts';
import type { LockedRowsByKind, LockState } from '../../../db/locked-rows.ts';
import { withLocks } from '../../../db/locks.ts';
import { readOrderSnapshot } from '../../../db/order-snapshot.ts';
import { writeOrderChanges } from '../../../db/order-writes.ts';
import { readOrders, readSalesOfOrders } from '../../../db/orders.ts';
import { lockPayments, readAcceptedPayments } from '../../../db/payments.ts';
import { readSaleIdsOfItems } from '../../../db/sales.ts';
import type { Session } from '../../../db/session.ts';
import { readSupply } from '../../../db/supply.ts';
import { type Order } from '../../domain/order.ts';
import { OrderChanges } from '../../domain/order-changes.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import { OrderStateMachine } from '../../domain/order-state-machine.ts';
import type { Refusal } from '../../domain/refusal.ts';
import { StockAvailability } from '../../domain/stock-availability.ts';
import type { Supply } from '../../domain/supply.ts';
import type { Command } from '../../domain/transitions.ts';

/** `needs_supply`: a late payment in a sale that has ended, which must be taken again in a batch that `locksSupply`. */
export type TransitionResult = Order | Refusal | LockState | 'needs_supply';

/** The transaction of a batch of transitions. It leaves out those that would wait for a row which is known to be locked. */
export class TransitionBatch {
  readonly #commands: Command[];
  readonly #lockedRows: LockedRowsByKind;
  readonly #locksSupply: boolean;
  #skus: string[] = [];
  #saleIds: string[] = [];

  constructor(commands: Command[], lockedRows: LockedRowsByKind, locksSupply: boolean) {
    this.#commands = commands;
    this.#lockedRows = lockedRows;
    this.#locksSupply = locksSupply;
  }

  async run(session: Session): Promise<{ results: TransitionResult[]; stockLogIds: string[] }> {
    const ids = this.#orderIds();
    const { leftOut, rehearsals } = await this.#planLocks(session);
    const payments = this.#commands.filter((command) => command.transition === 'pay');
    const cancellations = this.#commands.filter(({ transition }) => transition === 'cancelAsOperator');
    // An order changes only under its sale's lock. Payments are locked last.
    const locks = { items: this.#skus, sales: this.#saleIds, campaignsOfSales: this.#saleIds };
    const [read, accepted, named, now] = await withLocks(session, locks, () =>
      Promise.all([
        readOrders(session, ids),
        readAcceptedPayments(
          session,
          cancellations.map(({ orderId }) => orderId),
        ),
        lockPayments(
          session,
          payments.map(({ payment }) => payment.paymentId),
        ),
        readClock(session),
      ]),
    );

    const held = new Set(this.#saleIds);
    const skipped = new Map<string, TransitionResult>();
    for (const { id, saleId } of read) {
      // An order that was committed after its sale was looked up is taken in the next batch.
      const state =
        this.#lockedRows.order.stateOf(id) ?? leftOut.get(saleId) ?? (held.has(saleId) ? undefined : 'locked');
      if (state) skipped.set(id, state);
    }
    const orders = read.filter(({ id }) => !skipped.has(id));
    const paying = new Set(payments.map(({ orderId }) => orderId));
    const late = orders.filter(({ id, status }) => status === 'expired' && paying.has(id));
    const availability = await this.#readAvailability(session, late.length > 0 ? orders : []);
    for (const order of late) if (availability.lacksSupplyFor(order)) skipped.set(order.id, 'needs_supply');

    const changes = new OrderChanges(rehearsals);
    const machine = new OrderStateMachine(orders, [...accepted, ...named], availability, changes, now);
    const results = this.#commands.map((command) => skipped.get(command.orderId) ?? machine.apply(command));
    const writes = changes.toWrites();
    await writeOrderChanges(session, writes, new Date(now));
    return { results, stockLogIds: writes.stockLogs.map(({ id }) => id) };
  }

  /** Call it after `run` has failed with a lock timeout. */
  async findLockedRows(): Promise<void> {
    await this.#lockedRows.item.find(this.#skus);
    await this.#lockedRows.sale.find(this.#saleIds);
    await this.#lockedRows.order.find(this.#orderIds());
  }

  /** Only a batch with a late payment needs this. Any other passes no `orders`, and nothing is read. */
  async #readAvailability(session: Session, orders: Order[]): Promise<StockAvailability> {
    if (orders.length === 0) return new StockAvailability({ sales: [], usage: [], now: 0 }, []);
    const keys = orders.map(({ saleId, buyerId, idempotencyKey: key }) => ({ saleId, buyerId, key }));
    const snapshot = await readOrderSnapshot(session, keys);
    const supplies = await Promise.all(this.#skus.map((sku) => readSupply(session, sku)));
    return new StockAvailability(snapshot, supplies as Supply[]);
  }

  #orderIds(): string[] {
    return this.#commands.map(({ orderId }) => orderId);
  }

  /** Chooses the items and sales to lock. To judge an item's supply, all of its sales are locked with it. */
  async #planLocks(session: Session): Promise<{ leftOut: Map<string, LockState>; rehearsals: Set<string> }> {
    const sales = await readSalesOfOrders(session, this.#orderIds());
    const skus = this.#locksSupply ? [...new Set(sales.map(({ sku }) => sku))] : [];
    const ofItems = skus.length > 0 ? await readSaleIdsOfItems(session, skus) : [];
    const leftOut = new Map<string, LockState>();
    const toLock = { skus: new Set<string>(), saleIds: new Set<string>() };
    for (const { saleId, sku } of sales) {
      const needed = [saleId, ...ofItems.filter((other) => other.sku === sku).map(({ id }) => id)];
      const states = needed.map((id) => this.#lockedRows.sale.stateOf(id));
      const state = states.find(Boolean) ?? (this.#locksSupply && this.#lockedRows.item.stateOf(sku));
      if (state) leftOut.set(saleId, state);
      else {
        for (const id of needed) toLock.saleIds.add(id);
        if (this.#locksSupply) toLock.skus.add(sku);
      }
    }
    this.#skus = [...toLock.skus];
    this.#saleIds = [...toLock.saleIds];
    return { leftOut, rehearsals: new Set(saleIdsOf(sales.filter(({ rehearsal }) => rehearsal))) };
  }
}
