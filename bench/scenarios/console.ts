import { setTimeout as sleep } from 'node:timers/promises';
import { ordersPerSecond, prepareRush } from '../measure.ts';
import type { Bench, Scenario } from '../scenario.ts';

/** One would be lost in the noise. */
const CONSOLES = 5;

/** Asks what the live view of a sale asks, as often. The browser itself would be on the operator's machine. */
async function watch({ operator }: Bench, saleId: string, signal: AbortSignal): Promise<void> {
  const paths = [`/sales/${saleId}`, `/sales/${saleId}/pulse`, '/status'];
  await Promise.all(
    Array.from({ length: CONSOLES }, () => paths)
      .flat()
      .map(async (path) => {
        for (await sleep(1000 * Math.random()); !signal.aborted; await sleep(1000)) await operator.call('GET', path);
      }),
  );
}

export const openConsoles: Scenario = {
  title: `A rush that ${CONSOLES} consoles watch, between two that none does`,
  targets: [{ figure: 'Cost of each console, %', atMost: 5 }],
  async round(bench) {
    const before = await ordersPerSecond(bench, await prepareRush(bench));
    const crowd = await prepareRush(bench);
    const closing = new AbortController();
    const [watched] = await Promise.all([
      ordersPerSecond(bench, crowd).finally(() => closing.abort()),
      watch(bench, crowd.saleId, closing.signal),
    ]);
    const unwatched = (before + (await ordersPerSecond(bench, await prepareRush(bench)))) / 2;
    return {
      'Committed orders/s': watched,
      Unwatched: unwatched,
      'Cost of each console, %': (100 * (1 - watched / unwatched)) / CONSOLES,
    };
  },
};
