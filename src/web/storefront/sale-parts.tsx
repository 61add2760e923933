import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PublicSale } from '../../client/index.ts';
import { formatCount, formatDuration } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import { clockIsSet, now } from './clock.ts';

const BEST_FIRST = ['open', 'upcoming', 'paused', 'sold_out', 'ended'];

/** A sale's reading may be seconds old, so its window is judged again by the clock. */
export function stateNow(sale: PublicSale): PublicSale['state'] {
  if (!clockIsSet.value) return sale.state;
  if (sale.endsAt && now.value >= Date.parse(sale.endsAt)) return 'ended';
  return sale.state === 'upcoming' && now.value >= Date.parse(sale.startsAt) ? 'open' : sale.state;
}

export function isDrawOpen({ draw, isDrawPending }: PublicSale): boolean {
  return draw !== null && isDrawPending && !(clockIsSet.value && now.value >= Date.parse(draw.closesAt));
}

/** Sorts the sales that are most open first. */
export function byState(one: PublicSale, other: PublicSale): number {
  return BEST_FIRST.indexOf(stateNow(one)) - BEST_FIRST.indexOf(stateNow(other));
}

export function Picture({ name, imageUrl }: { name: string; imageUrl: string | null }): VNode {
  const [broken, setBroken] = useState<string | null>(null);
  return imageUrl && imageUrl !== broken ? (
    <img class="picture" src={imageUrl} alt="" onError={() => setBroken(imageUrl)} />
  ) : (
    <div class="picture" aria-hidden="true" data-initial={Array.from(name)[0]} />
  );
}

export function priceOf({ price, currency }: PublicSale): string {
  return price === 0 ? 'Free' : formatMoney(price, currency);
}

/** Of several sales it shows the lowest price among those that can still be bought. */
export function Price({ sales }: { sales: PublicSale[] }): VNode {
  const buyable = sales.filter(({ remaining }) => remaining > 0);
  const shown = (buyable.length > 0 ? buyable : sales).toSorted((one, other) => one.price - other.price);
  const cheapest = shown[0] as PublicSale;
  const {
    price,
    currency,
    item: { listPrice },
  } = cheapest;
  const was = listPrice ?? 0;
  const percent = Math.floor((100 * (was - price)) / was);
  return (
    <p class="row price">
      {shown.some((sale) => sale.price !== price) && <span class="soft">from</span>}
      <strong>{priceOf(cheapest)}</strong>
      {was > price && (
        <s class="soft">
          <span class="unseen">was </span>
          {formatMoney(was, currency)}
        </s>
      )}
      {percent > 0 && <span class="badge good">{percent}% off</span>}
      {cheapest.shippingRate > 0 && (
        <span class="small soft">plus {formatMoney(cheapest.shippingRate, currency)} shipping</span>
      )}
    </p>
  );
}

export function Countdown({ to }: { to: string }): VNode {
  return <b role="timer">{clockIsSet.value ? formatDuration(Date.parse(to) - now.value) : '…'}</b>;
}

export function Window({ sale }: { sale: PublicSale }): VNode | null {
  const state = stateNow(sale);
  if (sale.draw && sale.isDrawPending && (state === 'open' || state === 'sold_out')) {
    const { closesAt } = sale.draw;
    return (
      <span>
        {isDrawOpen(sale) ? (
          <>
            Draw in <Countdown to={closesAt} />
          </>
        ) : (
          'Drawing now…'
        )}{' '}
        · {formatCount(sale.waitingEntries)} {sale.waitingEntries === 1 ? 'entry' : 'entries'}
      </span>
    );
  }
  const [words, to] = state === 'upcoming' ? ['Starts in', sale.startsAt] : ['Ends in', sale.endsAt];
  return to && (state === 'upcoming' || state === 'open') ? (
    <span>
      {words} <Countdown to={to} />
    </span>
  ) : null;
}

/** What an ended sale did not sell is not left to buy. Sales that share a capacity have no more than that between them. */
export function UnitsLeft({ sales }: { sales: PublicSale[] }): VNode | null {
  const running = sales.filter((sale) => stateNow(sale) !== 'ended');
  if (running.length === 0) return null;
  const capacity = running[0]?.capacity;
  const most = { remaining: capacity?.remaining ?? Infinity, quantity: capacity?.total ?? Infinity };
  const sum = (field: keyof typeof most): number =>
    Math.min(
      most[field],
      running.reduce((total, sale) => total + sale[field], 0),
    );
  return (
    <div class="units small soft">
      <progress aria-hidden="true" value={sum('remaining')} max={sum('quantity') || 1} />
      {formatCount(sum('remaining'))} of {formatCount(sum('quantity'))} left
    </div>
  );
}
