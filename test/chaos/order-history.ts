export type TransitionName = 'pay' | 'ship' | 'receive' | 'cancelAsBuyer' | 'cancelAsOperator';

/** One request for a transition, as its caller saw it. */
export interface TransitionTry {
  transition: TransitionName;
  paymentId?: string;
  amount?: number;
  sentAt: number;
  answeredAt: number;
  /** By the wall clock, which MySQL shares. */
  answeredOn: number;
  /** `done` or a problem's code. After a lost answer or a 503 it is `unknown`: the transition may have been taken. */
  answer: string;
  /** The order's status in an answer of `done`. */
  status?: string;
}

/** All that was heard of one order after it was placed. */
export class OrderHistory {
  readonly transitions: TransitionTry[] = [];
  /** In the feed's order. The name is the status that the order took, or the id of a payment that is due for refund. */
  readonly events: { name: string; seenAt: number }[] = [];
  /** The payments that the operator's list of refunds has. */
  readonly refunds: string[] = [];
  /** The payments that the feed called unmatched, and those that the operator's list of them has in the end. */
  readonly unmatched = { announced: [] as string[], listed: [] as string[] };

  /** When somebody first heard that the order had reached `status`, which had been committed by then. */
  knownAt(status: string) {
    return Math.min(
      ...this.events.filter(({ name }) => name === status).map(({ seenAt }) => seenAt),
      ...this.transitions.filter((transition) => transition.status === status).map(({ answeredAt }) => answeredAt),
    );
  }
}

/** An order's row, with what was heard of it. */
export type OrderRecord = Record<string, any> & { history: OrderHistory };

const TIMES = {
  unpaid: 'created_at',
  expired: 'expired_at',
  paid: 'paid_at',
  shipped: 'shipped_at',
  received: 'received_at',
  cancelled: 'cancelled_at',
};

/** The statuses that an order has had, by its row. No life has them in another order than this. */
export function pathOf(order: OrderRecord) {
  return Object.entries(TIMES)
    .filter(([, column]) => order[column])
    .map(([status, column]) => ({ status, on: Number(order[column]) }));
}
