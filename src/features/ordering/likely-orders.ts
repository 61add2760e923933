import type { Pipeline } from '../../../producers/pipeline.ts';
import { refuseMixedLines } from '../../domain/cart-lines.ts';
import { hasPriceRisen, type OrderRequest, whyNotAdmitted, whyNotSelling } from '../../domain/order-request.ts';
import { exceedsLimit, remainingOf, type Sale } from '../../domain/sale.ts';

/**
 * The sales of the request's lines, if by what this process last read of them the request can become an order or a
 * cart. This is only a guess, which chooses the request's path. MySQL decides on either path.
 */
export function salesIfLikelyOrder(
  { knownSales, lockedRows }: Pick<Pipeline, 'knownSales' | 'lockedRows'>,
  request: OrderRequest,
  now: number,
): Sale[] | undefined {
  const sales: Sale[] = [];
  for (const line of request.lines) {
    const sale = knownSales.get(line.saleId);
    if (!sale || line.quantity > remainingOf(sale) || exceedsLimit(sale, 0, line.quantity)) return undefined;
    if (whyNotSelling(sale, request, now) ?? whyNotAdmitted(sale, request, true, now)) return undefined;
    if (hasPriceRisen(sale, line) || sale.reserved.isEntryDue || lockedRows.sale.stateOf(sale.id)) return undefined;
    sales.push(sale);
  }
  return request.isCart && refuseMixedLines(request.lines, sales) ? undefined : sales;
}
