import type { Adjustment } from './adjustments.ts';
import type { Shipping } from './shipping.ts';

export const ORDER_STATUSES = ['unpaid', 'paid', 'shipped', 'received', 'cancelled', 'expired', 'refunded'] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

/** An order in one of these holds units of its sale. */
export const LIVE_STATUSES: readonly OrderStatus[] = ['unpaid', 'paid', 'shipped', 'received'];

export function isLive(status: OrderStatus): boolean {
  return LIVE_STATUSES.includes(status);
}

/** The units that an order holds. */
export function unitsOf({
  status,
  quantity,
  refundedQuantity,
}: Pick<Order, 'status' | 'quantity' | 'refundedQuantity'>): number {
  return isLive(status) ? quantity - refundedQuantity : 0;
}

export type TransitionTime = 'paidAt' | 'shippedAt' | 'receivedAt' | 'cancelledAt' | 'expiredAt' | 'refundedAt';

/** What a buyer is shown. Times are ISO 8601 text, so that the orders of one group can share them. */
export interface BuyerOrder extends Record<TransitionTime, string | null> {
  id: string;
  saleId: string;
  sku: string;
  itemName: string;
  buyerId: string;
  idempotencyKey: string;
  quantity: number;
  unitPrice: number;
  total: number;
  currency: string;
  status: OrderStatus;
  metadata: unknown;
  paymentId: string | null;
  createdAt: string;
  payBy: string;
  /** Only an order of a cart has one. */
  cartId?: string | undefined;
  /** These four are those of the payment that it was paid with, or of its share of a cart's. */
  amountPaid: number;
  adjustments: Adjustment[];
  amountRefunded: number;
  amountRefundPending: number;
  refundedQuantity: number;
  shipping: Shipping | null;
}

/** What an operator is shown. */
export interface OperatorOrder extends BuyerOrder {
  shopMetadata: unknown;
}

/** All that the rules know of an order. It is never sent as it is. */
export interface Order extends OperatorOrder {
  /** What `payBy` was when the order was made, if it has been extended since. */
  firstPayBy: string | null;
  cancelledBy: 'buyer' | 'operator' | null;
}

export type OrderChange = Partial<
  Pick<
    Order,
    | TransitionTime
    | 'status'
    | 'payBy'
    | 'firstPayBy'
    | 'cancelledBy'
    | 'shopMetadata'
    | 'shipping'
    | 'refundedQuantity'
  >
>;

/** A change, with the status that the order must still have when it is written. */
export interface OrderUpdate {
  expectedStatus: OrderStatus;
  change: OrderChange;
}

/** An idempotency key belongs to one buyer in one sale, and makes at most one order. */
export interface OrderKey {
  saleId: string;
  buyerId: string;
  key: string;
}

/** Each field is named, so that one which is added to `Order` does not reach buyers by accident. */
export function toBuyerOrder(order: Order): BuyerOrder {
  return {
    id: order.id,
    saleId: order.saleId,
    sku: order.sku,
    itemName: order.itemName,
    buyerId: order.buyerId,
    idempotencyKey: order.idempotencyKey,
    quantity: order.quantity,
    unitPrice: order.unitPrice,
    total: order.total,
    currency: order.currency,
    status: order.status,
    metadata: order.metadata,
    paymentId: order.paymentId,
    createdAt: order.createdAt,
    payBy: order.payBy,
    paidAt: order.paidAt,
    shippedAt: order.shippedAt,
    receivedAt: order.receivedAt,
    cancelledAt: order.cancelledAt,
    expiredAt: order.expiredAt,
    cartId: order.cartId,
    amountPaid: order.amountPaid,
    adjustments: order.adjustments,
    amountRefunded: order.amountRefunded,
    amountRefundPending: order.amountRefundPending,
    refundedQuantity: order.refundedQuantity,
    refundedAt: order.refundedAt,
    shipping: order.shipping,
  };
}

export function toOperatorOrder(order: Order): OperatorOrder {
  return { ...toBuyerOrder(order), shopMetadata: order.shopMetadata };
}
