import { z } from 'zod';
import { CART_STATUSES } from '../../domain/cart.ts';
import { ORDER_STATUSES } from '../../domain/order.ts';
import { code, count, id, money, timeText } from '../../http/reply-fields.ts';

export const adjustmentsSchema = z.array(z.object({ label: z.string(), amount: money }));

const detail = z.string().optional();
const shippingSchema = z.object({
  name: detail,
  address: z.union([z.string(), z.record(z.string(), z.string().nullable())]).optional(),
  phone: detail,
  email: detail,
  carrier: detail,
  trackingNumber: detail,
  trackingUrl: detail,
});

export const orderSchema = z
  .object({
    id,
    saleId: id,
    sku: z.string(),
    itemName: z.string(),
    buyerId: z.string(),
    idempotencyKey: z.string(),
    quantity: count,
    unitPrice: money,
    total: money,
    currency: z.string(),
    status: z.enum(ORDER_STATUSES),
    metadata: z.unknown(),
    paymentId: z.string().nullable(),
    createdAt: timeText,
    payBy: timeText,
    paidAt: timeText.nullable(),
    shippedAt: timeText.nullable(),
    receivedAt: timeText.nullable(),
    cancelledAt: timeText.nullable(),
    expiredAt: timeText.nullable(),
    cartId: id.optional().describe('Only an order of a cart has one.'),
    amountPaid: money.describe('In minor units: the total plus the adjustments, once it is paid.'),
    adjustments: adjustmentsSchema,
    amountRefunded: money.describe('In minor units: the sum of its refunds, paid back or not.'),
    amountRefundPending: money.describe(
      'In minor units: the part of `amountRefunded` that has not been paid back yet.',
    ),
    refundedQuantity: count.describe('Of `quantity`, the units that have left the order.'),
    refundedAt: timeText.nullable().describe('When its last unit left.'),
    shipping: shippingSchema.nullable(),
  })
  .meta({ id: 'Order' });

export const shopMetadataSchema = z
  .unknown()
  .describe('What operators sent as `metadata` when they shipped or cancelled it. Buyers never see it.');

export const operatorOrderSchema = orderSchema.extend({ shopMetadata: shopMetadataSchema }).meta({ id: 'ShopOrder' });

export const cartSchema = orderSchema
  .pick({ id: true, buyerId: true, idempotencyKey: true, total: true, currency: true, createdAt: true, payBy: true })
  .extend({
    status: z.enum(CART_STATUSES).describe('It stays `paid` while its orders are shipped, or some are cancelled.'),
    orders: z.array(orderSchema).describe('One for each line.'),
  })
  .meta({ id: 'Cart' });

export const operatorCartSchema = cartSchema.extend({ orders: z.array(operatorOrderSchema) }).meta({ id: 'ShopCart' });

export const queuedSchema = z.object({ status: z.literal('queued') });

export const pollSchema = z
  .union([
    queuedSchema,
    z.object({ status: z.literal('ordered'), order: orderSchema }),
    z.object({ status: z.literal('ordered'), cart: cartSchema }),
    z.object({
      status: z.literal('refused'),
      code,
      saleId: id.optional().describe('For a cart, the sale of the line at fault.'),
    }),
  ])
  .meta({ id: 'Poll' });
