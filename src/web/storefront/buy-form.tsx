import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { PublicSale } from '../../client/index.ts';
import { plural } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import { actionFor, busyLabel } from './buy-button.ts';
import { CodeField, codeIn } from './early-access.tsx';
import { buy, type Stage } from './purchases.ts';
import { useSteady } from './steady.ts';

/** Stays in its place through a purchase, so that a second tap meets this button, disabled, and no other. */
export function BuyForm({
  sale,
  allowed,
  stage,
}: {
  sale: PublicSale;
  allowed: number;
  stage: Stage | undefined;
}): VNode {
  const { label: action, mayBuy } = actionFor(sale);
  const busy = busyLabel(stage);
  const terms = stage && 'terms' in stage ? stage.terms : undefined;

  const firstPrice = useRef(sale.price).current;
  const oldPrice = terms?.expectedPrice ?? firstPrice;
  const hasRisen = mayBuy && !busy && sale.price > oldPrice;
  const price = formatMoney(sale.price, sale.currency);
  // A tap that was on its way when the price changed was meant for the old one.
  const isPriceSteady = useSteady(price);
  const isBuyMoreOver = useSteady(stage?.step === 'won');
  const isEnabled = mayBuy && !busy && allowed > 0 && isPriceSteady && isBuyMoreOver;

  // The field stays once it has been shown, or the button would move.
  const hasQuantity = useRef(false);
  hasQuantity.current ||= allowed > 1;
  return (
    <>
      <form
        class="row buy"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          const quantity = Number(form.get('quantity') ?? 1);
          if (isEnabled) buy(sale.id, { quantity, expectedPrice: sale.price, code: codeIn(form) });
        }}
      >
        <CodeField sales={[sale]} initial={terms?.code} readOnly={Boolean(busy)} />
        {hasQuantity.current && (
          <label class="row">
            Quantity
            <input
              name="quantity"
              type="number"
              min={1}
              max={busy ? undefined : Math.max(allowed, 1)}
              defaultValue={String(terms?.quantity ?? 1)}
              readOnly={Boolean(busy)}
              required
            />
          </label>
        )}
        <button type="submit" class="primary" aria-disabled={!isEnabled}>
          {busy ?? (hasRisen ? `${action} at ${price}` : action)}
        </button>
        <p class="small soft">Limit: {plural(sale.limitPerBuyer, 'unit')} for each buyer.</p>
      </form>
      {hasRisen && (
        <p class="notice warn" role="alert">
          The price has gone up from {formatMoney(oldPrice, sale.currency)} to {price}. Do you want it at the new price?
        </p>
      )}
    </>
  );
}
