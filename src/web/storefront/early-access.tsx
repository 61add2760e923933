import type { VNode } from 'preact';
import type { PublicSale } from '../../client/index.ts';
import { formatMoment } from '../shared/format.ts';
import { place } from '../shared/page.ts';
import { clockIsSet, now } from './clock.ts';
import { stateNow } from './sale-parts.tsx';

/** Whether the sale is open to some buyers ahead of its start. Only the service knows whether this buyer is one of them. */
export function isInEarlyAccess(sale: PublicSale): boolean {
  const hasBegun = ({ startsAt }: { startsAt: string }): boolean =>
    clockIsSet.value && now.value >= Date.parse(startsAt);
  return stateNow(sale) === 'upcoming' && sale.earlyAccess.some(hasBegun);
}

function audienceOf({ requiresClaims, requireCode }: PublicSale['earlyAccess'][number]): string {
  if (!requireCode) return 'members';
  return requiresClaims ? 'members with a code' : 'with a code';
}

/** As "Members from 9:00, everyone from 10:00". */
export function Starts({ sale }: { sale: PublicSale }): VNode | null {
  if (sale.earlyAccess.length === 0 || stateNow(sale) !== 'upcoming') return null;
  const starts = [
    ...sale.earlyAccess
      .toSorted((one, other) => one.startsAt.localeCompare(other.startsAt))
      .map((early) => ({ ...early, who: audienceOf(early) })),
    { startsAt: sale.startsAt, who: 'everyone' },
  ];
  const text = starts.map(({ who, startsAt }) => `${who} from ${formatMoment(startsAt, now.value)}`).join(', ');
  return <p class="notice cool">{text.charAt(0).toUpperCase() + text.slice(1)}</p>;
}

/** A link from the shop may bring the code, as `?code=…`. */
export function CodeField({
  sales,
  initial,
  readOnly,
}: {
  sales: PublicSale[];
  initial: string | undefined;
  readOnly: boolean;
}): VNode | null {
  const opensEarly = (sale: PublicSale): boolean =>
    stateNow(sale) === 'upcoming' && sale.earlyAccess.some((early) => early.requireCode);
  if (!sales.some((sale) => sale.requireCode || opensEarly(sale))) return null;
  const isRequired = sales.every(({ requireCode }) => requireCode);
  return (
    <label class="stack code">
      {isRequired ? 'Access code' : 'Access code, if you have one'}
      <input
        name="code"
        defaultValue={initial ?? place.value.query.get('code') ?? ''}
        required={isRequired}
        readOnly={readOnly}
        maxLength={128}
        autocomplete="off"
        autocapitalize="characters"
        spellcheck={false}
      />
    </label>
  );
}

export function codeIn(form: FormData): string | undefined {
  return (form.get('code') as string | null)?.trim() || undefined;
}
