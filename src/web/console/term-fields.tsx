// The fields for a sale's terms, which one sale's form and the form for all of a campaign's sales have in common.
import type { VNode } from 'preact';
import { Problem } from '../../client/index.ts';
import { LIMITS } from '../../domain/limits.ts';
import { toTypedPrice } from '../shared/money.ts';
import type { Terms } from './campaign-terms.ts';
import { Check, Field } from './form.tsx';
import { type FormValues, toLocalTime } from './form-values.ts';

const ZONE = `In ${Intl.DateTimeFormat().resolvedOptions().timeZone} time.`;

const GATES: [string, string][] = [
  ['none', 'None'],
  ['room', 'Waiting room'],
  ['captcha', 'Waiting room and captcha'],
];

type EarlyStart = Terms['earlyAccess'][number];

/** Those that the sale has, and room for one more. */
function earlyStarts(sale: Partial<Terms> | undefined): (EarlyStart | undefined)[] {
  return [...(sale?.earlyAccess ?? []), undefined].slice(0, LIMITS.earlyAccessWindows);
}

/** One whose fields are all empty is left out. */
function readEarlyAccess(values: FormValues, sale: Partial<Terms> | undefined): object[] {
  return earlyStarts(sale)
    .map((early, index) => ({
      startsAt: values.time(`earlyAccess.${index}.startsAt`, early?.startsAt),
      requireCode: values.flag(`earlyAccess.${index}.requireCode`),
      requireClaims: values.json(`earlyAccess.${index}.requireClaims`),
    }))
    .filter((early) => Object.values(early).some(Boolean));
}

/** `sale` has the values that the form began with. */
export function readTerms(values: FormValues, sale: Partial<Terms> | undefined): object {
  const currency = String(values.text('currency')).toUpperCase();
  if (!Intl.supportedValuesOf('currency').includes(currency) && currency !== sale?.currency) {
    const errors = [{ field: 'currency', message: 'Write a code such as USD, EUR or JPY.' }];
    throw new Problem({ code: 'invalid_request', errors });
  }
  const gate = values.text('gate');
  const closesAt = values.time('draw.closesAt', sale?.draw?.closesAt);
  return {
    currency,
    price: values.money('price', currency),
    listPrice: values.money('listPrice', currency),
    shippingRate: values.money('shippingRate', currency) ?? 0,
    shippingCountries:
      values
        .text('shippingCountries')
        ?.toUpperCase()
        .split(/[\s,;，、]+/)
        .filter(Boolean) ?? null,
    startsAt: values.time('startsAt', sale?.startsAt) ?? undefined,
    endsAt: values.time('endsAt', sale?.endsAt),
    limitPerBuyer: values.count('limitPerBuyer'),
    payWithinSeconds: values.count('payWithinSeconds'),
    maxAbandonedOrders: values.count('maxAbandonedOrders'),
    requireClaims: values.json('requireClaims'),
    requireCode: values.flag('requireCode'),
    earlyAccess: readEarlyAccess(values, sale),
    listed: values.flag('listed'),
    draw: closesAt && { closesAt, payWithinSeconds: values.count('draw.payWithinSeconds') },
    waitlist: values.flag('waitlist') ? { payWithinSeconds: values.count('waitlist.payWithinSeconds') } : null,
    gate:
      gate === 'none'
        ? null
        : {
            captcha: gate === 'captcha',
            passesPerUnit: values.count('gate.passesPerUnit'),
            passSeconds: values.count('gate.passSeconds'),
          },
  };
}

function EarlyStartFields({ index, early }: { index: number; early: EarlyStart | undefined }): VNode {
  const [name, which] = [`earlyAccess.${index}`, index === 0 ? 'Early start' : `Early start ${index + 1}`];
  return (
    <>
      <Field
        name={`${name}.startsAt`}
        label={which}
        type="time"
        initial={toLocalTime(early?.startsAt)}
        hint="Optional. Before the start for everyone."
      />
      <Field
        name={`${name}.requireClaims`}
        label={`${which}: required claims`}
        initial={early?.requireClaims && JSON.stringify(early.requireClaims)}
        hint='For members: {"tier": "gold"}.'
      />
      <Check
        name={`${name}.requireCode`}
        label={`${which} needs an access code`}
        initial={early?.requireCode ?? false}
      />
    </>
  );
}

