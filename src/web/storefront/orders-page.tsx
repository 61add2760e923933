import type { VNode } from 'preact';
import { useList } from '../shared/loading.ts';
import { Heading, Listed } from '../shared/parts.tsx';
import { OrderCards } from './order-cards.tsx';
import { asBuyer, buyerId, shop } from './session.ts';
import { SignIn } from './sign-in.tsx';

export function OrdersPage(): VNode {
  return (
    <div class="stack narrow">
      <Heading title="My orders" />
      {buyerId.value ? <Orders /> : <SignIn purpose="to see your orders" />}
    </div>
  );
}

function Orders(): VNode {
  const orders = useList((after) => asBuyer(() => shop.orders({ sort: 'newest', after })), [buyerId.value], 5000);
  const empty = (
    <>
      You have no orders yet. <a href="#/">See the sales</a>
    </>
  );
  return (
    <Listed from={orders} empty={empty}>
      {(all) => <OrderCards orders={all} onChange={() => orders.reload()} />}
    </Listed>
  );
}
