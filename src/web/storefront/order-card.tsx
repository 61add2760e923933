import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Order } from '../../client/index.ts';
import { formatCount, formatTime } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import { ActionButton, Badge } from '../shared/parts.tsx';
import { PayActions } from './pay-actions.tsx';
import { acknowledge } from './purchases.ts';
import { SaleName } from './sale-name.tsx';
import { asBuyer, checkoutUrl, shop } from './session.ts';

/** What the status means for the buyer's money. */
export function moneyNote({
  status,
  total,
  currency,
  paidAt,
}: Pick<Order, 'status' | 'total' | 'currency' | 'paidAt'>): string | undefined {
  if (status === 'unpaid') return undefined;
  if (total === 0) return 'There is nothing to pay.';
  if (status === 'expired') {
    return 'It was not paid in time, and is no longer held for you. If you did pay, you get either the order or a refund.';
  }
  if (status !== 'cancelled') return undefined;
  return paidAt
    ? `This order was cancelled after you paid. The shop refunds your ${formatMoney(total, currency)}.`
    : 'This order was cancelled unpaid. If you did pay, the shop refunds it.';
}

export function OrderCard({ order, onChange }: { order: Order; onChange(this: void): void }): VNode {
  const { id, status } = order;
  const note = moneyNote(order);
  useEffect(() => acknowledge(order), [id]);
  return (
    <div class="card stack order">
      <div class="row">
        <h2 class="push">
          <SaleName of={order} />
        </h2>
        <Badge code={status} />
      </div>
      <p>
        {formatCount(order.quantity)} × {formatMoney(order.unitPrice, order.currency)} ={' '}
        <b>{formatMoney(order.total, order.currency)}</b>
      </p>
      {note && <p>{note}</p>}
      {status === 'unpaid' && (
        <PayActions
          noun="order"
          id={id}
          payBy={order.payBy}
          checkout={checkoutUrl(id)}
          cancel={() => shop.cancel(id)}
          onChange={onChange}
        />
      )}
      {status === 'shipped' && (
        <div class="row">
          <ActionButton primary act={() => asBuyer(() => shop.receive(id)).finally(onChange)}>
            It has arrived
          </ActionButton>
        </div>
      )}
      <p class="small soft">
        {formatTime(order.createdAt)} · Order {id}
      </p>
    </div>
  );
}
