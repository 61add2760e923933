import type { Database } from '../../../db/database.ts';
import { listOrders, type OrderFilters } from '../../../db/order-list.ts';
import { type Order, toOperatorOrder } from '../../domain/order.ts';
import { addressText } from '../../domain/shipping.ts';
import { type CsvSource, jsonCell } from '../../http/csv.ts';

/** A spreadsheet may refer to columns by their places, so new ones go at the end. */
const COLUMNS =
  `id saleId sku itemName buyerId idempotencyKey quantity unitPrice total currency status metadata paymentId
  createdAt payBy paidAt shippedAt receivedAt cancelledAt expiredAt shopMetadata cartId
  amountPaid adjustments amountRefunded amountRefundPending refundedQuantity refundedAt
  shippingName shippingAddress shippingPhone shippingEmail carrier trackingNumber trackingUrl`.split(/\s+/);

function toRow(order: Order): object {
  const { name, address, phone, email, carrier, trackingNumber, trackingUrl } = order.shipping ?? {};
  return Object.assign(toOperatorOrder(order), {
    metadata: jsonCell(order.metadata),
    shopMetadata: jsonCell(order.shopMetadata),
    adjustments: jsonCell(order.adjustments.length > 0 ? order.adjustments : null),
    shippingName: name,
    // On one line, since some programs that print labels take a line break for the end of the row.
    shippingAddress: addressText(address)?.replaceAll(/\s*[\r\n]+\s*/g, ', '),
    shippingPhone: phone,
    shippingEmail: email,
    carrier,
    trackingNumber,
    trackingUrl,
  });
}

export function ordersCsv(database: Database, filters: OrderFilters): CsvSource {
  return {
    name: 'orders.csv',
    columns: COLUMNS,
    async readPage(request) {
      const { data, next } = await database.use((session) => listOrders(session, filters, request));
      return { data: data.map(toRow), next };
    },
  };
}
