import { readCheckouts } from '../../../db/checkouts.ts';
import { listRefunds } from '../../../db/refunds.ts';
import type { Session } from '../../../db/session.ts';
import { purchaseIdOf } from '../../domain/cart.ts';
import { LIMITS } from '../../domain/limits.ts';
import type { Order } from '../../domain/order.ts';
import type { StoredRefund } from '../../domain/refund.ts';

/** What has become of the money that was sent for an order, for its buyer. */
export async function readOrderMoney(
  session: Session,
  order: Order,
): Promise<{ paymentPending: boolean; refunds: StoredRefund[] }> {
  const [[checkout], { data }] = await Promise.all([
    readCheckouts(session, [purchaseIdOf(order)]),
    listRefunds(session, { orderId: order.id, status: 'any' }, { limit: LIMITS.pageSize }),
  ]);
  return {
    paymentPending: checkout?.status === 'processing',
    refunds: data.filter(({ status, amount }) => status !== 'reversed' && amount > 0),
  };
}
