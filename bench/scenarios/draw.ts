import { setTimeout as sleep } from 'node:timers/promises';
import { rush } from '../../src/tools/load-test/rush.ts';
import { timeDraw } from '../draws.ts';
import { fillDraw } from '../fill.ts';
import { newBuyers, sellOut } from '../measure.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';
import { peakDuring, residentMegabytes } from '../usage.ts';

const ENTRIES_PER_UNIT = 100;
const WARM_UP_ORDERS = 50_000;
const BASELINE_SECONDS = 6;
const LONGEST_RUSH_SECONDS = 600;

/** They are made in parts as the rush needs them, since nobody knows beforehand how long it lasts. */
function* endlessBuyers(bench: Bench, saleId: string): Generator<Buffer> {
  for (;;) yield* newBuyers(bench, saleId, 100);
}

/** Another sale is rushed from before the draw closes until after its list is complete. Those two ends are the baseline. */
async function drawBesideRush(bench: Bench, entries: number): Promise<Figures> {
  const { service, connections, operator } = bench;
  const saleId = await fillDraw(bench, entries, entries / ENTRIES_PER_UNIT);
  const requests = endlessBuyers(bench, await operator.openSale(100_000_000));
  const [orderedAt, stop] = [[] as number[], new AbortController()];
  const rushing = rush({
    url: service.url,
    requests,
    connections,
    seconds: LONGEST_RUSH_SECONDS,
    signal: stop.signal,
    onAnswer: ({ status }) => {
      if (status === 201) orderedAt.push(performance.now() / 1000);
    },
  });
  await sleep((BASELINE_SECONDS + 2) * 1000);
  const closedAt = performance.now() / 1000;
  const drawing = timeDraw(bench, saleId);
  const [took, megabytes] = await Promise.all([
    drawing,
    peakDuring(drawing, 200, () => residentMegabytes(service.pid)),
  ]);
  const doneAt = performance.now() / 1000;
  await sleep(BASELINE_SECONDS * 1000);
  stop.abort();
  await rushing;
  await operator.audit(saleId);

  const rate = (from: number, seconds: number): number =>
    orderedAt.filter((at) => at >= from && at < from + seconds).length / seconds;
  const baseline = (rate(closedAt - BASELINE_SECONDS, BASELINE_SECONDS) + rate(doneAt, BASELINE_SECONDS)) / 2;
  const figures = {
    'orders made after, s': took.orders,
    'list complete after, s': took.list,
    'peak RSS, MB': megabytes,
    'the other sale alone, orders/s': baseline,
    'its rate until the orders are made, %': (100 * rate(closedAt, took.orders)) / baseline,
    'its rate until the list is complete, %': (100 * rate(closedAt, took.list)) / baseline,
  };
  return Object.fromEntries(
    Object.entries(figures).map(([name, value]) => [`${entries.toLocaleString('en')}: ${name}`, value]),
  );
}

export const draw: Scenario = {
  title: `A draw with ${ENTRIES_PER_UNIT} entries for each unit, while another sale is rushed`,
  once: true,
  targets: [
    { figure: '1,000,000: orders made after, s', atMost: 30 },
    { figure: '1,000,000: peak RSS, MB', atMost: 400 },
    { figure: '1,000,000: its rate until the orders are made, %', atLeast: 70 },
  ],
  async round(bench) {
    await sellOut(bench, WARM_UP_ORDERS);
    return { ...(await drawBesideRush(bench, 100_000)), ...(await drawBesideRush(bench, 1_000_000)) };
  },
};
