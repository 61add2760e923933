import type { VNode } from 'preact';
import { type Order, type Page, Problem } from '../../client/index.ts';
import { formatCount, formatTime } from '../shared/format.ts';
import { useList } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { Badge, Listed } from '../shared/parts.tsx';
import { admin, downloadCsv, isId, list } from './admin.ts';
import { BuyerData } from './buyer-data.tsx';
import { may } from './caller.tsx';
import { Field } from './form.tsx';
import { Search, statusChoices } from './search.tsx';
import { Table } from './table.tsx';

const STATUSES = [
  'unpaid',
  'paid',
  'shipped',
  'received',
  'cancelled',
  'expired',
  'refunded',
] satisfies Order['status'][];
const SEARCHES: [string, string][] = [
  ['id', 'Order id'],
  ['buyerId', 'Buyer id'],
  ['paymentId', 'Payment id'],
  ['cartId', 'Cart id'],
];

async function findById(id: string): Promise<Page<Order>> {
  try {
    return { data: isId(id) ? [await admin<Order>('GET', `/orders/${id}`)] : [], next: null };
  } catch (error) {
    if ((error as Problem).code !== 'not_found') throw error;
    return { data: [], next: null };
  }
}

async function download(query: Record<string, string>): Promise<void> {
  if (query.id) {
    const detail = 'The CSV cannot be narrowed to one order id. Empty the Id, or find by buyer or payment.';
    throw new Problem({ code: 'invalid_request', detail });
  }
  await downloadCsv('/orders', query, 'orders.csv');
}

export function OrdersPage({ query }: { query: URLSearchParams }): VNode {
  const { id, buyerId, paymentId, saleId, campaign, cartId, status } = Object.fromEntries(query);
  const filters = { buyerId, paymentId, saleId, campaign, cartId, status };
  const orders = useList(id ? () => findById(id) : list<Order>('/orders', { ...filters, sort: 'newest' }), [
    String(query),
  ]);
  const by = SEARCHES.find(([name]) => query.has(name))?.[0] ?? 'id';
  return (
    <>
      <Search
        title={saleId ? 'Orders of one sale' : campaign ? `Orders of ${campaign}` : 'Orders'}
        path="/orders"
        query={query}
        filtersIn={(values) => ({
          saleId,
          campaign,
          [String(values.text('by'))]: values.text('text', query.get(by)),
          status: values.text('status'),
        })}
        onFind={() => orders.reload()}
        download={download}
      >
        <Field name="by" label="Find by" choices={SEARCHES} initial={by} />
        <Field name="text" label="Id" initial={query.get(by)} />
        <Field name="status" label="Status" initial={status} choices={statusChoices(STATUSES)} />
      </Search>
      <Listed from={orders} empty={query.size > 0 ? 'No order matches.' : 'There are no orders yet.'}>
        {(rows) => (
          <Table
            label="Orders"
            rows={rows}
            keyOf={(order) => order.id}
            columns={[
              ['Placed', (order) => <a href={`#/orders/${order.id}`}>{formatTime(order.createdAt)}</a>],
              ['Item', (order) => order.itemName],
              ['Buyer', (order) => order.buyerId],
              ['Status', (order) => <Badge code={order.status} />],
              ['Units', (order) => formatCount(order.quantity), 'number'],
              ['Total', (order) => formatMoney(order.total, order.currency), 'number'],
            ]}
          />
        )}
      </Listed>
      {buyerId && may('serveBuyers') && <BuyerData key={buyerId} buyerId={buyerId} onErased={() => orders.reload()} />}
    </>
  );
}
