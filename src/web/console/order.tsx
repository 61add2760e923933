import type { VNode } from 'preact';
import type { Order } from '../../client/index.ts';
import { formatCount, formatTime } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { ActionButton, Badge, Heading, Loaded } from '../shared/parts.tsx';
import { admin, list, type Refund } from './admin.ts';
import { Facts } from './table.tsx';

async function readOrder(orderId: string): Promise<{ order: Order; refunds: Refund[] }> {
  const order = await admin<Order>('GET', `/orders/${orderId}`);
  const pages = await Promise.all(['due', 'refunded'].map((status) => list<Refund>('/refunds', { orderId, status })()));
  return { order, refunds: pages.flatMap(({ data }) => data) };
}

function historyOf(order: Order, refunds: Refund[]): { at: string; what: string }[] {
  const steps: [string | null, string][] = [
    [order.createdAt, 'Placed'],
    [order.expiredAt, 'Expired'],
    [order.paidAt, `Paid by ${order.paymentId}`],
    [order.shippedAt, 'Shipped'],
    [order.receivedAt, 'Received'],
    [order.cancelledAt, 'Cancelled'],
  ];
  for (const { dueAt, refundedAt, paymentId } of refunds) {
    steps.push([dueAt, `Payment ${paymentId} became owed back`], [refundedAt, `Payment ${paymentId} was refunded`]);
  }
  return steps.flatMap(([at, what]) => (at ? { at, what } : [])).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

export function OrderPage({ id }: { id: string }): VNode {
  const loading = useLoad(() => readOrder(id), [id], 5000);
  const step = (name: string) => (): Promise<unknown> =>
    admin('POST', `/orders/${id}/${name}`).finally(() => loading.reload());
  return (
    <Loaded from={loading}>
      {({ order, refunds }) => (
        <>
          <Heading title={`Order of ${order.itemName}`}>
            {order.status === 'paid' && (
              <ActionButton primary act={step('ship')}>
                Mark as shipped
              </ActionButton>
            )}
            {(order.status === 'paid' || order.status === 'unpaid') && (
              <ActionButton
                ask={`Cancel this order? ${order.status === 'paid' ? 'Its payment is then owed back.' : 'Its units sell again.'}`}
                act={step('cancel')}
              >
                Cancel order
              </ActionButton>
            )}
          </Heading>
          <p role="status">
            <Badge code={order.status} />
          </p>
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
                  ['Pay by', formatTime(order.payBy)],
                ]}
              />
              {order.metadata !== null && <pre>{JSON.stringify(order.metadata, null, 2)}</pre>}
            </section>
            <section class="card stack">
              <h2>History</h2>
              <ol class="history">
                {historyOf(order, refunds).map(({ at, what }) => (
                  <li key={what}>
                    {what}
                    <p class="small soft">{formatTime(at)}</p>
                  </li>
                ))}
              </ol>
            </section>
          </div>
        </>
      )}
    </Loaded>
  );
}
