import { randomBytes, randomUUID } from 'node:crypto';
import { encodeRequest, type RequestParts, tokenSigner } from '../../src/tools/load-test/crowd.ts';
import { rush } from '../../src/tools/load-test/rush.ts';
import { checkStoredOrders, UNTIMED_SECONDS } from '../measure.ts';
import { startWithRs256 } from '../rs256-login.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';

const BUYERS = 25_000;
const SIZES = 8;

interface Variant {
  terms?: object;
  sales?: number;
  url?: string;
  token?: () => string;
  parts?: () => Pick<RequestParts, 'headers' | 'json'>;
}

const longText = (): string => randomBytes(127).toString('hex');

async function prepare(
  bench: Bench,
  variant: Variant,
): Promise<{ url: string; saleIds: string[]; requests: Buffer[] }> {
  const sign = tokenSigner(bench);
  const { terms, sales = 1, url = bench.service.url, token = () => sign(randomUUID()), parts } = variant;
  const saleIds = await Promise.all(Array.from({ length: sales }, () => bench.operator.openSale(BUYERS, terms)));
  const requests = Array.from({ length: BUYERS }, (_, index) => {
    const { headers, json = { quantity: 1 } } = parts?.() ?? {};
    return encodeRequest({
      method: 'POST',
      url: new URL(`/v1/sales/${saleIds[index % sales]}/orders`, url),
      headers: { Authorization: `Bearer ${token()}`, 'Idempotency-Key': randomUUID(), ...headers },
      json,
    });
  });
  return { url, saleIds, requests };
}

/** Orders a second; and then, for the same requests again, replays a second. */
async function time(bench: Bench, variant: Variant, replay = false): Promise<number> {
  const { url, saleIds, requests } = await prepare(bench, variant);
  const plan = { url, requests, connections: bench.connections, seconds: UNTIMED_SECONDS };
  const first = await rush(plan);
  const result = replay ? await rush(plan) : first;
  return (await checkStoredOrders(bench, saleIds, result)).stored / result.seconds;
}

/** Each connection orders, and is then handed polls of the tickets that are out, until all have ended. */
async function timeQueued(bench: Bench): Promise<number> {
  const { url, saleIds, requests } = await prepare(bench, { parts: () => ({ headers: { Prefer: 'respond-async' } }) });
  const plan = { url, connections: bench.connections, seconds: UNTIMED_SECONDS };
  const began = performance.now();
  // In turns that fit the queue, which would otherwise refuse a crowd that never waits.
  for (let start = 0; start < BUYERS; start += 5000) {
    const orders = requests.slice(start, start + 5000);
    let polls: Buffer[] = [];
    await rush({
      ...plan,
      requests: orders,
      onAnswer({ head }, index) {
        const Authorization = String(/Authorization: (.*)\r/.exec(String(orders[index]))?.[1]);
        const location = /Location: (\S+)/i.exec(head)?.[1];
        if (location)
          polls.push(encodeRequest({ method: 'GET', url: new URL(location, url), headers: { Authorization } }));
      },
    });
    while (polls.length > 0) {
      const asked = polls;
      polls = [];
      await rush({
        ...plan,
        requests: asked,
        onAnswer(answer, index) {
          if (answer.body().includes('queued')) polls.push(asked[index] as Buffer);
        },
      });
    }
  }
  const seconds = (performance.now() - began) / 1000;
  await bench.operator.audit(String(saleIds[0]));
  return (await bench.operator.call<{ claimed: number }>('GET', `/sales/${saleIds[0]}`)).claimed / seconds;
}

async function timeRs256(bench: Bench): Promise<number> {
  const { service, sign } = await startWithRs256(bench);
  const tokens = Array.from({ length: BUYERS }, () => sign({ sub: randomUUID() }));
  // The first run warms the new instance up. Its cache holds fewer tokens than these, so the second gains nothing.
  let next = 0;
  const variant = { url: service.url, token: () => String(tokens[next++ % BUYERS]) };
  await time(bench, variant);
  return time(bench, variant);
}

export const variants: Scenario = {
  title: `Other kinds of request, ${BUYERS.toLocaleString('en')} of each, as a share of the plain rate`,
  once: true,
  async round(bench) {
    const sign = tokenSigner(bench);
    await time(bench, {});
    const plain = await time(bench, {});
    const rates = {
      'ids and keys of 254 characters': await time(bench, {
        token: () => sign(longText()),
        parts: () => ({ headers: { 'Idempotency-Key': longText() } }),
      }),
      '1 KB of metadata': await time(bench, {
        parts: () => ({ json: { metadata: { lines: Array.from({ length: 4 }, () => ({ text: longText() })) } } }),
      }),
      [`a campaign of ${SIZES} sales`]: await time(bench, { sales: SIZES, terms: { campaign: randomUUID() } }),
      'retries of orders that exist': await time(bench, {}, true),
      'queued, then polled': await timeQueued(bench),
      'RS256 tokens': await timeRs256(bench),
    };
    const figures: Figures = { 'Plain, orders/s': plain };
    for (const [name, rate] of Object.entries(rates)) figures[`${name}, %`] = (100 * rate) / plain;
    return figures;
  },
};
