import {
  type Crowd,
  MANY_SALES,
  ORDERS,
  openCampaign,
  openTiers,
  openWithCodes,
  STOCK,
  TIERS,
  timeOrders,
} from '../campaign-crowds.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';
import { sharesOf } from '../shares.ts';

const MANY_CODES = 1_000_000;

type Opener = () => Promise<Crowd>;

function orderShares(bench: Bench, baseline: Opener, kinds: Record<string, Opener>): Promise<Figures> {
  const timed = (open: Opener) => async (): Promise<number> => timeOrders(bench, await open());
  return sharesOf(
    timed(baseline),
    Object.fromEntries(Object.entries(kinds).map(([name, open]) => [name, timed(open)])),
  );
}

export const campaigns: Scenario = {
  title: `Campaigns, ${ORDERS.toLocaleString('en')} orders of each kind, as a share of the plain rate`,
  targets: [
    { figure: 'three tiers with a capacity, %', atLeast: 85 },
    { figure: 'limitBy, %', atLeast: 75 },
    { figure: 'a code for each order, %', atLeast: 75 },
    { figure: 'carts of three lines, in lines, %', atLeast: 70 },
  ],
  round: (bench) =>
    orderShares(bench, async () => ({ saleIds: [await bench.operator.openSale(ORDERS)] }), {
      'three tiers with a capacity': () => openTiers(bench),
      limitBy: async () => ({ ...(await openCampaign(bench, 1, { limitBy: 'phone_number' })), hasPhones: true }),
      'a code for each order': () => openWithCodes(bench, ORDERS),
      'carts of three lines, in lines': async () => ({ ...(await openTiers(bench)), lines: TIERS }),
    }),
};

const largeCampaignsOf = new WeakMap<Bench, Promise<[Crowd, Crowd]>>();

export const largeCampaigns: Scenario = {
  title: 'Large campaigns, as a share of the rate of small ones',
  targets: [
    { figure: `${TIERS} of ${MANY_SALES} sales, %`, atLeast: 80 },
    { figure: `all of ${MANY_SALES} sales, %`, atLeast: 80 },
    { figure: '1,000,000 codes, %', atLeast: 80 },
  ],
  async round(bench) {
    const opening =
      largeCampaignsOf.get(bench) ??
      Promise.all([openCampaign(bench, MANY_SALES, { capacity: STOCK }), openWithCodes(bench, MANY_CODES)]);
    largeCampaignsOf.set(bench, opening);
    const [manySales, manyCodes] = await opening;
    return {
      ...(await orderShares(bench, () => openTiers(bench), {
        [`${TIERS} of ${MANY_SALES} sales`]: async () => ({ saleIds: manySales.saleIds.slice(0, TIERS) }),
        [`all of ${MANY_SALES} sales`]: async () => manySales,
      })),
      ...(await orderShares(bench, () => openWithCodes(bench, ORDERS), { '1,000,000 codes': async () => manyCodes })),
    };
  },
};
