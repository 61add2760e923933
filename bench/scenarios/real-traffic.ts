import { randomBytes, randomUUID } from 'node:crypto';
import { median } from 'simple-statistics';
import { encodeRequest, tokenSigner } from '../../src/tools/load-test/crowd.ts';
import { rush } from '../../src/tools/load-test/rush.ts';
import { checkStoredOrders, newBuyers, rushBareKoa, UNTIMED_SECONDS } from '../measure.ts';
import { compiled, type Server, startServer } from '../programs.ts';
import { startWithRs256 } from '../rs256-login.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';

const BUYERS = 15_000;
/** The first of these only warms up. */
const RUSHES = 4;
/** As a share of bare Koa's rate. */
const ARRIVAL_SHARE = 0.25;

const BROWSER_HEADERS = {
  'User-Agent':
    'Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0 Mobile Safari/537.36',
  Accept: '*/*',
  'Accept-Encoding': 'gzip, deflate, br, zstd',
  'Accept-Language': 'en-GB,en;q=0.9,de;q=0.8',
  Origin: 'https://shop.example.com',
  Referer: 'https://shop.example.com/drops/autumn',
  'Sec-Ch-Ua': '"Chromium";v="130", "Not?A_Brand";v="99"',
  'Sec-Ch-Ua-Mobile': '?1',
  'Sec-Ch-Ua-Platform': '"Android"',
  'Sec-Fetch-Dest': 'empty',
  'Sec-Fetch-Mode': 'cors',
  'Sec-Fetch-Site': 'same-origin',
  Cookie: `session=${randomBytes(200).toString('hex')}`,
};

interface Traffic {
  service: Server;
  tokens: string[];
  headers?: Record<string, string>;
}

function post({ service, headers }: Traffic, path: string, token: string, json: object): Buffer {
  return encodeRequest({
    method: 'POST',
    url: new URL(path, service.url),
    headers: { ...headers, Authorization: `Bearer ${token}`, 'Idempotency-Key': randomUUID() },
    json,
  });
}

async function medianOfRushes(timeOne: () => Promise<number>): Promise<number> {
  const shares: number[] = [];
  while (shares.length < RUSHES) shares.push(await timeOne());
  return median(shares.slice(1));
}

function shareOfBareKoa(bench: Bench, traffic: Traffic): Promise<number> {
  return medianOfRushes(async () => {
    const saleId = await bench.operator.openSale(BUYERS);
    const requests = traffic.tokens.map((token) => post(traffic, `/v1/sales/${saleId}/orders`, token, { quantity: 1 }));
    const { perSecond } = await rushBareKoa(bench, requests);
    const result = await rush({ ...bench, url: traffic.service.url, requests });
    return (100 * (await checkStoredOrders(bench, saleId, result)).stored) / result.seconds / perSecond;
  });
}

/** Each buyer asks for a pass, and then orders with it. Bare Koa answers the same two requests. */
function shareThroughGate(bench: Bench, traffic: Traffic): Promise<number> {
  return medianOfRushes(async () => {
    const saleId = await bench.operator.openSale(BUYERS, { gate: { passesPerUnit: 2 } });
    const { tokens, service } = traffic;
    const asks = tokens.map((token) => post(traffic, `/v1/sales/${saleId}/passes`, token, {}));
    const passes = new Map<number, string>();
    const asked = await rush({
      ...bench,
      url: service.url,
      requests: asks,
      onAnswer(answer, index) {
        if (answer.status === 201) passes.set(index, JSON.parse(answer.body()).pass);
      },
    });
    const orders = Array.from(passes, ([index, pass]) =>
      post(traffic, `/v1/sales/${saleId}/orders`, String(tokens[index]), { pass }),
    );
    const ordered = await rush({ ...bench, url: service.url, requests: orders });
    const { stored } = await checkStoredOrders(bench, saleId, ordered);
    if (stored !== BUYERS) throw new Error(`${stored} of ${BUYERS} buyers came through the gate`);
    const { perSecond } = await rushBareKoa(bench, [...asks, ...orders]);
    return (100 * 2 * BUYERS) / (asked.seconds + ordered.seconds) / perSecond;
  });
}

async function atFixedRate(bench: Bench): Promise<Figures> {
  const saleId = await bench.operator.openSale(BUYERS);
  const requests = newBuyers(bench, saleId, BUYERS);
  const perSecond = ARRIVAL_SHARE * (await rushBareKoa(bench, requests)).perSecond;
  const baseline = await rush({ ...bench, url: bench.bareKoa.url, requests, perSecond });
  const result = await rush({ ...bench, url: bench.service.url, requests, perSecond });
  await checkStoredOrders(bench, saleId, result);
  return {
    'A fixed rate, orders/s': perSecond,
    'A fixed rate: p50, ms': result.latencyMs.p50,
    'A fixed rate: p99, ms': result.latencyMs.p99,
    'A fixed rate: p99 of bare Koa, ms': baseline.latencyMs.p99,
  };
}

async function behindSlowLink(bench: Bench, tokens: string[]): Promise<number> {
  const database = new URL(String(bench.settings.DATABASE_URL));
  const link = await startServer([compiled('bench/slow-link.js'), database.port]);
  database.port = new URL(link.url).port;
  try {
    const service = await bench.serviceWith({ DATABASE_URL: database.href });
    return await shareOfBareKoa(bench, { service, tokens }).finally(() => service.stop());
  } finally {
    await link.stop();
  }
}

async function fromBrowsers(bench: Bench): Promise<number> {
  const { service, sign } = await startWithRs256(bench);
  const tokens = Array.from({ length: BUYERS }, () => sign({ sub: randomUUID(), email: 'buyer@example.com' }));
  return shareOfBareKoa(bench, { service, tokens, headers: BROWSER_HEADERS }).finally(() => service.stop());
}

export const realTraffic: Scenario = {
  title: `What buyers really send, ${BUYERS.toLocaleString('en')} of each, as a share of bare Koa under the same load`,
  once: true,
  async round(timed) {
    const bench = { ...timed, seconds: UNTIMED_SECONDS };
    const sign = tokenSigner(bench);
    const plain = { service: bench.service, tokens: Array.from({ length: BUYERS }, () => sign(randomUUID())) };
    return {
      'Plain, %': await shareOfBareKoa(bench, plain),
      ...(await atFixedRate(bench)),
      'A new connection for each buyer, %': await shareOfBareKoa(bench, { ...plain, headers: { Connection: 'close' } }),
      'Through a gate, %': await shareThroughGate(bench, plain),
      '1 ms to MySQL, %': await behindSlowLink(bench, plain.tokens),
      "A browser's headers and an RS256 token, %": await fromBrowsers(bench),
    };
  },
};
