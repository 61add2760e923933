import { randomInt, randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { LIMITS } from '../../src/domain/limits.ts';
import { encodeRequest, tokenSigner } from '../../src/tools/load-test/crowd.ts';
import { rush } from '../../src/tools/load-test/rush.ts';
import { countStoredOrders, UNTIMED_SECONDS } from '../measure.ts';
import { checkStored, outcomesOf } from '../outcomes.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';

const ORDERS = 20_000;
const TIERS = 3;
const MANY_SALES = 500;
const MANY_CODES = 1_000_000;
/** The large campaigns are made once, and serve every round. */
const STOCK = 100_000_000;

interface Crowd {
  saleIds: string[];
  campaign?: string;
  /** More than one make a cart. */
  lines?: number;
  codes?: string[];
  hasPhones?: boolean;
}

async function openCampaign(
  { operator }: Bench,
  sales: number,
  details: object = {},
  terms: object = {},
): Promise<Crowd & { campaign: string }> {
  const campaign = randomUUID();
  await operator.call('POST', '/campaigns', { name: campaign, ...details });
  const saleIds = await pLimit(4).map(Array.from({ length: sales }), () =>
    operator.openSale(STOCK, { campaign, limitPerBuyer: TIERS, ...terms }),
  );
  return { campaign, saleIds };
}

function openTiers(bench: Bench): Promise<Crowd> {
  return openCampaign(bench, TIERS, { capacity: STOCK });
}

/** The codes are in no order, as those of buyers are. */
async function openWithCodes(bench: Bench, count: number): Promise<Crowd> {
  const crowd = await openCampaign(bench, 1, {}, { requireCode: true });
  const codes: string[] = [];
  while (codes.length < count) {
    const json = { count: Math.min(LIMITS.codesAtOnce, count - codes.length) };
    const { data } = await bench.operator.call<{ data: { code: string }[] }>(
      'POST',
      `/campaigns/${crowd.campaign}/codes`,
      json,
    );
    for (const { code } of data) codes.push(code);
  }
  return { ...crowd, codes };
}

function requestsOf(bench: Bench, { saleIds, lines = 1, codes, hasPhones }: Crowd): Buffer[] {
  const sign = tokenSigner(bench);
  return Array.from({ length: Math.ceil(ORDERS / lines) }, () => {
    const first = randomInt(saleIds.length);
    const cart = Array.from({ length: lines }, (_, line) => ({
      saleId: saleIds[(first + line) % saleIds.length],
      quantity: 1,
    }));
    const token = sign(randomUUID(), hasPhones ? { phone_number: `+49${randomInt(2 ** 47)}` } : {});
    return encodeRequest({
      method: 'POST',
      url: new URL(lines > 1 ? '/v1/carts' : `/v1/sales/${saleIds[first]}/orders`, bench.service.url),
      headers: { Authorization: `Bearer ${token}`, 'Idempotency-Key': randomUUID() },
      json: lines > 1 ? { lines: cart } : { quantity: 1, code: codes?.pop() },
    });
  });
}

/** Committed orders a second. A cart counts once for each line. */
async function time(bench: Bench, crowd: Crowd): Promise<number> {
  const { saleIds, lines = 1 } = crowd;
  const [requests, earlier] = [requestsOf(bench, crowd), await countStoredOrders(bench, saleIds)];
  const result = await rush({
    url: bench.service.url,
    requests,
    connections: bench.connections,
    seconds: UNTIMED_SECONDS,
  });
  const outcomes = outcomesOf(result);
  if (outcomes.refused + outcomes.other > 0)
    throw new Error(`Unexpected answers: ${JSON.stringify([...result.statuses])}`);
  await bench.operator.audit(String(saleIds[0]));
  const stored = (await countStoredOrders(bench, saleIds)) - earlier;
  checkStored(stored / lines, outcomes);
  return stored / result.seconds;
}

type Opener = () => Promise<Crowd>;

/** Each kind is timed between two rushes of the baseline, since the machine's speed drifts. */
async function sharesOf(bench: Bench, baseline: Opener, kinds: Record<string, Opener>): Promise<Figures> {
  const figures: Figures = {};
  let before = await time(bench, await baseline());
  for (const [name, open] of Object.entries(kinds)) {
    const rate = await time(bench, await open());
    const after = await time(bench, await baseline());
    figures[`${name}, %`] = (200 * rate) / (before + after);
    before = after;
  }
  return figures;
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
    sharesOf(bench, async () => ({ saleIds: [await bench.operator.openSale(ORDERS)] }), {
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
      ...(await sharesOf(bench, () => openTiers(bench), {
        [`${TIERS} of ${MANY_SALES} sales`]: async () => ({ saleIds: manySales.saleIds.slice(0, TIERS) }),
        [`all of ${MANY_SALES} sales`]: async () => manySales,
      })),
      ...(await sharesOf(bench, () => openWithCodes(bench, ORDERS), { '1,000,000 codes': async () => manyCodes })),
    };
  },
};
