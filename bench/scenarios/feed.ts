import { ordersPerSecond, prepareRush } from '../measure.ts';
import type { Scenario } from '../scenario.ts';

export const feed: Scenario = {
  title: 'What the event feed costs: a sale beside a rehearsal sale, which writes no events',
  targets: [{ figure: 'Share of the rate with no feed, %', atLeast: 90 }],
  async round(bench) {
    const rehearsal = await bench.operator.openSale(bench.crowdSize, { rehearsal: true });
    const without = await ordersPerSecond(bench, await prepareRush(bench, rehearsal));
    const withFeed = await ordersPerSecond(bench, await prepareRush(bench));
    return {
      'Committed orders/s': withFeed,
      'With no feed': without,
      'Share of the rate with no feed, %': (100 * withFeed) / without,
    };
  },
};
