import type { VNode } from 'preact';
import type { PublicSale } from '../../client/index.ts';
import { plural } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { Badge, Empty, Heading, Loaded } from '../shared/parts.tsx';
import { Picture, Price, splitNames, stateNow, UnitsLeft, Window } from './sale-parts.tsx';
import { shop } from './session.ts';

const BEST_FIRST = ['open', 'upcoming', 'paused', 'sold_out', 'ended'];

function byState(a: PublicSale, b: PublicSale): number {
  return BEST_FIRST.indexOf(stateNow(a)) - BEST_FIRST.indexOf(stateNow(b));
}

/** The sales of a campaign share a card. */
function cardsOf(sales: PublicSale[]): [PublicSale, ...PublicSale[]][] {
  const cards = new Map<string, [PublicSale, ...PublicSale[]]>();
  for (const sale of sales.toSorted(byState)) {
    const name = sale.campaign === null ? sale.id : `campaign ${sale.campaign}`;
    if (!cards.get(name)?.push(sale)) cards.set(name, [sale]);
  }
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
              {cardsOf(all).map((sizes) => (
                <Card key={sizes[0].id} sizes={sizes} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

function Card({ sizes }: { sizes: [PublicSale, ...PublicSale[]] }): VNode {
  const [sale] = sizes;
  return (
    <li class="card">
      <Picture item={sale.item} />
      <h2>
        <a href={`#/sales/${sale.id}`}>{(sizes.length > 1 && splitNames(sizes).shared) || sale.item.name}</a>
      </h2>
      <Price sale={sale} />
      <UnitsLeft sales={sizes} />
      <p class="row small">
        <Badge code={stateNow(sale)} />
        <Window sale={sale} />
        {sizes.length > 1 && <span class="soft">{plural(sizes.length, 'option')}</span>}
      </p>
    </li>
  );
}
