import type { Database } from '../../../db/database.ts';
import { listOrders, type OrderFilters } from '../../../db/order-list.ts';
import { type OperatorOrder, type Order, toOperatorOrder } from '../../domain/order.ts';
import { type CsvSource, jsonCell } from '../../http/csv.ts';
import { operatorOrderSchema } from '../ordering/schemas.ts';

/** `cartId` comes last, since a spreadsheet may refer to the other columns by their places. */
const COLUMNS = [...Object.keys(operatorOrderSchema.shape).filter((name) => name !== 'cartId'), 'cartId'];

function toRow(order: Order): OperatorOrder {
  return Object.assign(toOperatorOrder(order), {
    metadata: jsonCell(order.metadata),
    shopMetadata: jsonCell(order.shopMetadata),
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
