import type { CodeId } from './access-code.ts';
import { NO_ADJUSTMENTS } from './adjustments.ts';
import type { Cart } from './cart.ts';
import { newStockLogId, orderId } from './ids.ts';
import type { Order } from './order.ts';
import type { Line, OrderRequest } from './order-request.ts';
import type { Sale } from './sale.ts';

/** The units that Redis holds for one sale of a group, under a stock log. */
export interface Grant {
  stockLogId: string;
  units: number;
}

export interface PersonUnits {
  orderId: string;
  person: string;
  units: number;
}

export interface CodeUse {
  /** The id of the cart, or of the order if it has none. */
  purchaseId: string;
  code: CodeId;
}

type OrderedLines = Pick<OrderRequest, 'buyerId' | 'key' | 'lines' | 'isCart' | 'metadata'>;

/** Builds and collects the rows that a group adds. */
export class NewOrders {
  readonly orders: Order[] = [];
  readonly carts: Cart[] = [];
  readonly persons: PersonUnits[] = [];
  readonly codeUses: CodeUse[] = [];
  readonly #grants: ReadonlyMap<string, Grant>;
  readonly #now: number;
  /** By seconds from now. Formatting a time is slow, so a group's orders share the texts. */
  readonly #times = new Map<number, string>();
  #firstCartId: string | undefined;

  constructor(grants: ReadonlyMap<string, Grant>, now: number) {
    this.#grants = grants;
    this.#now = now;
  }

  /** `sales` has the sale of each line. A cart has the shortest of their times to pay, and is free only if all are, shipping included. */
  add(request: OrderedLines, sales: Sale[], person: string | undefined, code: CodeId | undefined): Order | Cart {
    const cartId = request.isCart ? this.#nextCartId() : undefined;
    let [seconds, isFree] = [Number.POSITIVE_INFINITY, true];
    for (const { payWithinSeconds, price, shippingRate } of sales) {
      seconds = Math.min(seconds, payWithinSeconds);
      isFree &&= price === 0 && !shippingRate;
    }
    const orders = request.lines.map((line, index) => {
      const order = this.#newOrder(request, line, sales[index] as Sale, { cartId, seconds, isFree });
      this.orders.push(order);
      if (person !== undefined) this.persons.push({ orderId: order.id, person, units: order.quantity });
      return order;
    });
    const purchase = cartId ? { id: cartId, orders } : (orders[0] as Order);
    if (cartId) this.carts.push(purchase as Cart);
    if (code) this.codeUses.push({ purchaseId: purchase.id, code });
    return purchase;
  }

  /** They count up from one UUID, as the ids of orders do. */
  #nextCartId(): string {
    this.#firstCartId ??= newStockLogId();
    return orderId(this.#firstCartId, this.carts.length + 1);
  }

  #timeIn(seconds: number): string {
    let text = this.#times.get(seconds);
    if (text === undefined) {
      text = new Date(this.#now + seconds * 1000).toISOString();
      this.#times.set(seconds, text);
    }
    return text;
  }

  #newOrder(
    request: OrderedLines,
    { quantity }: Line,
    sale: Sale,
    { cartId, seconds, isFree }: { cartId: string | undefined; seconds: number; isFree: boolean },
  ): Order {
    const createdAt = this.#timeIn(0);
    return {
      id: orderId((this.#grants.get(sale.id) as Grant).stockLogId, this.orders.length + 1),
      saleId: sale.id,
      sku: sale.sku,
      itemName: sale.itemName,
      buyerId: request.buyerId,
      idempotencyKey: request.key,
      quantity,
      unitPrice: sale.price,
      total: sale.price * quantity,
      currency: sale.currency,
      status: isFree ? 'paid' : 'unpaid',
      metadata: request.metadata,
      paymentId: null,
      createdAt,
      payBy: this.#timeIn(seconds),
      paidAt: isFree ? createdAt : null,
      shippedAt: null,
      receivedAt: null,
      cancelledAt: null,
      expiredAt: null,
      cartId,
      amountPaid: 0,
      adjustments: NO_ADJUSTMENTS,
      amountRefunded: 0,
      amountRefundPending: 0,
      refundedQuantity: 0,
      refundedAt: null,
      shipping: null,
      shopMetadata: null,
      firstPayBy: null,
      cancelledBy: null,
    };
  }
}
