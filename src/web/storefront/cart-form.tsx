import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PublicSale } from '../../client/index.ts';
import { LIMITS } from '../../domain/limits.ts';
import { shippingRateOf } from '../../domain/shipping.ts';
import { formatOptions, plural } from '../shared/format.ts';
import { formatMoney } from '../shared/money.ts';
import { actionFor, busyLabel } from './buy-button.ts';
import { CodeField, codeIn } from './early-access.tsx';
import { OptionState } from './options.tsx';
import { buy, type Stage } from './purchases.ts';
import { byState, priceOf } from './sale-parts.tsx';
import { useSteady } from './steady.ts';

interface Props {
  subject: string;
  sales: PublicSale[];
  /** The units that the buyer holds in the campaign already. */
  held: number;
  stage: Stage | undefined;
}

/** A quantity for each sale of a campaign, and one button that orders them all or none. */
export function CartForm({ subject, sales, held, stage }: Props): VNode {
  const busy = busyLabel(stage);
  const terms = stage && 'terms' in stage ? stage.terms : undefined;
  const [typed, setTyped] = useState<Record<string, string>>({});
  // After a reload the purchase that goes on supplies the quantities.
  const textOf = ({ id }: PublicSale): string =>
    typed[id] ?? String(terms?.lines?.find(({ saleId }) => saleId === id)?.quantity ?? 0);
  const chosen = sales.filter((sale) => Number(textOf(sale)) > 0 && (busy || actionFor(sale).mayBuy));
  const lines = chosen.map((sale) => ({ saleId: sale.id, quantity: Number(textOf(sale)), expectedPrice: sale.price }));
  const total = lines.reduce((sum, { quantity, expectedPrice }) => sum + quantity * expectedPrice, 0);
  const shipping = shippingRateOf(chosen);

  const best = (chosen.length > 0 ? chosen : sales).toSorted(byState)[0] as PublicSale;
  const { label, mayBuy } = actionFor(best);
  // A tap that was on its way when a price changed was meant for the old one.
  const arePricesSteady = useSteady(sales.map(({ price }) => price).join());
  const isBuyMoreOver = useSteady(stage?.step === 'won');
  const isEnabled =
    mayBuy && !busy && lines.length > 0 && lines.length <= LIMITS.cartLines && arePricesSteady && isBuyMoreOver;
  return (
    <form
      class="row buy"
      onSubmit={(event) => {
        event.preventDefault();
        if (isEnabled) buy(subject, { lines, code: codeIn(new FormData(event.currentTarget)) });
      }}
    >
      <ul class="tiers" aria-label="Options">
        {sales.map((sale) => (
          <li key={sale.id}>
            <label for={sale.id}>{formatOptions(sale.options, sale.item.name)}</label>
            <span class="small soft">
              {priceOf(sale)} <OptionState sale={sale} />
            </span>
            <input
              id={sale.id}
              type="number"
              min={0}
              max={busy ? undefined : Math.max(0, sale.limitPerBuyer - held)}
              value={textOf(sale)}
              readOnly={Boolean(busy)}
              disabled={!busy && !actionFor(sale).mayBuy}
              onInput={({ currentTarget: { value } }) => setTyped({ ...typed, [sale.id]: value })}
            />
          </li>
        ))}
      </ul>
      <CodeField sales={chosen.length > 0 ? chosen : sales} initial={terms?.code} readOnly={Boolean(busy)} />
      <p aria-live="polite">
        Total: <b>{formatMoney(Math.round(total), best.currency)}</b>
        {shipping > 0 && ` plus ${formatMoney(shipping, best.currency)} shipping`}
        {lines.length > LIMITS.cartLines && ` Choose at most ${LIMITS.cartLines} options at a time.`}
      </p>
      <button type="submit" class="primary" aria-disabled={!isEnabled}>
        {busy ?? (mayBuy && lines.length === 0 ? 'Choose a quantity' : label)}
      </button>
      <p class="small soft">
        Limit: {plural(Math.max(...sales.map(({ limitPerBuyer }) => limitPerBuyer)), 'unit')} for each buyer.
      </p>
    </form>
  );
}
