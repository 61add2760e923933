import type { Cart } from './cart.ts';
import type { Line } from './order-request.ts';
import { Refusal } from './refusal.ts';
import type { Sale } from './sale.ts';
import type { Units } from './stock-availability.ts';

function refuseLine(index: number, { id }: Pick<Sale, 'id'>, message: string): Refusal {
  const { code, detail, errors } = Refusal.invalid({ field: `lines.${index}.saleId`, message });
  return new Refusal(code, detail, errors, id);
}

export function refuseRepeatedSale(lines: readonly Units[]): Refusal | undefined {
  for (const [index, { saleId }] of lines.entries()) {
    const first = lines.findIndex((line) => line.saleId === saleId);
    if (first < index)
      return refuseLine(index, { id: saleId }, `repeats lines.${first}; raise that line's quantity instead`);
  }
  return undefined;
}

/** Why these lines cannot share a cart. `sales` has the sale of each. */
export function refuseMixedLines(lines: readonly Line[], sales: readonly Sale[]): Refusal | undefined {
  const first = sales[0] as Sale;
  let total = 0;
  for (const [index, sale] of sales.entries()) {
    total += sale.price * (lines[index] as Line).quantity;
    const fault = faultBeside(first, sale) ?? (total > Number.MAX_SAFE_INTEGER && 'takes the total past 2^53 - 1');
    if (fault) return refuseLine(index, sale, fault);
  }
  return undefined;
}

function faultBeside(first: Sale, sale: Sale): string | undefined {
  if (sale.campaign === null) return 'is in no campaign, so it must be ordered by itself';
  if (sale.campaign !== first.campaign) return 'is in another campaign than lines.0';
  if (sale.currency !== first.currency) return `is sold in ${sale.currency}, and lines.0 in ${first.currency}`;
  return sale.rehearsal === first.rehearsal
    ? undefined
    : 'cannot share a cart with lines.0, as only one is a rehearsal';
}

/** Whether a request with the cart's key is a retry. The order of the lines does not matter. */
export function hasLines({ orders }: Cart, lines: readonly Units[]): boolean {
  const isOrdered = (line: Units): boolean =>
    orders.some(({ saleId, quantity }) => saleId === line.saleId && quantity === line.quantity);
  return orders.length === lines.length && lines.every(isOrdered);
}
