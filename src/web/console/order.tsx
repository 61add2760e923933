import type { VNode } from 'preact';
import { formatCount, formatTime } from '../shared/format.ts';
import { useAction, useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { Alert, Badge, Heading, Loaded } from '../shared/parts.tsx';
import { ActionLog } from './actions.tsx';
import { admin, listAll, type Refund, type ShopOrder } from './admin.ts';
import { may, Needs } from './caller.tsx';
import { CommandButton } from './command-button.tsx';
import { OrderHistory } from './order-history.tsx';
import { RefundForm } from './refund-form.tsx';
import { Shipping } from './shipping.tsx';
import { Facts } from './table.tsx';
import { UnmatchedNotice } from './unmatched-payments.tsx';

async function readOrder(orderId: string): Promise<{ order: ShopOrder; refunds: Refund[] }> {
  const order = await admin<ShopOrder>('GET', `/orders/${orderId}`);
  return { order, refunds: may('readMoney') ? await listAll<Refund>('/refunds', { orderId, status: 'any' }) : [] };
}

function cancelQuestion({ status, amountPaid, amountRefunded, currency, cartId }: ShopOrder): string {
  if (status === 'unpaid' && cartId) return 'Cancel this unpaid cart, with all of its orders? Their units sell again.';
  if (status === 'unpaid') return 'Cancel this unpaid order? Its units sell again.';
  if (amountPaid === 0) return 'Cancel this free order? Its units sell again.';
  return `Cancel this paid order? ${formatMoney(amountPaid - amountRefunded, currency)} of its payment is then due for refund.`;
}

function chargesOf({ adjustments, amountPaid, amountRefunded, currency }: ShopOrder): [string, string][] {
  const charges = [
    ...adjustments,
    { label: 'Paid', amount: amountPaid },
    { label: 'Refunded', amount: amountRefunded },
  ];
  return charges
    .filter(({ amount }) => amount !== 0)
    .map(({ label, amount }) => [label, formatMoney(amount, currency)]);
}

function Metadata({ title, value }: { title: string; value: unknown }): VNode | null {
  if (value === null) return null;
  return (
    <>
      <h3>{title}</h3>
      <pre>{JSON.stringify(value, null, 2)}</pre>
    </>
  );
}

export function OrderPage({ id }: { id: string }): VNode {
  const loading = useLoad(() => readOrder(id), [id], 5000);
  const cancelling = useAction();
  // Until a cart is paid, its orders change only together.
  const { cartId, paidAt } = loading.value?.order ?? {};
  const isInUnpaidCart = cartId !== undefined && !paidAt;
  const path = isInUnpaidCart ? `/carts/${cartId}` : `/orders/${id}`;
  const transition = (name: string, json: object): Promise<unknown> =>
    admin('POST', `${path}/${name}`, { json }).finally(() => loading.reload());
  return (
    <Loaded from={loading}>
      {({ order, refunds }) => (
        <>
          <Heading title={`Order of ${order.itemName}`}>
            <CommandButton
              needs="serveOrders"
              action={cancelling}
              disabled={order.status !== 'paid' && order.status !== 'unpaid'}
              ask={cancelQuestion(order)}
              act={() => transition('cancel', { expectedStatus: order.status })}
            >
              {isInUnpaidCart ? 'Cancel cart' : 'Cancel order'}
            </CommandButton>
          </Heading>
          <Alert problem={cancelling.problem} />
          <Needs permission="readMoney">
            <UnmatchedNotice orderId={id} />
          </Needs>
          <p role="status">
            <Badge code={order.status} />
          </p>
          {cartId && (
            <p>
              This order is part of a cart. <a href={`#/orders?cartId=${cartId}`}>See the cart's orders</a>
            </p>
          )}
          <div class="halves">
            <section class="card stack">
              <h2>Details</h2>
              <Facts
                of={[
                  ['Id', order.id],
                  [
                    'Buyer',
                    <a key="buyer" href={`#/orders?${new URLSearchParams({ buyerId: order.buyerId })}`}>
                      {order.buyerId}
                    </a>,
                  ],
                  [
                    'Sale',
                    <a key="sale" href={`#/sales/${order.saleId}`}>
                      {order.sku}
                    </a>,
                  ],
                  ['Units', `${formatCount(order.quantity)} × ${formatMoney(order.unitPrice, order.currency)}`],
                  ['Total', formatMoney(order.total, order.currency)],
                  ...chargesOf(order),
                  ['Pay by', order.paidAt && order.amountPaid === 0 ? 'Nothing to pay' : formatTime(order.payBy)],
                ]}
              />
              <Metadata title="The buyer's metadata" value={order.metadata} />
              <Metadata title="The shop's metadata, hidden from the buyer" value={order.shopMetadata} />
            </section>
            <section class="card stack">
              <h2>History</h2>
              <OrderHistory order={order} refunds={refunds} />
            </section>
          </div>
          <Shipping
            order={order}
            ship={(json) => transition('ship', json)}
            change={(json) => admin('PATCH', `/orders/${id}`, { json }).finally(() => loading.reload())}
          />
          {order.paidAt && may('serveOrders') && <RefundForm order={order} onDone={() => loading.reload()} />}
          <Needs permission="readActions">
            <h2>Action log</h2>
            <ActionLog target={id} currency={order.currency} />
          </Needs>
        </>
      )}
    </Loaded>
  );
}
