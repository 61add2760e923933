import type { VNode } from 'preact';
import type { Entry, Order } from '../../client/index.ts';
import { formatCount, formatMoment, formatTime, plural } from '../shared/format.ts';
import { ActionButton, Badge } from '../shared/parts.tsx';
import { now } from './clock.ts';
import { SaleName } from './sale-name.tsx';
import { asBuyer, shop } from './session.ts';
import { useSteady } from './steady.ts';

const REJECTED: Record<NonNullable<Entry['reason']>, string> = {
  operator: 'The shop has rejected this entry.',
  limit_reached: 'This entry was dropped, as it would have taken you past the limit for each buyer.',
  too_many_abandoned: 'This entry was dropped, as you left too many orders of this sale unpaid.',
};

/** The text, and the class of its notice. */
function newsOf({ status, position, reason }: Entry, order: Order | undefined): [string, string] {
  if (status === 'won' && order?.status === 'unpaid')
    return [`You won: pay by ${formatMoment(order.payBy, now.value)}.`, 'good'];
  if (status === 'won') {
    const hasEnded = order?.status === 'expired' || order?.status === 'cancelled';
    return hasEnded
      ? [
          `This entry won, and its order has since been ${order.status === 'expired' ? 'left unpaid' : 'cancelled'}.`,
          'cool',
        ]
      : ['You won.', 'good'];
  }
  if (status === 'lost') return ['The sale ended before it was your turn. You have not been charged.', 'cool'];
  if (status === 'withdrawn') return ['You withdrew this entry.', 'cool'];
  if (reason) return [REJECTED[reason], 'warn'];
  return position === null
    ? ['You are in the draw. You can close this page, and come back for the result.', 'cool']
    : [`You are number ${formatCount(position)} in line. Your place is kept if you close this page.`, 'cool'];
}

/** `order` is the one that it won, once that has been read. */
export function EntryCard({
  entry,
  order,
  onChange,
}: {
  entry: Entry;
  order: Order | undefined;
  onChange(this: void): void;
}): VNode {
  const { id, status, quantity, drawPosition } = entry;
  const [news, tone] = newsOf(entry, order);
  // The button must not appear under the finger that has just entered.
  const isSettled = useSteady(status, 'lost');
  return (
    <div class="card stack order">
      <div class="row">
        <h2 class="push">
          <SaleName of={entry} />
        </h2>
        <Badge code={status} />
      </div>
      <p class={`notice ${tone}`} role="status">
        {news}
      </p>
      <p class="small soft">
        {plural(quantity, 'unit')} · {drawPosition !== null && `Drawn as number ${formatCount(drawPosition)} · `}
        {formatTime(entry.createdAt)} · Entry {id}
      </p>
      {status === 'waiting' && isSettled && (
        <div class="row">
          <ActionButton
            ask="Withdraw this entry? You lose your place."
            act={() => asBuyer(() => shop.withdraw(id)).finally(onChange)}
          >
            Withdraw
          </ActionButton>
        </div>
      )}
    </div>
  );
}
