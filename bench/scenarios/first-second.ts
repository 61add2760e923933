import { setTimeout as sleep } from 'node:timers/promises';
import { median } from 'simple-statistics';
import { rush } from '../../src/tools/load-test/rush.ts';
import { checkStoredOrders, ordersPerSecond, prepareRush, rushBareKoa } from '../measure.ts';
import { Operator } from '../operator.ts';
import type { Bench, Scenario } from '../scenario.ts';

const RESTARTS = 5;
const IDLE_MINUTES = 15;

/** The orders that are confirmed within a second of the crowd's first request. */
async function firstSecond(bench: Bench): Promise<number> {
  const { saleId, requests } = await prepareRush(bench);
  let [began, ordered] = [0, 0];
  function* timed(): Generator<Buffer> {
    began = performance.now();
    yield* requests;
  }
  const result = await rush({
    url: bench.service.url,
    requests: timed(),
    connections: bench.connections,
    seconds: bench.seconds,
    onAnswer({ status }) {
      if (status === 201 && performance.now() - began < 1000) ordered++;
    },
  });
  await checkStoredOrders(bench, saleId, result);
  return ordered;
}

/**
 * Gives the first seconds of two rushes as shares of the warm rate. That is a third rush counted as a whole, so it does not
 * pay for a pipeline that begins empty. The second rush does, and shows the most that any warm-up could give.
 */
async function sharesOfWarmRate(bench: Bench): Promise<{ cold: number; warm: number }> {
  const [cold, warm] = [await firstSecond(bench), await firstSecond(bench)];
  const rate = await ordersPerSecond(bench, await prepareRush(bench));
  return { cold: (100 * cold) / rate, warm: (100 * warm) / rate };
}

export const afterStart: Scenario = {
  title: 'The first second of a sale against the warm rate, on an instance that has just started',
  once: true,
  targets: [
    { figure: 'With new servers too, %', atLeast: 70 },
    { figure: 'With servers that have been used, %', atLeast: 70 },
  ],
  async round(bench) {
    const allNew = await sharesOfWarmRate(bench);
    const shares: (typeof allNew)[] = [];
    for (let { service } = bench; shares.length < RESTARTS; ) {
      await service.stop();
      // A setting that differs, and changes nothing, makes it a new instance.
      service = await bench.serviceWith({ KEEP_ALIVE_SECONDS: String(66 + shares.length) });
      const operator = new Operator(service.url, bench.adminToken);
      shares.push(await sharesOfWarmRate({ ...bench, service, operator, pids: {} }));
    }
    const colds = shares.map(({ cold }) => cold);
    return {
      'With new servers too, %': allNew.cold,
      'With servers that have been used, %': median(colds),
      'The lowest of those, %': Math.min(...colds),
      'The highest of those, %': Math.max(...colds),
      'The first second of the next sale, %': median(shares.map(({ warm }) => warm)),
    };
  },
};

export const afterIdle: Scenario = {
  title: `The first second of a sale against the warm rate, after ${IDLE_MINUTES} idle minutes`,
  once: true,
  targets: [{ figure: 'Share of the warm rate, %', atLeast: 70 }],
  async round(bench) {
    await sleep(IDLE_MINUTES * 60_000);
    // The load generator has been idle too.
    await rushBareKoa(bench, (await prepareRush(bench)).requests);
    const { cold, warm } = await sharesOfWarmRate(bench);
    return { 'Share of the warm rate, %': cold, 'The first second of the next sale, %': warm };
  },
};
