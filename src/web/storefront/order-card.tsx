import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Order } from '../../client/index.ts';
import { formatCount, formatTime } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import { options } from '../shared/page.ts';
import { ActionButton, Badge } from '../shared/parts.tsx';
import { clockIsSet, now } from './clock.ts';
import { acknowledge } from './purchases.ts';
import { Countdown } from './sale-parts.tsx';
import { asBuyer, checkoutUrl, shop } from './session.ts';

/** What the status means for the buyer's money. */
function moneyNote({ status, total, currency, paidAt }: Order): string | undefined {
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
  const checkout = checkoutUrl(id);
  const thenReload = (take: () => Promise<unknown>) => (): Promise<unknown> => asBuyer(take).finally(onChange);
  const isOverdue = clockIsSet.value && now.value >= Date.parse(order.payBy);
  const note = moneyNote(order);
  useEffect(() => acknowledge(order), [id]);
  return (
    <div class="card stack order">
      <div class="row">
        <h2 class="push">
          <a href={`#/sales/${order.saleId}`}>{order.itemName}</a>
        </h2>
        <Badge code={status} />
      </div>
      <p>
        {formatCount(order.quantity)} × {formatMoney(order.unitPrice, order.currency)} ={' '}
        <b>{formatMoney(order.total, order.currency)}</b>
      </p>
      {note && <p>{note}</p>}
      {status === 'unpaid' && (
        <>
          {isOverdue ? (
            <p>The time to pay has run out.</p>
          ) : (
            <p>
              Time left to pay: <Countdown to={order.payBy} />
            </p>
          )}
          <div class="row">
            {checkout && !isOverdue && (
              <a class="button primary" href={checkout}>
                Go to checkout
              </a>
            )}
            {options.demo && (
              <ActionButton primary={!checkout} act={thenReload(() => shop.api.call('POST', `/demo/orders/${id}/pay`))}>
                Pretend to pay
              </ActionButton>
            )}
            <ActionButton ask="Cancel this order? Others may then buy it." act={thenReload(() => shop.cancel(id))}>
              Cancel order
            </ActionButton>
          </div>
        </>
      )}
      {status === 'shipped' && (
        <div class="row">
          <ActionButton primary act={thenReload(() => shop.receive(id))}>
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
