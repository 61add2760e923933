import { groupBy } from '../support/violations.ts';
import { type OrderRecord, pathOf } from './order-history.ts';

/** Units taken or, below 0, given back. */
export interface Move {
  at: number;
  units: number;
}

/** How many units were held, over time. */
export class Timeline {
  readonly #levels: Move[];

  constructor(moves: Move[]) {
    let held = 0;
    // Within one instant, returns come first.
    this.#levels = moves
      .toSorted((a, b) => a.at - b.at || a.units - b.units)
      .map(({ at, units }) => ({ at, units: (held += units) }));
  }

  /** Whether more than `units` were held at some moment from `from` to `to`. */
  exceeds(units: number, from = Number.NEGATIVE_INFINITY, to = Number.POSITIVE_INFINITY) {
    const levels = this.#levels;
    let [next, end] = [0, levels.length];
    while (next < end) {
      const middle = (next + end) >> 1;
      if (levels[middle]!.at < from) next = middle + 1;
      else end = middle;
    }
    if ((levels[next - 1]?.units ?? 0) > units) return true;
    for (; next < levels.length && levels[next]!.at <= to; next++) if (levels[next]!.units > units) return true;
    return false;
  }
}

/** By the times in the order's row, which are read under its sale's lock. */
export function recordedMoves(order: OrderRecord): Move[] {
  const signs = { unpaid: 1, expired: -1, paid: order.expired_at ? 1 : 0, cancelled: -1 };
  return pathOf(order).map(({ status, on }) => ({ at: on, units: order.quantity * (signs[status] ?? 0) }));
}

/** The longest that the order can have held its units: from when it was asked for, until its return was heard of. */
export function widestMoves({ history, quantity, expired_at, paid_at }: OrderRecord, askedAt: number): Move[] {
  const spans = [[askedAt, history.knownAt(expired_at ? 'expired' : 'cancelled')]];
  if (expired_at && paid_at) {
    const paidFrom = Math.min(
      ...history.transitions.filter(({ transition }) => transition === 'pay').map(({ sentAt }) => sentAt),
    );
    const until = history.knownAt('cancelled');
    if (paidFrom <= spans[0]![1]!) spans[0]![1] = until;
    else spans.push([paidFrom, until]);
  }
  return spans
    .flatMap(([from, to]) => [
      { at: from!, units: quantity },
      { at: to!, units: -quantity },
    ])
    .filter(({ at }) => Number.isFinite(at));
}

/** `orders` are all those of one campaign, or of one sale that is in none. */
export function* buyersOverLimit(orders: OrderRecord[], limit: number) {
  for (const [buyer, own] of groupBy(orders, (order) => order.buyer_id)) {
    if (new Timeline(own.flatMap(recordedMoves)).exceeds(limit)) yield `${buyer} held more than the limit of ${limit}`;
  }
}
