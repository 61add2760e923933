import type { VNode } from 'preact';
import type { PublicSale, Terms } from '../../client/index.ts';
import { formatMoney } from '../shared/money.ts';
import { changeTerms, leave } from './purchases.ts';
import { useSteady } from './steady.ts';

/** What a buyer can do while in line. Each button is disabled for its first second, in case it appears under a finger. */
export function LineActions({ sale, terms }: { sale: PublicSale; terms: Terms | undefined }): VNode {
  const price = formatMoney(sale.price, sale.currency);
  const agreed = terms?.expectedPrice ?? sale.price;
  const hasRisen = sale.price > agreed;
  const isEnabled = useSteady(hasRisen ? price : '', 'not shown');
  return (
    <>
      {hasRisen && (
        <>
          <p class="notice warn" role="alert">
            The price has gone up from {formatMoney(agreed, sale.currency)} to {price}. We order only if you accept it.
          </p>
          <button
            type="button"
            class="primary"
            aria-disabled={!isEnabled}
            onClick={() => isEnabled && void changeTerms(sale.id, { ...terms, expectedPrice: sale.price })}
          >
            Accept {price}, and stay in line
          </button>
        </>
      )}
      <button key="leave" type="button" aria-disabled={!isEnabled} onClick={() => isEnabled && void leave(sale.id)}>
        Leave the line
      </button>
    </>
  );
}