export function TermFields({ sale, needsStart }: { sale: Partial<Terms> | undefined; needsStart: boolean }): VNode {
  const price = (amount: number | null | undefined): string =>
    sale?.currency && typeof amount === 'number' ? toTypedPrice(amount, sale.currency) : '';
  const gate = sale?.gate;
  return (
    <>
      <h2 class="wide">Price</h2>
      <Field name="currency" label="Currency" required initial={sale?.currency ?? 'USD'} />
      <Field name="price" label="Sale price" type="price" required initial={price(sale?.price)} hint="Such as 19.99." />
      <Field
        name="listPrice"
        label="List price"
        type="price"
        initial={price(sale?.listPrice)}
        hint="Optional. The usual price, in this sale's currency."
      />
      <Field
        name="shippingRate"
        label="Shipping rate"
        type="price"
        initial={price(sale?.shippingRate || null)}
        hint="Optional. Stripe's page adds it once for each order or cart."
      />
      <Field
        name="shippingCountries"
        label="Ships to"
        initial={sale?.shippingCountries?.join(', ')}
        hint="Such as US, CA. Stripe's page then asks for an address."
      />
      <h2 class="wide">Time</h2>
      <Field
        name="startsAt"
        label="Starts"
        type="time"
        required={needsStart}
        initial={toLocalTime(sale?.startsAt)}
        hint={needsStart ? ZONE : `${ZONE} Empty means now.`}
      />
      <Field name="endsAt" label="Ends" type="time" initial={toLocalTime(sale?.endsAt)} hint="Empty means never." />
      <Field
        name="payWithinSeconds"
        label="Seconds to pay"
        type="count"
        required
        initial={sale?.payWithinSeconds ?? 900}
        hint="An unpaid order then expires."
      />
      <h2 class="wide">Buyers</h2>
      <Field
        name="limitPerBuyer"
        label="Units for each buyer"
        type="count"
        required
        initial={sale?.limitPerBuyer ?? 1}
      />
      <Field
        name="maxAbandonedOrders"
        label="Unpaid orders a buyer may abandon"
        type="count"
        initial={sale ? sale.maxAbandonedOrders : 3}
        hint="In 24 hours. Empty means no limit."
      />
      <Field
        name="requireClaims"
        label="Required claims"
        initial={sale?.requireClaims && JSON.stringify(sale.requireClaims)}
        hint='Optional, for a presale: {"tier": "gold"} or {"tier": {"anyOf": ["gold", "vip"]}}.'
      />
      <Field name="gate" label="Gate" choices={GATES} initial={gate ? (gate.captcha ? 'captcha' : 'room') : 'none'} />
      <Field
        name="gate.passesPerUnit"
        label="Passes for each unit"
        type="count"
        required
        initial={gate?.passesPerUnit ?? 10}
        hint="With a gate only."
      />
      <Field
        name="gate.passSeconds"
        label="Seconds that a pass lasts"
        type="count"
        required
        initial={gate?.passSeconds ?? 600}
        hint="With a gate only."
      />
      <Check
        name="requireCode"
        label="Every order needs one of the campaign's access codes"
        initial={sale?.requireCode ?? false}
      />
      <h2 class="wide">Draw and waiting list</h2>
      <Field
        name="draw.closesAt"
        label="Draw closes"
        type="time"
        initial={toLocalTime(sale?.draw?.closesAt)}
        hint="Empty means no draw. Once it has entries, it can only move later."
      />
      <Field
        name="draw.payWithinSeconds"
        label="Time for a drawn winner to pay"
        type="count"
        required
        initial={sale?.draw?.payWithinSeconds ?? 86_400}
        hint="In seconds. With a draw only."
      />
      <Field
        name="waitlist.payWithinSeconds"
        label="Time for the next in line to pay"
        type="count"
        required
        initial={sale?.waitlist?.payWithinSeconds ?? 3600}
        hint="In seconds. With a waiting list only."
      />
      <Check name="waitlist" label="Keep a waiting list for units that come back" initial={Boolean(sale?.waitlist)} />
      <h2 class="wide">Early access</h2>
      {earlyStarts(sale).map((early, index) => (
        <EarlyStartFields key={index} index={index} early={early} />
      ))}
      <h2 class="wide">Listing</h2>
      <Check name="listed" label="Show it in the list of sales" initial={sale?.listed ?? true} />
    </>
  );
}
