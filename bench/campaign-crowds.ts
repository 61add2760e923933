import { randomInt, randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { LIMITS } from '../src/domain/limits.ts';
import { encodeRequest, tokenSigner } from '../src/tools/load-test/crowd.ts';
import { rush } from '../src/tools/load-test/rush.ts';
import { countStoredOrders, UNTIMED_SECONDS } from './measure.ts';
import { checkStored, outcomesOf } from './outcomes.ts';
import type { Bench } from './scenario.ts';

export const ORDERS = 20_000;
export const TIERS = 3;
export const MANY_SALES = 500;
/** A campaign may serve every round. */
export const STOCK = 100_000_000;

export interface Crowd {
  saleIds: string[];
  campaign?: string;
  /** More than one make a cart. */
  lines?: number;
  codes?: string[];
  hasPhones?: boolean;
}

export async function openCampaign(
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

export function openTiers(bench: Bench): Promise<Crowd> {
  return openCampaign(bench, TIERS, { capacity: STOCK });
}

/** The codes are in no order, as those of buyers are. */
export async function openWithCodes(bench: Bench, count: number): Promise<Crowd> {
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
export async function timeOrders(bench: Bench, crowd: Crowd): Promise<number> {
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
