import type { VNode } from 'preact';
import type { PublicSale } from '../../client/index.ts';
import { formatOptions } from '../shared/format.ts';
import { place } from '../shared/page.ts';
import { isInEarlyAccess } from './early-access.tsx';
import { entryOfferOf } from './entry-offer.ts';
import { isDrawOpen, priceOf, stateNow } from './sale-parts.tsx';

const STATE_WORDS = { open: '', upcoming: 'not started', paused: 'paused', sold_out: 'sold out', ended: 'ended' };

export function OptionState({ sale }: { sale: PublicSale }): VNode | null {
  const early = sale.remaining > 0 ? 'early access' : STATE_WORDS.sold_out;
  const words = isInEarlyAccess(sale) ? early : STATE_WORDS[stateNow(sale)];
  if (entryOfferOf(sale)?.mayEnter) return <span> · {isDrawOpen(sale) ? 'draw' : 'waiting list'}</span>;
  return words ? <span> · {words}</span> : null;
}

/** Links to a campaign's sales, each with its price and state. A code in the address goes along. */
export function Options({
  sales,
  chosenId,
  isLocked = false,
}: {
  sales: PublicSale[];
  chosenId?: string;
  isLocked?: boolean;
}): VNode {
  const code = place.value.query.get('code');
  const query = code ? `?${new URLSearchParams({ code })}` : '';
  return (
    <ul class="options" aria-label="Options">
      {sales.map((sale) => (
        <li key={sale.id}>
          <a
            class="button"
            href={isLocked ? undefined : `#/sales/${sale.id}${query}`}
            aria-disabled={isLocked}
            aria-current={sale.id === chosenId}
          >
            {formatOptions(sale.options, sale.item.name)}{' '}
            <span class="soft small">
              {priceOf(sale)}
              <OptionState sale={sale} />
            </span>
          </a>
        </li>
      ))}
    </ul>
  );
}

export function campaignLink(name: string): string {
  return `#/campaigns/${encodeURIComponent(name)}`;
}

/** A campaign with no title goes by the name of its item, if it has only one. */
export function campaignTitleOf(sales: PublicSale[]): string {
  const { campaignTitle, campaign, item } = sales[0] as PublicSale;
  return campaignTitle ?? (sales.every((sale) => sale.item.name === item.name) ? item.name : String(campaign));
}
