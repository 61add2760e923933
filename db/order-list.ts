import mysql from 'mysql2';
import type { Order, OrderStatus } from '../src/domain/order.ts';
import { spellingsOf } from '../src/domain/trim-name.ts';
import { readCartLines } from './cart-lines.ts';
import { ORDER_COLUMNS, type OrderRow, toOrder } from './orders.ts';
import { orderIdsOfPayment } from './payments.ts';
import type { Page, PageRequest, Session } from './session.ts';

const NOT_REHEARSED = 'sale_id NOT IN (SELECT id FROM sales WHERE rehearsal)';
/** An order's id begins with the time on its instance's clock, which is taken to be within this of MySQL's. */
const CLOCK_DIFFERENCE_MS = 24 * 3600_000;

export interface OrderFilters {
  saleId?: string | undefined;
  buyerId?: string | undefined;
  status?: OrderStatus | undefined;
  paymentId?: string | undefined;
  campaign?: string | undefined;
  cartId?: string | undefined;
  createdAfter?: Date | undefined;
  createdBefore?: Date | undefined;
  /** Orders of rehearsals are left out, unless this is set or their sale, cart or payment is asked for. */
  withRehearsals?: boolean;
}

/** The only orders that can match, where a filter names few. */
async function readCandidateIds(session: Session, { paymentId, cartId }: OrderFilters): Promise<string[] | undefined> {
  const ofPayment = paymentId === undefined ? undefined : await orderIdsOfPayment(session, paymentId);
  if (cartId === undefined) return ofPayment;
  const ofCart = (await readCartLines(session, [cartId])).get(cartId) ?? [];
  return ofCart.filter((id) => ofPayment?.includes(id) ?? true);
}

/** No index has a campaign's orders in the order of ids. So the table is read, from the campaign's first order to its last. */
async function readCampaignCondition(session: Session, campaign: string): Promise<string> {
  const end = (direction: string): string =>
    `(SELECT id FROM orders FORCE INDEX (orders_of_sale) WHERE sale_id = sales.id ORDER BY sale_id ${direction}, id ${direction} LIMIT 1)`;
  const sales = await session.query<{ id: string; first: string | null; last: string | null }>(
    `SELECT id, ${end('ASC')} AS first, ${end('DESC')} AS last FROM sales WHERE campaign IN (?)`,
    [spellingsOf(campaign)],
  );
  const ends = sales.flatMap(({ first, last }) => (first && last ? [first, last] : [])).sort();
  if (ends.length === 0) return 'FALSE';
  return mysql.format('sale_id IN (?) AND id BETWEEN ? AND ?', [sales.map(({ id }) => id), ends[0], ends.at(-1)]);
}

/** `created_at` has no index, so the range of ids narrows the scan. */
function timeCondition(operator: '>' | '<', time: Date): string {
  const milliseconds = time.getTime() + (operator === '>' ? -CLOCK_DIFFERENCE_MS : CLOCK_DIFFERENCE_MS);
  const digits = Math.max(0, milliseconds).toString(16).padStart(12, '0');
  const idPrefix = `${digits.slice(0, 8)}-${digits.slice(8)}`;
  return `created_at ${operator} ${mysql.escape(time, true, 'Z')} AND id ${operator} '${idPrefix}'`;
}

export async function listOrders(session: Session, filters: OrderFilters, request: PageRequest): Promise<Page<Order>> {
  const { saleId, buyerId, status, campaign, createdAfter, createdBefore } = filters;
  const ids = await readCandidateIds(session, filters);
  const conditions = [
    filters.withRehearsals || saleId || ids ? 'TRUE' : NOT_REHEARSED,
    campaign !== undefined && (await readCampaignCondition(session, campaign)),
    createdAfter && timeCondition('>', createdAfter),
    createdBefore && timeCondition('<', createdBefore),
  ].filter(Boolean);
  // Left to itself, MySQL walks all orders by id in the hope of early matches, and the matches are often the newest.
  const indexes = [
    ids && 'PRIMARY',
    buyerId && 'one_order_per_key',
    saleId && 'orders_of_sale',
    status && 'orders_in_status',
  ].filter(Boolean);
  const { data, next } = await session.page<OrderRow>(
    {
      table: `orders FORCE INDEX (${indexes.join() || 'PRIMARY'})`,
      columns: ORDER_COLUMNS,
      key: 'id',
      keyOf: ({ id }) => id,
      condition: conditions.join(' AND '),
    },
    { id: ids, sale_id: saleId, buyer_id: buyerId, status },
    request,
  );
  return { data: data.map(toOrder), next };
}
