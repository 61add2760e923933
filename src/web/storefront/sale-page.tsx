import type { VNode } from 'preact';
import type { Order, PublicSale } from '../../client/index.ts';
import { useLoad } from '../shared/loading.ts';
import { Badge, Heading, Loaded } from '../shared/parts.tsx';
import { BuyForm } from './buy-form.tsx';
import { BuyPanel, useResume } from './buy-panel.tsx';
import { DrawProof } from './draw-proof.tsx';
import { Starts } from './early-access.tsx';
import { EntryForm } from './entry-form.tsx';
import { entryOfferOf } from './entry-offer.ts';
import { campaignLink, campaignTitleOf, Options } from './options.tsx';
import { useOwnEntry } from './own-entry.ts';
import { dismiss, isUnderWay, type Stage, stageOf } from './purchases.ts';
import { Picture, Price, stateNow, UnitsLeft, Window } from './sale-parts.tsx';
import { buyerId, shop } from './session.ts';

const REFRESH_MS = 2000;

export function SalePage({ id }: { id: string }): VNode {
  const sale = useLoad(() => shop.sale(id), [id], REFRESH_MS);
  useResume(id);
  return (
    <Loaded from={sale}>
      {(shown) => (
        <article class="sale">
          <Picture name={shown.item.name} imageUrl={shown.item.imageUrl ?? shown.campaignImageUrl} />
          <div class="stack">
            <Heading title={shown.item.name} />
            {Object.keys(shown.options).length > 0 && (
              <p>
                {Object.entries(shown.options)
                  .map((option) => option.join(': '))
                  .join(' · ')}
              </p>
            )}
            <Price sales={[shown]} />
            <p class="row">
              <Badge code={stateNow(shown)} />
              <Window sale={shown} />
            </p>
            <Starts sale={shown} />
            <UnitsLeft sales={[shown]} />
            {shown.campaign !== null && <OtherOptions chosen={shown} campaign={shown.campaign} />}
            <Buying key={buyerId.value} sale={shown} onOutdated={() => sale.reload()} />
            {shown.item.description && <p class="description soft">{shown.item.description}</p>}
          </div>
        </article>
      )}
    </Loaded>
  );
}

function Buying({ sale, onOutdated }: { sale: PublicSale; onOutdated(this: void): void }): VNode {
  const { entry, isLoaded, reload } = useOwnEntry(sale);
  const offer = entryOfferOf(sale);
  function formFor(held: number, stage: Stage | undefined, live: Order[]): VNode | null {
    const allowed = sale.limitPerBuyer - held;
    if (!offer || isUnderWay(stage) || stage?.step === 'won')
      return <BuyForm sale={sale} allowed={allowed} stage={stage} />;
    const isEntered =
      entry?.status === 'waiting' || live.some(({ id, status }) => id === entry?.orderId && status === 'unpaid');
    if (isEntered || !isLoaded) return null;
    function onSent(): void {
      dismiss(sale.id);
      reload();
      onOutdated();
    }
    return <EntryForm key={entry?.id} sale={sale} offer={offer} allowed={allowed} onSent={onSent} />;
  }
  return (
    <>
      <BuyPanel
        subject={sale.id}
        sales={[sale]}
        ordersOf={{ saleId: sale.id }}
        onOutdated={onOutdated}
        entry={entry}
        onEntryChange={reload}
      >
        {formFor}
      </BuyPanel>
      {sale.draw && <DrawProof sale={sale} entry={entry} />}
    </>
  );
}

function OtherOptions({ chosen, campaign }: { chosen: PublicSale; campaign: string }): VNode | null {
  const { value: listed = [] } = useLoad(
    async () => (await shop.sales({ campaign, limit: 1000 })).data,
    [campaign],
    REFRESH_MS,
  );
  const sales = listed.some(({ id }) => id === chosen.id) ? listed : [chosen, ...listed];
  if (sales.length < 2) return null;
  // Two purchases in one campaign would share a place in line, and race for one limit. The options stay on the page,
  // so that no other button moves to where the buyer has just tapped.
  return (
    <>
      <p>
        Part of <a href={campaignLink(campaign)}>{campaignTitleOf(sales)}</a>
      </p>
      <Options sales={sales} chosenId={chosen.id} isLocked={isUnderWay(stageOf(chosen.id))} />
    </>
  );
}
