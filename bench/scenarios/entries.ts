import { randomUUID } from 'node:crypto';
import type { RowDataPacket } from 'mysql2';
import { encodeRequest, tokenSigner } from '../../src/tools/load-test/crowd.ts';
import { rush } from '../../src/tools/load-test/rush.ts';
import { ORDERS, timeOrders } from '../campaign-crowds.ts';
import { openDraw } from '../fill.ts';
import { sellOut, UNTIMED_SECONDS } from '../measure.ts';
import type { Bench, Scenario } from '../scenario.ts';
import { sharesOf } from '../shares.ts';

/** Stored entries a second. */
async function timeEntries(bench: Bench, saleId: string): Promise<number> {
  const { service, connections, operator, database } = bench;
  const [url, sign] = [new URL(`/v1/sales/${saleId}/entries`, service.url), tokenSigner(bench)];
  const requests = Array.from({ length: ORDERS }, () =>
    encodeRequest({
      method: 'POST',
      url,
      headers: { Authorization: `Bearer ${sign(randomUUID())}` },
      json: { quantity: 1 },
    }),
  );
  const { statuses, seconds } = await rush({ url: service.url, requests, connections, seconds: UNTIMED_SECONDS });
  await operator.audit(saleId);
  const [[row]] = await database.query<RowDataPacket[]>('SELECT COUNT(*) AS n FROM entries WHERE sale_id = ?', [
    saleId,
  ]);
  if (row?.n !== ORDERS || statuses.get(201) !== ORDERS) {
    throw new Error(`${row?.n} entries are stored, after these answers: ${JSON.stringify([...statuses])}`);
  }
  return ORDERS / seconds;
}

async function openWaitingList(bench: Bench): Promise<string> {
  const saleId = await sellOut(bench, 1);
  await bench.operator.call('PATCH', `/sales/${saleId}`, { waitlist: {} });
  return saleId;
}

export const entries: Scenario = {
  title: `${ORDERS.toLocaleString('en')} stored entries, as a share of the rate of plain orders`,
  targets: [
    { figure: 'in a draw, %', atLeast: 100 },
    { figure: 'in a waiting list, %', atLeast: 100 },
  ],
  round: (bench) =>
    sharesOf(async () => timeOrders(bench, { saleIds: [await bench.operator.openSale(ORDERS)] }), {
      'in a draw': async () => timeEntries(bench, await bench.operator.openSale(1, openDraw())),
      'in a waiting list': async () => timeEntries(bench, await openWaitingList(bench)),
    }),
};
