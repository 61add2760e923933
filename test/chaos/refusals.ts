import type { Offer, Try } from './ledger.ts';

/** Refusals whose reason cannot have been true at any moment between the request and its answer. */
export function* untrueRefusals({ history, quantities, limit }: Offer, orders: any[]) {
  const firstAsked = new Map<string, number>();
  for (const { buyer, key, sentAt } of history.toReversed()) firstAsked.set(`${buyer} ${key}`, sentAt);
  // No unit was taken before its order was first asked for.
  const unitTimes = orders
    .flatMap((order) => Array(order.quantity).fill(firstAsked.get(`${order.buyer_id} ${order.idempotency_key}`)))
    .sort((a, b) => a - b);
  const unitsOfBuyer = new Map<string, number>();
  for (const order of orders)
    unitsOfBuyer.set(order.buyer_id, (unitsOfBuyer.get(order.buyer_id) ?? 0) + order.quantity);

  function mayHaveLacked(units: number, { sentAt, answeredAt }: Try) {
    const { quantity } = quantities.findLast(({ since }) => since <= sentAt)!;
    return units > quantity || unitTimes[quantity - units] <= answeredAt!;
  }
  const reasons: Record<string, (attempt: Try) => boolean> = {
    sold_out: (attempt) => mayHaveLacked(1, attempt),
    not_enough_stock: (attempt) => mayHaveLacked(attempt.quantity, attempt),
    limit_reached: ({ buyer, quantity }) => (unitsOfBuyer.get(buyer) ?? 0) + quantity > limit,
    unavailable: () => true,
    overloaded: () => true,
  };

  for (const attempt of history) {
    const { outcome, buyer, key } = attempt;
    if (outcome?.status === 'refused' && !reasons[outcome.code]?.(attempt)) {
      yield `${buyer} was told ${outcome.code} for the key ${key}, which was not so`;
    }
  }
}
