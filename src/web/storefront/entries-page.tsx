import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Entry } from '../../client/index.ts';
import { useList, useLoad } from '../shared/loading.ts';
import { Heading, Listed } from '../shared/parts.tsx';
import { EntryCard } from './entry-card.tsx';
import { OrderCard } from './order-card.tsx';
import { asBuyer, buyerId, shop } from './session.ts';
import { SignIn } from './sign-in.tsx';

const REFRESH_MS = 5000;

export function EntriesPage(): VNode {
  return (
    <div class="stack narrow">
      <Heading title="My entries" />
      {buyerId.value ? <Entries /> : <SignIn purpose="to see your entries" />}
    </div>
  );
}

function Entries(): VNode {
  const entries = useList(
    (after) => asBuyer(() => shop.entries({ sort: 'newest', after })),
    [buyerId.value],
    REFRESH_MS,
  );
  const empty = (
    <>
      You have entered no draw and no waiting list. <a href="#/">See the sales</a>
    </>
  );
  return (
    <Listed from={entries} empty={empty}>
      {(all) => all.map((entry) => <EntryWithOrder key={entry.id} entry={entry} onChange={() => entries.reload()} />)}
    </Listed>
  );
}

/** A winner can pay from here. */
function EntryWithOrder({ entry, onChange }: { entry: Entry; onChange(this: void): void }): VNode {
  const { orderId } = entry;
  const order = useLoad(async () => (orderId ? asBuyer(() => shop.order(orderId)) : undefined), [orderId]);
  const isUnpaid = order.value?.status === 'unpaid';
  // `entry` is a new object at each refresh of the list.
  useEffect(() => (isUnpaid ? order.reload() : undefined), [entry]);
  return (
    <>
      <EntryCard entry={entry} order={order.value} onChange={onChange} />
      {order.value && isUnpaid && <OrderCard order={order.value} onChange={() => order.reload()} />}
    </>
  );
}
