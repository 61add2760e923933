import { setTimeout as sleep } from 'node:timers/promises';
import { median, quantile } from 'simple-statistics';
import { rush } from '../../src/rehearsal/rush.ts';
import { newBuyers } from '../measure.ts';
import type { Scenario } from '../scenario.ts';

const ORDERS = 200;
/** Time for the order before to be finished with. */
const IDLE_MS = 25;

export const loneOrder: Scenario = {
  title: 'A lone order on an idle service',
  targets: [{ figure: 'Median, ms', atMost: 6 }],
  async round(bench) {
    const saleId = await bench.operator.openSale(ORDERS);
    const times: number[] = [];
    for (const request of newBuyers(bench, saleId, ORDERS)) {
      await sleep(IDLE_MS);
      const { statuses, seconds } = await rush({
        url: bench.service.url,
        requests: [request],
        connections: 1,
        seconds: 5,
      });
      if (!statuses.has(201)) throw new Error(`A lone order was answered ${[...statuses.keys()].join()}`);
      times.push(seconds * 1000);
    }
    await bench.operator.audit(saleId);
    return { 'Median, ms': median(times), '90th percentile, ms': quantile(times, 0.9) };
  },
};
