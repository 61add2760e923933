import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Order } from '../../client/index.ts';
import { formatCount, formatTime, plural } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import { ActionButton, Badge } from '../shared/parts.tsx';
import { MoneyNotes, useMoney } from './order-money.tsx';
import { PayActions } from './pay-actions.tsx';
import { acknowledge } from './purchases.ts';
import { SaleName } from './sale-name.tsx';
import { asBuyer, checkoutUrl, shop } from './session.ts';
import { Tracking } from './tracking.tsx';

export function OrderCard({ order, onChange }: { order: Order; onChange(this: void): void }): VNode {
  const { id, status } = order;
  const money = useMoney(order);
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
      {order.adjustments.length > 0 && (
        <p>
          {order.adjustments.map(({ label, amount }) => `${label}: ${formatMoney(amount, order.currency)} · `)}
          Paid: <b>{formatMoney(order.amountPaid, order.currency)}</b>
        </p>
      )}
      {order.refundedQuantity > 0 && <p>{plural(order.refundedQuantity, 'unit')} given back.</p>}
      <MoneyNotes order={order} money={money} />
      <Tracking shipping={order.shipping} />
      {status === 'unpaid' && (
        <PayActions
          noun="order"
          id={id}
          payBy={order.payBy}
          checkout={checkoutUrl(id)}
          isPending={money.paymentPending}
          openStripe={(options) => shop.checkout(id, options)}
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
