import type { Order, OrderKey } from '../../db/orders.ts';
import type { RefusalCode } from '../common/refusal.ts';

export interface OrderRequest extends OrderKey {
  quantity: number;
  metadata: unknown;
  /** Of the buyer's token. */
  claims: Record<string, unknown>;
  /** On MySQL's clock. After it the request can never become an order, which is what lets a poll end. */
  deadline: number;
}

/** `wait`: nothing forbids the order, but its group held no unit for it. */
export type Decision = Order | RefusalCode | 'wait';
