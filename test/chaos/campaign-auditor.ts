// Judges the campaigns of a run from the buyers' history and MySQL's rows. It imports nothing from the product, and does
// not read the product's own record of persons, codes or cart lines.
import { violationsInTotals } from '../support/money.ts';
import { groupBy, liveUnits, violationsInRows } from '../support/violations.ts';
import { type OrderRecord, pathOf } from './order-history.ts';
import type { CampaignOffer, CartIntent } from './run-log.ts';
import { recordedMoves, Timeline } from './timeline.ts';

type Sql = (statement: string, ...values: unknown[]) => Promise<any[]>;

export interface CampaignRows {
  campaign: any;
  orders: OrderRecord[];
  payments: any[];
  codes: any[];
}

const REFUSALS = ['sold_out', 'not_enough_stock', 'limit_reached', 'invalid_code'];
const describe = (lines: any[]) =>
  lines
    .map((line) => `${line.saleId ?? line.sale_id} ${line.quantity}`)
    .sort()
    .join();

export async function readCampaignRows(
  sql: Sql,
  { name, saleIds }: Pick<CampaignOffer, 'name' | 'saleIds'>,
): Promise<CampaignRows> {
  const [[campaign], orders, payments, codes] = await Promise.all([
    sql('SELECT * FROM campaigns WHERE name = ?', name),
    sql('SELECT * FROM orders WHERE sale_id IN (?)', saleIds),
    sql('SELECT payments.* FROM orders JOIN payments ON order_id = orders.id WHERE sale_id IN (?)', saleIds),
    sql('SELECT * FROM access_codes WHERE campaign = ?', name),
  ]);
  return { campaign, orders, payments, codes };
}

/** One key's request, against the orders that have that key. */
function* violationsInPurchase(intent: CartIntent, orders: OrderRecord[], payments: any[]) {
  const { answer, made, lines, payment } = intent;
  if (answer !== 'ordered') {
    if (!REFUSALS.includes(answer!)) yield `was answered ${answer}`;
    if (orders.length > 0) yield 'was refused, but has orders';
    return;
  }
  if (describe(orders) !== describe(lines)) yield 'is half made';
  const told = (made.orders ?? [made]).map(({ id }) => id);
  if (!orders.every(({ id, cart_id }) => told.includes(id) && cart_id === (intent.isCart ? made.id : null)))
    yield 'is not stored as it was told';
  const livesOf = orders.map((order) =>
    JSON.stringify([order.created_at, order.pay_by, order.expired_at, order.paid_at, order.paid_at ?? order.status]),
  );
  if (new Set(livesOf).size > 1) yield 'is half paid, expired or cancelled';

  const own = payments.filter(({ payment_id }) => payment_id === `payment-${made.id}`);
  const stored = own.reduce((sum, { amount }) => sum + amount, 0);
  if (stored !== (payment ? made.total : 0)) yield `was paid ${payment ? made.total : 0}, of which ${stored} is stored`;
  if (payment === 'done' && !orders.every(({ paid_at }) => paid_at)) yield 'is not paid, though the shop was told so';
  if (payment === 'refund_due' && !own.every(({ refund }) => refund))
    yield 'is not due for refund, though the shop was told so';
}

/** A use is taken with the order and by a late payment. It comes back if the order ends unpaid. */
function useMoves(order: OrderRecord) {
  const signs = { unpaid: 1, expired: -1, paid: order.expired_at ? 1 : 0, cancelled: order.paid_at ? 0 : -1 };
  return pathOf(order).map(({ status, on }) => ({ at: on, units: signs[status] ?? 0 }));
}

export function* violationsInCampaignRun(offer: CampaignOffer, { campaign, orders, payments, codes }: CampaignRows) {
  const ordersByKey = groupBy(orders, (order) => order.idempotency_key);
  const ordersOf = ({ key }: CartIntent) => ordersByKey.get(key) ?? [];
  for (const intent of offer.intents) {
    for (const found of violationsInPurchase(intent, ordersOf(intent), payments)) yield `${intent.key} ${found}`;
  }
  if (offer.intents.flatMap(ordersOf).length !== orders.length) yield 'has orders that nobody asked for';
  yield* violationsInTotals(orders, payments);

  const units = liveUnits(orders);
  if (new Timeline(orders.flatMap(recordedMoves)).exceeds(offer.capacity)) yield 'was over its capacity for a time';
  if (units < offer.capacity) yield `has ${offer.capacity - units} stranded seats`;
  if (campaign.claimed !== units) yield `counts ${campaign.claimed} units, and its orders ${units}`;
  for (const [person, intents] of groupBy(offer.intents, (intent) => intent.person)) {
    if (new Timeline(intents.flatMap(ordersOf).flatMap(recordedMoves)).exceeds(offer.limit))
      yield `let ${person} pass the limit`;
  }
  for (const { code, used, uses } of codes) {
    const users = offer.requireCode ? offer.intents.filter((intent) => intent.code === code) : [];
    const moves = users.flatMap((intent) => ordersOf(intent).slice(0, 1)).flatMap(useMoves);
    if (new Timeline(moves).exceeds(uses)) yield `let code ${code} pass its uses`;
    const held = moves.reduce((sum, move) => sum + move.units, 0);
    if (held !== used) yield `counts ${used} uses of code ${code}, and its orders ${held}`;
  }
}

/** For the sales of a campaign whose one item has its name. */
export async function violationsInSales(sql: Sql, { name }: { name: string }, all: OrderRecord[]) {
  const found: string[] = [];
  const [item] = await sql('SELECT * FROM items WHERE sku = ?', name);
  for (const sale of await sql('SELECT * FROM sales WHERE campaign = ?', name)) {
    const logs = await sql('SELECT id, status, quantity FROM stock_logs WHERE sale_id = ?', sale.id);
    const orders = all.filter((order) => order.sale_id === sale.id);
    found.push(...violationsInRows({ sale, item, orders, logs, itemUnits: liveUnits(all) }, sale.quantity));
  }
  return found;
}

/** Gives the violations, and the orders that it has judged. */
export async function judgeCampaign(sql: Sql, offer: CampaignOffer) {
  const rows = await readCampaignRows(sql, offer);
  const found = [...violationsInCampaignRun(offer, rows), ...(await violationsInSales(sql, offer, rows.orders))];
  return { violations: found.map((violation) => `campaign ${offer.name}: ${violation}`), orders: rows.orders };
}

export async function liveUnitsOfCampaign(sql: Sql, offer: CampaignOffer) {
  return liveUnits((await readCampaignRows(sql, offer)).orders);
}
