import { Database } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import { withLocks } from '../../../db/locks.ts';
import { writeOrderChanges } from '../../../db/order-writes.ts';
import { readOrders, readParentsOfOrders } from '../../../db/orders.ts';
import { lockPayments, orderIdsOfPayment } from '../../../db/payments.ts';
import { readRefundsOfPayment } from '../../../db/refunds.ts';
import { readSales } from '../../../db/sales.ts';
import { Session } from '../../../db/session.ts';
import type { LockedPayment } from '../../domain/apply-repayment.ts';
import { paymentOf } from '../../domain/apply-repayment.ts';
import { OrderChanges } from '../../domain/order-changes.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import type { StoredRefund } from '../../domain/refund.ts';
import { RefundLedger, withPayment } from '../../domain/refund-ledger.ts';
import { Refusal } from '../../domain/refusal.ts';

export const REPLACED = new Refusal('wrong_status', 'A new notice has just replaced this payment. Read it again.');

export interface PaymentWork extends LockedPayment {
  session: Session;
  changes: OrderChanges;
  /** Records the event of each refund's status. */
  announce(this: void, refunds: (StoredRefund | undefined)[]): void;
}

/** Runs `work` on all the rows and refunds of one `paymentId`, in a transaction, and writes what it has changed. */
export function withPaymentLocked<Result>(
  database: Database,
  paymentId: string,
  work: (locked: PaymentWork) => Result | Promise<Result>,
): Promise<Result | Refusal> {
  return database.transaction(async (session) => {
    const orderIds = await orderIdsOfPayment(session, paymentId);
    // An accepted payment changes only under its sale's lock, which also keeps its events in their place among the order's.
    const saleIds = saleIdsOf(await readParentsOfOrders(session, orderIds));
    const [sales, payments, refunds, orders, now] = await withLocks(session, { sales: saleIds }, () =>
      Promise.all([
        readSales(session, saleIds),
        lockPayments(session, [paymentId]),
        readRefundsOfPayment(session, paymentId),
        readOrders(session, orderIds),
        readClock(session),
      ]),
    );
    if (payments.some(({ orderId }) => !orderIds.includes(orderId))) return REPLACED;
    const changes = new OrderChanges(sales);
    const locked = {
      payments: payments.sort((one, other) => one.id.localeCompare(other.id)),
      refunds,
      ledger: new RefundLedger(changes, now),
    };
    function announce(changed: (StoredRefund | undefined)[]): void {
      for (const refund of changed.filter((each) => each !== undefined)) {
        const order = orders.find(({ id }) => id === refund.orderId);
        locked.ledger.announce(refund, order && withPayment(order, paymentOf(locked, refund)));
      }
    }
    const result = await work({ ...locked, session, changes, announce });
    await writeOrderChanges(session, { sales, now }, changes.toWrites());
    return result;
  });
}
