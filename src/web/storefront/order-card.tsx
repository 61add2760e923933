import type { VNode } from 'preact';
import type { Order } from '../../client/index.ts';
import { formatCount, formatTime } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import { options } from '../shared/page.ts';
import { ActionButton, Badge } from '../shared/parts.tsx';
import { clockIsSet, now } from './clock.ts';
import { Countdown } from './sale-parts.tsx';
import { checkoutUrl, noticeLapse, shop } from './session.ts';

export function OrderCard({ order, onChange }: { order: Order; onChange(this: void): void }): VNode {
  const { id, status } = order;
  const checkout = checkoutUrl(id);
  const step = (take: () => Promise<unknown>) => (): Promise<unknown> => take().catch(noticeLapse).finally(onChange);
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
      {status === 'unpaid' && (
        <>
          {clockIsSet.value && now.value >= Date.parse(order.payBy) ? (
            <p>The time to pay has run out.</p>
          ) : (
            <p>
              Time left to pay: <Countdown to={order.payBy} />
            </p>
          )}
          <div class="row">
            {checkout && (
              <a class="button primary" href={checkout}>
                Go to checkout
              </a>
            )}
            {options.demo && (
              <ActionButton primary={!checkout} act={step(() => shop.api.call('POST', `/demo/orders/${id}/pay`))}>
                Pretend to pay
              </ActionButton>
            )}
            <ActionButton ask="Cancel this order? Others may then buy it." act={step(() => shop.cancel(id))}>
              Cancel order
            </ActionButton>
          </div>
        </>
      )}
      {status === 'shipped' && (
        <div class="row">
          <ActionButton primary act={step(() => shop.receive(id))}>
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
