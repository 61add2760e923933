import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RowDataPacket } from 'mysql2';
import { Doorbuster } from '../../src/client/index.ts';
import { tokenSigner } from '../../src/tools/load-test/crowd.ts';
import { secondsUntil, timeDraw } from '../draws.ts';
import { fillDraw } from '../fill.ts';
import { runProgram } from '../programs.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';
import { medianTimes } from '../time-routes.ts';

const RETURNS = 20;
const POSITION_READS = 300;

type Placed = { id: string; buyerId: string } & RowDataPacket;

/** In milliseconds, from asking to cancel an order until the next entry has the unit. */
async function slowestReturn(bench: Bench, saleId: string): Promise<number> {
  const { data } = await bench.operator.call<{ data: { id: string }[] }>(
    'GET',
    `/orders?saleId=${saleId}&limit=${RETURNS}`,
  );
  let slowest = 0;
  for (const [index, { id }] of data.entries()) {
    // So that the returns meet the worker at every point of its pause.
    await sleep(index * 7);
    const began = performance.now();
    await bench.operator.call('POST', `/orders/${id}/cancel`);
    await secondsUntil(bench, saleId, 'claimed = quantity', 5);
    slowest = Math.max(slowest, performance.now() - began);
  }
  return slowest;
}

async function timeLineOf(bench: Bench, entries: number): Promise<Figures> {
  const { operator, service, database } = bench;
  const saleId = await fillDraw(bench, entries, entries / 100);
  const took = await timeDraw(bench, saleId);
  const sign = tokenSigner(bench);
  const clientOf = (buyerId: string): Doorbuster => new Doorbuster({ url: service.url, token: sign(buyerId) });
  const slowest = await slowestReturn(bench, saleId);

  const ends = await Promise.all(
    ['ASC', 'DESC'].map(async (order) => {
      const [rows] = await database.query<Placed[]>(
        `SELECT id, buyer_id AS buyerId FROM line_places JOIN entries ON id = entry_id
         WHERE line_places.sale_id = ? AND wanted = 1 ORDER BY place ${order} LIMIT ${POSITION_READS}`,
        [saleId],
      );
      return { rows, ms: 0 };
    }),
  );
  // In turns, so that neither end has the warmer code.
  for (let index = 0; index < POSITION_READS; index++) {
    for (const end of ends) {
      const { id, buyerId } = end.rows[index] as Placed;
      const [client, began] = [clientOf(buyerId), performance.now()];
      await client.entry(id);
      end.ms += (performance.now() - began) / POSITION_READS;
    }
  }
  const [front, back] = ends as [(typeof ends)[number], (typeof ends)[number]];

  const routes = await medianTimes({
    'join through the client': () => clientOf(randomUUID()).enter(saleId),
    'withdraw through the client': (index) =>
      clientOf(String(back.rows[index]?.buyerId)).withdraw(String(back.rows[index]?.id)),
    reject: (index) => operator.call('POST', `/entries/${front.rows[index]?.id}/reject`),
    'list entries': () => operator.call('GET', `/entries?saleId=${saleId}`),
    'list winners': () => operator.call('GET', `/entries?saleId=${saleId}&status=won`),
    "the console's figures": () => operator.call('GET', `/sales/${saleId}/entry-stats`),
  });
  const long: Record<string, () => Promise<unknown>> = {
    'verify-draw': () => runProgram([bench.build.cli, 'verify-draw', `${service.url}/v1/sales/${saleId}`], {}),
    CSV: async () => {
      const headers = { Authorization: `Bearer ${bench.adminToken}`, Accept: 'text/csv' };
      const response = await fetch(new URL(`/v1/admin/entries?saleId=${saleId}`, service.url), { headers });
      if (!response.ok) throw new Error(`The CSV was answered ${response.status}`);
      await response.body?.pipeTo(new WritableStream());
    },
    audit: () => operator.audit(saleId),
    'mark the rest as lost': async () => {
      await operator.call('POST', `/sales/${saleId}/end`);
      await secondsUntil(bench, saleId, 'waiting_entries = 0');
    },
  };
  const figures: Figures = {
    'orders made after, s': took.orders,
    'list complete after, s': took.list,
    [`slowest of ${RETURNS} returned units, ms`]: slowest,
    'a position at the front, ms': front.ms,
    'at the back, against the front, %': (100 * back.ms) / front.ms,
    ...routes,
  };
  for (const [name, run] of Object.entries(long)) {
    const began = performance.now();
    await run();
    figures[`${name}, s`] = (performance.now() - began) / 1000;
  }
  return Object.fromEntries(
    Object.entries(figures).map(([name, value]) => [`${entries.toLocaleString('en')}: ${name}`, value]),
  );
}

export const lineRoutes: Scenario = {
  title: 'A draw on an idle service, and the routes of its line',
  once: true,
  targets: [
    { figure: `1,000,000: slowest of ${RETURNS} returned units, ms`, atMost: 1000 },
    { figure: '1,000,000: at the back, against the front, %', atMost: 110 },
  ],
  round: async (bench) => ({ ...(await timeLineOf(bench, 10_000)), ...(await timeLineOf(bench, 1_000_000)) }),
};
