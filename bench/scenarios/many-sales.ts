import { randomInt } from 'node:crypto';
import pLimit from 'p-limit';
import { checkStoredOrders, cpuPer, newBuyers, ordersPerSecond, prepareRush, rushService } from '../measure.ts';
import type { Scenario } from '../scenario.ts';

const SALES = 1000;

export const manySales: Scenario = {
  title: `The crowd spread over ${SALES.toLocaleString('en')} sales`,
  targets: [{ figure: 'Share of the rate of one sale, %', atLeast: 70 }],
  async round(bench) {
    const oneSale = await ordersPerSecond(bench, await prepareRush(bench));
    const each = Math.ceil(bench.crowdSize / SALES / 2);
    const saleIds = await pLimit(8).map(Array.from({ length: SALES }), () => bench.operator.openSale(each));
    const requests = saleIds
      .flatMap((saleId) => newBuyers(bench, saleId, each).map((request) => ({ request, lot: randomInt(2 ** 40) })))
      .sort((a, b) => a.lot - b.lot)
      .map(({ request }) => request);
    const measured = await rushService(bench, requests);
    const { stored } = await checkStoredOrders(bench, saleIds, measured);
    return {
      'Committed orders/s': stored / measured.seconds,
      'Share of the rate of one sale, %': (100 * stored) / measured.seconds / oneSale,
      ...measured.figures,
      ...cpuPer('order', stored, measured.cpuMicros),
    };
  },
};
