import type { Notice } from './client.ts';
import { groupBy } from './violations.ts';

const PAID_FOR = ['paid', 'shipped', 'received'];

/** Every payment that was answered is kept or owed back, exactly once. Notices of other orders are passed over. */
export function* violationsInMoney(orders: any[], payments: any[], notices: Notice[]) {
  const paymentsByOrder = groupBy(payments, (payment) => payment.order_id);
  const noticesByOrder = groupBy(notices, (notice) => notice.orderId);
  for (const order of orders) {
    const own = paymentsByOrder.get(order.id) ?? [];
    const kept = own.reduce((sum, payment) => sum + (payment.refund ? 0 : payment.amount), 0);
    const price = PAID_FOR.includes(order.status) ? order.quantity * order.unit_price : 0;
    if (kept !== price) yield `${order.status} order ${order.id} keeps ${kept} of ${price}`;
    for (const [paymentId, sent] of groupBy(noticesByOrder.get(order.id) ?? [], (notice) => notice.paymentId)) {
      const stored = own.filter((payment) => payment.payment_id === paymentId);
      for (const fault of faultsOfPayment(order, sent, stored)) yield `payment ${paymentId} ${fault}`;
    }
  }
}

function* faultsOfPayment(order: any, sent: Notice[], stored: any[]) {
  if (stored.length > 0 && sent.every(({ answer }) => answer === 'wrong_amount')) yield 'was refused, yet is stored';
  for (const { answer, amount } of sent) {
    if (answer === 'internal') yield 'was answered with a fault';
    if (answer !== 'paid' && answer !== 'refund_due') continue;
    if (stored.length !== 1) yield `is stored ${stored.length} times`;
    else if (stored[0].amount !== amount) yield 'has another amount';
    else if (answer === 'refund_due' && !stored[0].refund) yield 'is not owed back, though the shop was told so';
    else if (answer === 'paid' && stored[0].refund && order.status !== 'cancelled') yield 'paid, yet is owed back';
  }
}
