import { groupBy } from '../support/violations.ts';
import type { OrderRecord } from './order-history.ts';
import type { Offer } from './run-log.ts';
import { Timeline, widestMoves } from './timeline.ts';

interface Ask {
  buyer: string;
  quantity: number;
  sentAt: number;
  answeredAt?: number;
  passAskedAt?: number;
}

/**
 * Refusals whose reason cannot have been true at any moment between the request and its answer.
 * `offers` are the sales that share a limit, and `orders` and `payments` are theirs.
 */
export function* untrueRefusals(offers: Offer[], orders: OrderRecord[], payments: any[]) {
  const firstAsked = new Map<string, number>();
  for (const { id, history } of offers) {
    for (const { buyer, key, sentAt } of history.toReversed()) firstAsked.set(`${id} ${buyer} ${key}`, sentAt);
  }
  const movesOf = (order: OrderRecord) =>
    widestMoves(order, firstAsked.get(`${order.sale_id} ${order.buyer_id} ${order.idempotency_key}`)!);
  const ordersOfBuyer = groupBy(orders, (order) => order.buyer_id);
  const turnedAway = groupBy(
    payments.filter((payment) => payment.refund_reason === 'expired'),
    (payment) => payment.order_id,
  );

  for (const { id, history, quantities, limit, maxAbandonedOrders, isGated } of offers) {
    const own = orders.filter((order) => order.sale_id === id);
    const held = new Timeline(own.flatMap(movesOf));

    const mayHaveLacked = (units: number, { sentAt, answeredAt }: Ask) =>
      held.exceeds(quantities.findLast(({ since }) => since <= sentAt)!.quantity - units, sentAt, answeredAt);
    const mayHavePassedLimit = ({ buyer, quantity, sentAt, answeredAt }: Ask, except?: OrderRecord) => {
      const others = (ordersOfBuyer.get(buyer) ?? []).filter((order) => order !== except);
      return new Timeline(others.flatMap(movesOf)).exceeds(limit - quantity, sentAt, answeredAt);
    };
    const releasedBy = ({ buyer }: Ask) =>
      (ordersOfBuyer.get(buyer) ?? []).filter((order) => order.expired_at || order.cancelled_at);
    const reasons: Record<string, (ask: Ask) => boolean> = {
      sold_out: (ask) => mayHaveLacked(1, ask),
      not_enough_stock: (ask) => mayHaveLacked(ask.quantity, ask),
      limit_reached: mayHavePassedLimit,
      too_many_abandoned: (ask) => releasedBy(ask).filter((order) => order.sale_id === id).length >= maxAbandonedOrders,
      // No pass lapses in a run, so one is refused only once its order has given its units back.
      pass_required: (ask) => isGated && (ask.passAskedAt === undefined || releasedBy(ask).length > 0),
      unavailable: () => true,
      overloaded: () => true,
    };

    for (const attempt of history) {
      const { outcome, buyer, key } = attempt;
      if (outcome?.status === 'refused' && !reasons[outcome.code]?.(attempt)) {
        yield `${buyer} was told ${outcome.code} for the key ${key}, which was not so`;
      }
    }
    for (const order of own) {
      for (const { payment_id: paymentId } of turnedAway.get(order.id) ?? []) {
        const notices = order.history.transitions.filter((transition) => transition.paymentId === paymentId);
        const ask = {
          buyer: order.buyer_id,
          quantity: order.quantity,
          sentAt: Math.min(...notices.map(({ sentAt }) => sentAt)),
          answeredAt: notices.find(({ answer }) => answer === 'refund_due')?.answeredAt,
        };
        if (!mayHaveLacked(order.quantity, ask) && !mayHavePassedLimit(ask, order)) {
          yield `the late payment ${paymentId} is due for refund, though its units were free`;
        }
      }
    }
  }
}
