import type { Database } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import { withLocks } from '../../../db/locks.ts';
import { writeOrderChanges } from '../../../db/order-writes.ts';
import { readOrders, readParentsOfOrders } from '../../../db/orders.ts';
import { lockPayments, readPayment } from '../../../db/payments.ts';
import { readSales } from '../../../db/sales.ts';
import { OrderChanges } from '../../domain/order-changes.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import { isUnmatched, type Payment } from '../../domain/payment.ts';
import { Refusal } from '../../domain/refusal.ts';

const ACCEPTED = new Refusal('wrong_status', 'The payment has paid for its order. To refund it, cancel the order.');
const REPLACED = new Refusal('wrong_status', 'A new notice has just replaced this payment. Read it again.');

/** Makes the refund of an unmatched payment due. A repeat changes nothing. */
export function refundUnmatched(database: Database, id: string): Promise<Payment | Refusal> {
  return database.transaction(async (session) => {
    const seen = await readPayment(session, id);
    if (!seen) return Refusal.missing('payment');
    if (seen.status !== 'unmatched') return seen.status === 'accepted' ? ACCEPTED : seen;

    // The sale's lock keeps this event in its place among those of the order.
    const saleIds = saleIdsOf(await readParentsOfOrders(session, [seen.orderId]));
    const sales = await withLocks(session, { sales: saleIds }, () => readSales(session, saleIds));
    const payment = (await lockPayments(session, [seen.paymentId])).find((each) => each.id === id);
    if (payment?.orderId !== seen.orderId || payment.accepted) return REPLACED;
    if (isUnmatched(payment)) {
      const [[order], now] = await Promise.all([readOrders(session, [payment.orderId]), readClock(session)]);
      const changes = new OrderChanges(sales);
      changes.refundDue(payment, 'unmatched', order);
      await writeOrderChanges(session, { sales, now }, changes.toWrites());
    }
    return (await readPayment(session, id)) as Payment;
  });
}
