import { setTimeout as sleep } from 'node:timers/promises';
import type { RowDataPacket } from 'mysql2';
import { median } from 'simple-statistics';
import { encodeRequest } from '../../src/tools/load-test/crowd.ts';
import { rush } from '../../src/tools/load-test/rush.ts';
import { fillOrders } from '../fill.ts';
import { ordersPerSecond, prepareRush, rushBareKoa } from '../measure.ts';
import type { Bench, Scenario } from '../scenario.ts';

const BACKLOG = 1_000_000;
const EVENTS_PER_ROW = 500;
const RUSHES = 3;
const CALLERS = 256;

async function callsPerSecond({ service, seconds, crowdSize }: Bench, token: string): Promise<number> {
  const request = encodeRequest({
    method: 'GET',
    url: new URL('/v1/admin/me', service.url),
    headers: { Authorization: `Bearer ${token}` },
  });
  const result = await rush({
    url: service.url,
    requests: Array(crowdSize).fill(request),
    connections: CALLERS,
    seconds,
  });
  if (result.statuses.get(200) !== result.answered)
    throw new Error(`Unexpected answers: ${JSON.stringify([...result.statuses])}`);
  return result.answered / result.seconds;
}

export const keys: Scenario = {
  title: 'A key beside ADMIN_TOKEN, on a route that does nothing else',
  targets: [{ figure: 'A key against ADMIN_TOKEN, %', atLeast: 100 }],
  async round(bench) {
    const { token } = await bench.operator.call<{ token: string }>('POST', '/keys', {
      name: String(performance.now()),
      role: 'viewer',
    });
    const [admin, key] = [await callsPerSecond(bench, bench.adminToken), await callsPerSecond(bench, token)];
    return { 'Calls/s with a key': key, 'A key against ADMIN_TOKEN, %': (100 * key) / admin };
  },
};

/** Minutes pass between the readings, so each is also taken against bare Koa. The first rush only warms up. */
async function timeRushes(
  bench: Bench,
  between: () => Promise<unknown>,
): Promise<{ perSecond: number; share: number }> {
  const [rates, shares]: [number[], number[]] = [[], []];
  for (let index = 0; index <= RUSHES; index++) {
    const crowd = await prepareRush(bench);
    await between();
    const { perSecond } = await rushBareKoa(bench, crowd.requests);
    rates.push(await ordersPerSecond(bench, crowd));
    shares.push(Number(rates.at(-1)) / perSecond);
  }
  return { perSecond: median(rates.slice(1)), share: median(shares.slice(1)) };
}

async function fillBacklog(bench: Bench): Promise<void> {
  const saleId = await fillOrders(bench, BACKLOG);
  await bench.database.query(
    `INSERT INTO events (type, subjects, size, created_at)
     SELECT 'order.created', GROUP_CONCAT(id), COUNT(*), NOW(3) FROM orders WHERE sale_id = ? GROUP BY RIGHT(id, 12) DIV ?`,
    [saleId, EVENTS_PER_ROW],
  );
}

async function countUnsent({ database }: Bench): Promise<number> {
  const [[row]] = await database.query<RowDataPacket[]>(
    'SELECT COALESCE(SUM(size), 0) AS unsent FROM events WHERE last_position IS NULL OR last_position > (SELECT broker_sent_to FROM feed)',
  );
  return Number(row?.unsent);
}

export const brokerEvents: Scenario = {
  title: `A backlog of ${BACKLOG.toLocaleString('en')} events for the broker, and a rush with events on`,
  once: true,
  targets: [
    { figure: 'Backlog against plain orders, %', atLeast: 50 },
    { figure: 'A rush with events on, against off, %', atLeast: 75 },
  ],
  async round(bench) {
    async function untilSent(): Promise<void> {
      while ((await countUnsent(bench)) > 0) await sleep(250);
    }
    await fillBacklog(bench);
    const service = await bench.serviceWith({ BROKER_EVENTS: 'on' });
    const [backlog, began] = [await countUnsent(bench), performance.now()];
    await untilSent();
    const perSecond = backlog / ((performance.now() - began) / 1000);
    const on = await timeRushes({ ...bench, service }, untilSent);
    // Last, since MySQL is still busy with the new rows just after the fill.
    await service.stop();
    const off = await timeRushes(bench, async () => {});
    return {
      'Plain orders/s': off.perSecond,
      'Backlog, events/s': perSecond,
      'Backlog against plain orders, %': (100 * perSecond) / off.perSecond,
      'A rush with events on, against off, %': (100 * on.share) / off.share,
    };
  },
};
