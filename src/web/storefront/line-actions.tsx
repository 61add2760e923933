import type { VNode } from 'preact';
import type { PublicSale, Terms } from '../../client/index.ts';
import { formatMoney } from '../shared/money.ts';
import { changeTerms, leave } from './purchases.ts';
import { useSteady } from './steady.ts';

/** What the buyer agreed to and what is asked now: for one unit, or for a whole cart. `accepted` has today's prices. */
function comparePrices(
  sales: PublicSale[],
  terms: Terms = {},
): { agreed: number; asked: number; hasRisen: boolean; accepted: Terms } {
  const first = sales[0] as PublicSale;
  const lines = (terms.lines ?? [{ saleId: first.id, expectedPrice: terms.expectedPrice }]).map(
    ({ saleId, quantity = 1, expectedPrice }) => {
      const price = sales.find(({ id }) => id === saleId)?.price ?? Number(expectedPrice);
      return { saleId, quantity, price, agreed: expectedPrice ?? price };
    },
  );
  const sum = (field: 'price' | 'agreed'): number =>
    lines.reduce((total, line) => total + line.quantity * line[field], 0);
  const prices = terms.lines
    ? { lines: lines.map(({ saleId, quantity, price }) => ({ saleId, quantity, expectedPrice: price })) }
    : { expectedPrice: first.price };
  const hasRisen = lines.some(({ price, agreed }) => price > agreed);
  return { agreed: sum('agreed'), asked: sum('price'), hasRisen, accepted: { ...terms, ...prices } };
}

/** What a buyer can do while in line. Each button is disabled for its first second, in case it appears under a finger. */
export function LineActions({
  subject,
  sales,
  terms,
}: {
  subject: string;
  sales: PublicSale[];
  terms: Terms | undefined;
}): VNode {
  const { currency } = sales[0] as PublicSale;
  const { agreed, asked, hasRisen, accepted } = comparePrices(sales, terms);
  const price = formatMoney(asked, currency);
  const isEnabled = useSteady(hasRisen ? price : '', 'not shown');
  return (
    <>
      {hasRisen && (
        <>
          <p class="notice warn" role="alert">
            The price has gone up from {formatMoney(agreed, currency)} to {price}. We order only if you accept it.
          </p>
          <button
            type="button"
            class="primary"
            aria-disabled={!isEnabled}
            onClick={() => isEnabled && void changeTerms(subject, accepted)}
          >
            Accept {price}, and stay in line
          </button>
        </>
      )}
      <button key="leave" type="button" aria-disabled={!isEnabled} onClick={() => isEnabled && void leave(subject)}>
        Leave the line
      </button>
    </>
  );
}
