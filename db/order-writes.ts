import type { NewOrders } from '../src/domain/new-orders.ts';
import type { Order } from '../src/domain/order.ts';
import type { OrderWrites, UnitMove } from '../src/domain/order-changes.ts';
import type { OrderSnapshot } from '../src/domain/order-snapshot.ts';
import { insertCodeUses, moveCodeUses } from './access-codes.ts';
import { recordActions } from './actions.ts';
import { insertCarts } from './carts.ts';
import { deleteCheckouts, hastenCheckouts } from './checkouts.ts';
import { recordEvents } from './events.ts';
import { writeOffSupply } from './items.ts';
import { insertPersonUnits, updatePersonUnits } from './order-persons.ts';
import { insertOrders, updateOrders } from './orders.ts';
import { insertPayments, updatePayments } from './payments.ts';
import { saveRefunds } from './refunds.ts';
import { moveUnits } from './sales.ts';
import type { Session } from './session.ts';
import { insertCommittedLogs } from './stock-logs.ts';

/** The orders' sales and MySQL's clock, as read under the locks of those sales and their campaigns. */
type Locked = Pick<OrderSnapshot, 'sales' | 'now'>;

/** Writes what a batch of transitions has decided, in one packet. */
export async function writeOrderChanges(session: Session, locked: Locked, writes: OrderWrites): Promise<void> {
  const now = new Date(locked.now);
  await Promise.all([
    moveUnits(session, locked.sales, writes.units),
    insertCommittedLogs(session, writes.stockLogs, now),
    updateOrders(session, writes.orders),
    updatePersonUnits(session, writes.personUnits),
    moveCodeUses(session, writes.codeUses),
    insertPayments(session, writes.newPayments),
    updatePayments(session, writes.changedPayments),
    saveRefunds(session, writes.refunds, now),
    writeOffSupply(
      session,
      writes.stockLogs.filter(({ kind }) => kind === 'write_off'),
    ),
    deleteCheckouts(
      session,
      Array.from(writes.paidCheckouts, ([purchaseId, id]) => ({ purchaseId, id })),
    ),
    hastenCheckouts(session, writes.settledPurchases),
    recordActions(session, writes.actions),
    ...writes.events.map(({ type, subjects, snapshots }) => recordEvents(session, type, subjects, now, snapshots)),
  ]);
}

function unitsBySale(orders: Order[]): Map<string, UnitMove> {
  const sums = new Map<string, UnitMove>();
  for (const { saleId, quantity, status } of orders) {
    const sum = sums.get(saleId) ?? { claimed: 0, unpaid: 0, writtenOff: 0 };
    sum.claimed += quantity;
    if (status === 'unpaid') sum.unpaid += quantity;
    sums.set(saleId, sum);
  }
  return sums;
}

/** Writes a group's orders and carts, with their counts and their events, in one packet. */
export async function writeNewOrders(session: Session, { sales, now }: Locked, added: NewOrders): Promise<void> {
  const { orders } = added;
  const rehearsals = new Set(sales.filter(({ rehearsal }) => rehearsal).map(({ id }) => id));
  const freeOrders = orders.filter(({ status }) => status === 'paid');
  const eventSubjects = (of: Order[]): string[] =>
    of.filter(({ saleId }) => !rehearsals.has(saleId)).map(({ id }) => id);
  await Promise.all([
    moveUnits(session, sales, unitsBySale(orders)),
    insertOrders(session, orders),
    insertCarts(session, added.carts),
    insertPersonUnits(session, added.persons),
    insertCodeUses(session, added.codeUses),
    updateOrders(
      session,
      freeOrders.map(({ id, status, paidAt }) => [id, { expectedStatus: 'unpaid', change: { status, paidAt } }]),
    ),
    recordEvents(session, 'order.created', eventSubjects(orders), new Date(now)),
    recordEvents(session, 'order.paid', eventSubjects(freeOrders), new Date(now)),
  ]);
}
