import type { Attempt } from './client.ts';

/** One sale's rows, straight from MySQL. */
export interface SaleRows {
  sale: any;
  item: any;
  orders: any[];
  logs: any[];
  /** Units in live orders, over all the sales of the item. */
  itemUnits: number;
}

export const LIVE = ['unpaid', 'paid', 'shipped', 'received'];

// These refuse a request before its key is looked up, or for its other quantity.
const SILENT_ON_KEYS = [
  'invalid_request',
  'too_large',
  'unauthorized',
  'rate_limited',
  'key_reused',
  'overloaded',
  'unavailable',
];

export function liveUnits(orders: any[]) {
  const live = orders.filter((order) => LIVE.includes(order.status));
  return live.reduce((sum, order) => sum + order.quantity - (order.refunded_quantity ?? 0), 0);
}

function sumOfQuantities(rows: any[]): number {
  return rows.reduce((sum, row) => sum + row.quantity, 0);
}

export function groupBy<T>(rows: T[], keyOf: (row: T) => string) {
  const groups = new Map<string, T[]>();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(row);
  }
  return groups;
}

/** Where the stores disagree with one another, or with the `quantity` that the operator put on sale. */
export function* violationsInRows({ sale, item, orders, logs, itemUnits }: SaleRows, quantity: number) {
  const units = liveUnits(orders);
  const logged = sumOfQuantities(logs.filter((log) => log.status === 'committed'));
  if (units > quantity) yield `oversold: ${units} units in live orders, of ${quantity}`;
  if (sale.quantity !== quantity) yield `the sale's quantity is ${sale.quantity}, not ${quantity}`;
  if (sale.claimed !== units) yield `the sale claims ${sale.claimed} units, its orders ${units}`;
  const unpaid = sumOfQuantities(orders.filter((order) => order.status === 'unpaid'));
  if (sale.unpaid !== unpaid) yield `the sale counts ${sale.unpaid} unpaid units, its orders ${unpaid}`;
  if (logged !== units) yield `the stock logs have ${logged} units, the orders ${units}`;
  if (itemUnits > item.supplied) yield `oversold: ${itemUnits} units of an item that has ${item.supplied}`;
  if (item.sold !== itemUnits) yield `the item's sold is ${item.sold}, not ${itemUnits}`;
  if (item.stock !== item.supplied - itemUnits)
    yield `the item's stock is ${item.stock}, not ${item.supplied - itemUnits}`;

  const committed = new Set(logs.filter((log) => log.status === 'committed').map((log) => log.id));
  for (const order of orders) {
    if (!committed.has(order.stock_log_id)) yield `order ${order.id} has no committed stock log`;
  }
  for (const [buyer, own] of groupBy(orders, (order) => order.buyer_id)) {
    if (liveUnits(own) > sale.limit_per_buyer) yield `buyer ${buyer} is over the limit`;
  }
}

/** `orders` are those of all the sales of one campaign, each with its sale's `limit_per_buyer`. */
export function* violationsInCampaign(orders: any[]) {
  for (const [buyer, own] of groupBy(orders, (order) => order.buyer_id)) {
    const limit = Math.max(...own.map((order) => order.limit_per_buyer));
    if (liveUnits(own) > limit) yield `buyer ${buyer} is over the campaign's limit`;
  }
}

/** Where what buyers were told is not what happened. */
export function* violationsInAnswers(orders: any[], attempts: Attempt[]) {
  const ordersByKey = groupBy(orders, (order) => JSON.stringify([order.buyer_id, order.idempotency_key]));
  const attemptsByKey = groupBy(attempts, (attempt) => JSON.stringify([attempt.buyer, attempt.key]));

  for (const [key, made] of ordersByKey) {
    if (made.length > 1) yield `${key} has ${made.length} orders`;
    const tries = attemptsByKey.get(key) ?? [];
    if (tries.every(({ outcome }) => outcome?.status === 'refused')) yield `${key} has an order, but was only refused`;
  }
  for (const [key, tries] of attemptsByKey) yield* violationsOfKey(key, tries, ordersByKey.get(key)?.[0]);
}

function* violationsOfKey(key: string, tries: Attempt[], stored: any) {
  const wins = tries.filter(({ outcome, location }) => outcome?.status === 'ordered' && !location);
  const wonAt = Math.min(...wins.map((win) => win.answeredAt!));
  for (const { outcome, sentAt } of tries) {
    if (outcome?.status === 'ordered') {
      const { id, quantity, unitPrice } = outcome.order;
      const isStored = id === stored?.id && quantity === stored.quantity && unitPrice === stored.unit_price;
      if (!isStored) yield `${key} was given order ${id}, which is not stored as it was told`;
    } else if (outcome?.status === 'refused') {
      if (outcome.code === undefined || outcome.code === 'internal_error') yield `${key} was answered with a fault`;
      if (sentAt > wonAt && !SILENT_ON_KEYS.includes(outcome.code)) yield `${key} won, then was told ${outcome.code}`;
    }
  }
}
