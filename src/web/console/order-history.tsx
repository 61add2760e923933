import type { VNode } from 'preact';
import { formatTime, inWords, plural } from '../shared/format.ts';
import type { Refund, ShopOrder } from './admin.ts';
import { formatPayment } from './payment-amount.ts';

type Change = [at: string | null, what: string];

const SINCE: Partial<Record<Refund['status'], string>> = {
  failed: 'It has failed.',
  reversed: 'It has been reversed.',
};

function changesOf(refund: Refund): Change[] {
  const { dueAt, refundedAt, paymentId, amount, quantity, restock, reason, status, failure } = refund;
  const units: Change[] =
    quantity > 0 ? [[dueAt, `${plural(quantity, 'unit')} ${restock ? 'restocked' : 'written off'}`]] : [];
  if (amount === 0) return units;
  const money = `${formatPayment(refund)} of payment ${paymentId}`;
  if (refundedAt === dueAt) return [...units, [dueAt, `${money} was paid back: ${inWords(reason)}`]];
  const due = [`${money} became due for refund: ${inWords(reason)}.`, SINCE[status], failure].filter(Boolean).join(' ');
  return [...units, [dueAt, due], [refundedAt, `${money} was refunded`]];
}

export function OrderHistory({ order, refunds }: { order: ShopOrder; refunds: Refund[] }): VNode {
  const changes: Change[] = [
    [order.createdAt, 'Placed'],
    [order.expiredAt, 'Expired'],
    [order.paidAt, order.paymentId === null ? 'Free, so nothing to pay' : `Paid by ${order.paymentId}`],
    [order.shippedAt, 'Shipped'],
    [order.receivedAt, 'Received'],
    [order.cancelledAt, 'Cancelled'],
    ...refunds.flatMap(changesOf),
  ];
  const history = changes
    .flatMap(([at, what]) => (at ? { at, what } : []))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return (
    <ol class="history">
      {history.map(({ at, what }, index) => (
        <li key={index}>
          {what}
          <p class="small soft">{formatTime(at)}</p>
        </li>
      ))}
    </ol>
  );
}
