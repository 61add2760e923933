import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Problem, ProblemCode, PublicSale } from '../../client/index.ts';
import { plural } from '../shared/format.ts';
import { useAction } from '../shared/loading.ts';
import { Captcha, type Challenge } from './captcha.tsx';
import { CodeField, codeIn } from './early-access.tsx';
import { refusalText } from './purchase-messages.ts';
import { isDrawOpen, priceOf } from './sale-parts.tsx';
import { asBuyer, shop } from './session.ts';
import { useSteady } from './steady.ts';

const REFUSALS: Partial<Record<ProblemCode, string>> = {
  limit_reached:
    'You have an entry already, perhaps for another option, or this would take you past the limit for each buyer.',
  price_changed: 'The price went up, so you were not entered. Check it, and try again.',
  pass_required: 'Units are free again, so you can buy without the waiting list.',
};

const NO_ANSWER = 'We cannot reach the shop, so we do not know whether you are entered. Trying again is safe.';

interface Props {
  sale: PublicSale;
  offer: { label: string; mayEnter: boolean };
  allowed: number;
  /** Called after any answer, and after none: the entry may have been made all the same. */
  onSent(this: void): void;
}

export function EntryForm({ sale, offer, allowed, onSent }: Props): VNode {
  const { busy, problem, ...action } = useAction();
  const [challenge, setChallenge] = useState<Challenge & { lastWasWrong: boolean }>();
  const leaving = useRef(new AbortController()).current;
  useEffect(() => () => leaving.abort(), []);
  // This form may have taken the place of "Buy now", or its price may have changed, under a finger.
  const isEnabled = useSteady(offer.label + sale.price, 'not shown') && offer.mayEnter && allowed > 0 && !busy;

  function enter(form: FormData): Promise<unknown> {
    const terms = { quantity: Number(form.get('quantity') ?? 1), code: codeIn(form), expectedPrice: sale.price };
    const solveCaptcha = (shown: { image: string; lastWasWrong: boolean }): Promise<string> =>
      new Promise<string>((answer) => setChallenge({ ...shown, answer })).finally(() => setChallenge(undefined));
    return asBuyer(() => shop.enter(sale.id, { ...terms, solveCaptcha, signal: leaving.signal })).finally(onSent);
  }

  const explain = (refusal: Problem): string =>
    refusal.passing ? NO_ANSWER : (REFUSALS[refusal.code] ?? refusalText(refusal, sale, []));
  return (
    <>
      <form
        class="row buy"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          if (isEnabled) action.run(() => enter(form));
        }}
      >
        <CodeField sales={[sale]} initial={undefined} readOnly={busy} />
        {allowed > 1 && (
          <label class="row">
            Quantity
            <input name="quantity" type="number" min={1} max={allowed} defaultValue="1" readOnly={busy} required />
          </label>
        )}
        <button type="submit" class="primary" aria-disabled={!isEnabled}>
          {busy ? 'Entering…' : offer.label}
        </button>
        <p class="small soft">
          {isDrawOpen(sale)
            ? 'When you enter makes no difference to your chance.'
            : 'Units that come back go to the first in line.'}{' '}
          {sale.price > 0 &&
            `You pay only if you win: ${priceOf(sale)} each, at most${sale.shippingRate > 0 ? ', plus shipping' : ''}. `}
          Limit: {plural(sale.limitPerBuyer, 'unit')} for each buyer.
        </p>
      </form>
      {challenge?.lastWasWrong && (
        <p class="notice cool" role="status">
          That was wrong, or took over a minute. Try this one.
        </p>
      )}
      {challenge && <Captcha key={challenge.image} challenge={challenge} />}
      {problem && (
        <p class="notice bad" role="alert">
          {explain(problem)} {problem.code === 'limit_reached' && <a href="#/entries">See my entries</a>}
        </p>
      )}
    </>
  );
}
