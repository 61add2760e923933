import { randomUUID } from 'node:crypto';
import { Doorbuster } from '../../src/client/index.ts';
import { LIMITS } from '../../src/domain/limits.ts';
import { tokenSigner } from '../../src/tools/load-test/crowd.ts';
import { MANY_SALES, ORDERS, openCampaign, STOCK, TIERS, timeOrders } from '../campaign-crowds.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';
import { medianTimes } from '../time-routes.ts';

async function timeCampaignOf(bench: Bench, sales: number): Promise<Figures> {
  const { operator, service } = bench;
  const crowd = await openCampaign(bench, sales, { capacity: STOCK });
  await timeOrders(bench, crowd);
  const path = `/campaigns/${crowd.campaign}`;
  const sign = tokenSigner(bench);
  const newBuyer = (): Doorbuster => new Doorbuster({ url: service.url, token: sign(randomUUID()) });
  const lines = crowd.saleIds.slice(0, TIERS).map((saleId) => ({ saleId }));
  const carts: { id: string; total: number }[] = [];

  const figures = await medianTimes({
    'read it through the client': () => newBuyer().campaign(crowd.campaign),
    'buy a cart through the client': async () => carts.push(await newBuyer().buyCart(crowd.campaign, { lines })),
    'pay a cart': (index) => {
      const { id, total } = carts[index] as (typeof carts)[number];
      return operator.call('POST', `/carts/${id}/pay`, { paymentId: id, amount: total });
    },
    'read its figures': () => operator.call('GET', path),
    'list its orders': () => operator.call('GET', `/orders?campaign=${crowd.campaign}`),
    report: () => operator.call('GET', `${path}/report`),
    'change its capacity': (index) => operator.call('PATCH', path, { capacity: STOCK + (index % 2) }),
    'pause or resume all': (index) => operator.call('PATCH', `${path}/sales`, { paused: index % 2 === 0 }),
    [`generate ${LIMITS.codesAtOnce.toLocaleString('en')} codes`]: () =>
      operator.call('POST', `${path}/codes`, { count: LIMITS.codesAtOnce }),
    'list codes': () => operator.call('GET', `${path}/codes`),
  });
  return Object.fromEntries(Object.entries(figures).map(([name, ms]) => [`${sales} sales: ${name}`, ms]));
}

export const campaignRoutes: Scenario = {
  title: `The routes of a campaign that has ${ORDERS.toLocaleString('en')} orders`,
  once: true,
  round: async (bench) => ({ ...(await timeCampaignOf(bench, TIERS)), ...(await timeCampaignOf(bench, MANY_SALES)) }),
};
