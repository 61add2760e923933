import type { VNode } from 'preact';
import type { PublicSale } from '../../client/index.ts';
import { groupBy } from '../../domain/maps.ts';
import { plural } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { Badge, Empty, Heading, Loaded } from '../shared/parts.tsx';
import { campaignLink, campaignTitleOf } from './options.tsx';
import { byState, Picture, Price, stateNow, UnitsLeft, Window } from './sale-parts.tsx';
import { shop } from './session.ts';

/** The sales of a campaign share a card. */
function cardsOf(sales: PublicSale[]): [PublicSale, ...PublicSale[]][] {
  const cards = groupBy(sales.toSorted(byState), ({ id, campaign }) =>
    campaign === null ? id : `campaign ${campaign}`,
  );
  return [...cards.values()];
}

export function SalesPage(): VNode {
  const sales = useLoad(async () => (await shop.sales({ limit: 1000, sort: 'newest' })).data, [], 5000);
  return (
    <>
      <Heading title="Sales" />
      <Loaded from={sales}>
        {(all) =>
          all.length === 0 ? (
            <Empty>Nothing is on sale just now.</Empty>
          ) : (
            <ul class="cards">
              {cardsOf(all).map((options) => (
                <Card key={options[0].id} options={options} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

function Card({ options }: { options: [PublicSale, ...PublicSale[]] }): VNode {
  const [sale] = options;
  const campaign = options.length > 1 ? sale.campaign : null;
  const name = campaign === null ? sale.item.name : campaignTitleOf(options);
  return (
    <li class="card">
      <Picture name={name} imageUrl={sale.campaignImageUrl ?? sale.item.imageUrl} />
      <h2>
        <a href={campaign === null ? `#/sales/${sale.id}` : campaignLink(campaign)}>{name}</a>
      </h2>
      <Price sales={options} />
      <UnitsLeft sales={options} />
      <p class="row small">
        <Badge code={stateNow(sale)} />
        <Window sale={sale} />
        {options.length > 1 && <span class="soft">{plural(options.length, 'option')}</span>}
      </p>
    </li>
  );
}
