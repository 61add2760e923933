import type { VNode } from 'preact';
import type { PublicCampaign, PublicSale } from '../../client/index.ts';
import { useLoad } from '../shared/loading.ts';
import { Badge, Heading, Loaded } from '../shared/parts.tsx';
import { BuyPanel, useResume } from './buy-panel.tsx';
import { CartForm } from './cart-form.tsx';
import { Starts } from './early-access.tsx';
import { entryOfferOf } from './entry-offer.ts';
import { campaignTitleOf, Options } from './options.tsx';
import { byState, Picture, Price, stateNow, UnitsLeft, Window } from './sale-parts.tsx';
import { buyerId, shop, takesCarts } from './session.ts';
import { cartSubject } from './subjects.ts';

const REFRESH_MS = 2000;

/** Where each buyer gets one unit, there is nothing to combine. */
function offersCart(sales: PublicSale[]): boolean {
  const hasOneCurrency = new Set(sales.map(({ currency }) => currency)).size === 1;
  return (
    takesCarts &&
    hasOneCurrency &&
    sales.some(({ limitPerBuyer, isDrawPending }) => limitPerBuyer > 1 && !isDrawPending)
  );
}

export function CampaignPage({ name }: { name: string }): VNode {
  const loading = useLoad(() => shop.campaign(name), [name], REFRESH_MS);
  return (
    <Loaded from={loading}>{(campaign) => <Campaign campaign={campaign} onOutdated={() => loading.reload()} />}</Loaded>
  );
}

function Campaign({ campaign, onOutdated }: { campaign: PublicCampaign; onOutdated(this: void): void }): VNode {
  const { name, sales, description, imageUrl } = campaign;
  const best = sales.toSorted(byState)[0] as PublicSale;
  const title = campaignTitleOf(sales);
  const subject = cartSubject(name);
  const hasCart = offersCart(sales);
  // A cart cannot hold an entry, so such a sale is reached by its own page.
  const linked = hasCart && buyerId.value ? sales.filter(entryOfferOf) : sales;
  useResume(subject);
  return (
    <article class="sale">
      <Picture name={title} imageUrl={imageUrl ?? best.item.imageUrl} />
      <div class="stack">
        <Heading title={title} />
        <Price sales={sales} />
        <p class="row">
          <Badge code={stateNow(best)} />
          <Window sale={best} />
        </p>
        <Starts sale={best} />
        <UnitsLeft sales={sales} />
        {linked.length > 0 && <Options sales={linked} />}
        {hasCart && (
          <BuyPanel
            key={buyerId.value}
            subject={subject}
            sales={sales}
            ordersOf={{ campaign: name }}
            onOutdated={onOutdated}
          >
            {(held, stage) => <CartForm subject={subject} sales={sales} held={held} stage={stage} />}
          </BuyPanel>
        )}
        {description && <p class="description soft">{description}</p>}
      </div>
    </article>
  );
}
