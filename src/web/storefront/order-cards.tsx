import type { VNode } from 'preact';
import type { Order } from '../../client/index.ts';
import { formatCount, formatTime } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { Badge, Loaded } from '../shared/parts.tsx';
import { OrderCard } from './order-card.tsx';
import { MoneyNotes, useMoney } from './order-money.tsx';
import { PayActions } from './pay-actions.tsx';
import { SaleName } from './sale-name.tsx';
import { asBuyer, cartCheckoutUrl, shop } from './session.ts';

/** A cart is one card until it is paid. From then on each of its orders goes its own way, and has its own. */
export function OrderCards({ orders, onChange }: { orders: Order[]; onChange(this: void): void }): VNode {
  return (
    <>
      {orders.map((order) => {
        const { cartId, paidAt } = order;
        if (!cartId || paidAt) return <OrderCard key={order.id} order={order} onChange={onChange} />;
        const isFirst = orders.find((other) => other.cartId === cartId) === order;
        return isFirst && <CartCard key={cartId} id={cartId} order={order} onChange={onChange} />;
      })}
    </>
  );
}

/** It reads the whole cart, of which a list may have only some orders, and reads it again when `order` changes. */
function CartCard({ id, order, onChange }: { id: string; order: Order; onChange(this: void): void }): VNode {
  const cart = useLoad(() => asBuyer(() => shop.cart(id)), [id, order.status, order.payBy]);
  // A payment that the cart could not use is listed under its first order.
  const money = useMoney(cart.value?.orders[0] ?? order);
  return (
    <Loaded from={cart}>
      {({ status, total, currency, payBy, createdAt, orders }) => (
        <div class="card stack order">
          <div class="row">
            <h2 class="push">Your cart</h2>
            <Badge code={status} />
          </div>
          <ul>
            {orders.map((line) => (
              <li key={line.id}>
                {formatCount(line.quantity)} × <SaleName of={line} />, {formatMoney(line.total, currency)}
              </li>
            ))}
          </ul>
          <p>
            Total: <b>{formatMoney(total, currency)}</b>
          </p>
          <MoneyNotes order={order} money={money} />
          {status === 'unpaid' && (
            <PayActions
              noun="cart"
              id={id}
              payBy={payBy}
              checkout={cartCheckoutUrl(id)}
              isPending={money.paymentPending}
              openStripe={(options) => shop.checkoutCart(id, options)}
              cancel={() => shop.cancelCart(id)}
              onChange={onChange}
            />
          )}
          <p class="small soft">
            {formatTime(createdAt)} · Cart {id}
          </p>
        </div>
      )}
    </Loaded>
  );
}
