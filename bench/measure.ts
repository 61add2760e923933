import { randomUUID } from 'node:crypto';
import type { RowDataPacket } from 'mysql2';
import { type RushResult, rush } from '../src/tools/load-test/rush.ts';
import { checkStored, type Outcomes, outcomesOf } from './outcomes.ts';
import { prepareOrders } from './prepare-orders.ts';
import type { Bench, Figures } from './scenario.ts';
import type { Stack } from './stack.ts';
import { peakDuring, residentMegabytes, withCpu } from './usage.ts';

const MEMORY_SAMPLE_MS = 100;
/** The service queries its servers to report lag, so asking often would be load of its own. */
const LAG_SAMPLE_MS = 500;
/** For a rush that ends when its buyers run out. The limit is only for a service that has stalled. */
export const UNTIMED_SECONDS = 120;
const WARM_UP_REQUESTS = 50_000;

type Load = Stack & Pick<Bench, 'connections' | 'seconds'>;

export interface Baseline {
  perSecond: number;
  figures: Figures;
}

export interface Measured extends RushResult {
  cpuMicros: Record<string, number>;
  figures: Figures;
}

export function newBuyers({ service, jwtSecret }: Stack, saleId: string, buyers: number): Buffer[] {
  return prepareOrders({ url: service.url, jwtSecret, saleId, buyers });
}

/** Warms up bare Koa and the load generator, and gives the replies a second that they reached. */
export async function warmUpBareKoa(load: Load): Promise<number> {
  const requests = newBuyers(load, randomUUID(), WARM_UP_REQUESTS);
  await rushBareKoa(load, requests);
  return (await rushBareKoa(load, requests)).perSecond;
}

export async function rushBareKoa({ bareKoa, connections, seconds }: Load, requests: Buffer[]): Promise<Baseline> {
  const [result, cpuMicros] = await withCpu({ 'bare Koa': bareKoa.pid, 'its load generator': process.pid }, () =>
    rush({ url: bareKoa.url, requests, connections, seconds }),
  );
  const replies = result.statuses.get(200) ?? 0;
  if (replies === 0 || result.unanswered + result.failedConnects > 0) {
    throw new Error(
      `Bare Koa gave ${replies} replies, lost ${result.unanswered} requests and refused ${result.failedConnects} ` +
        `connections. Is the limit on open files (ulimit -n) above ${connections}?`,
    );
  }
  const perSecond = replies / result.seconds;
  return { perSecond, figures: { 'Bare Koa, replies/s': perSecond, ...cpuPer('reply', replies, cpuMicros) } };
}

export async function rushService(load: Load, requests: Iterable<Buffer>): Promise<Measured> {
  const { service, operator, pids, connections, seconds } = load;
  const work = withCpu(pids, () => rush({ url: service.url, requests, connections, seconds }));
  const [[result, cpuMicros], megabytes, lagMs] = await Promise.all([
    work,
    peakDuring(work, MEMORY_SAMPLE_MS, () => residentMegabytes(service.pid)),
    peakDuring(work, LAG_SAMPLE_MS, () => operator.consumerLagMs()),
  ]);
  const figures = {
    'Latency p50, ms': result.latencyMs.p50,
    'Latency p99, ms': result.latencyMs.p99,
    'Peak RSS of the service, MB': megabytes,
    'Peak consumer lag, ms': lagMs,
    'Failed connects': result.failedConnects,
  };
  return { ...result, cpuMicros, figures };
}

export interface StoredOrders extends Outcomes {
  stored: number;
  figures: Figures;
}

export async function countStoredOrders({ database }: Pick<Stack, 'database'>, saleIds: string[]): Promise<number> {
  const [[row]] = await database.query<RowDataPacket[]>('SELECT COUNT(*) AS n FROM orders WHERE sale_id IN (?)', [
    saleIds,
  ]);
  return Number(row?.n);
}

/** Audits the sale, then counts its rows in MySQL and holds them against what the buyers were told. */
export async function checkStoredOrders(
  { operator, database }: Stack,
  sales: string | string[],
  result: RushResult,
  earlier = 0,
): Promise<StoredOrders> {
  const saleIds = [sales].flat();
  for (const saleId of saleIds) await operator.audit(saleId);
  const stored = (await countStoredOrders({ database }, saleIds)) - earlier;
  const outcomes = outcomesOf(result);
  checkStored(stored, outcomes);
  const figures = {
    'Orders stored': stored,
    'Answered 201': outcomes.ordered,
    'Refused with 409': outcomes.refused,
    'Answered 202, or not at all': outcomes.undecided,
    'Other answers': outcomes.other,
  };
  return { ...outcomes, stored, figures };
}

/** For requests that store nothing. Any answer but those `expected` is a failure. */
export async function besideBareKoa(bench: Bench, requests: Buffer[], expected: number[]): Promise<Figures> {
  const baseline = await rushBareKoa(bench, requests);
  const measured = await rushService(bench, requests);
  if ([...measured.statuses.keys()].some((status) => !expected.includes(status))) {
    throw new Error(`Unexpected answers: ${JSON.stringify([...measured.statuses])}`);
  }
  const perSecond = measured.answered / measured.seconds;
  return {
    'Answers/s': perSecond,
    'Share of bare Koa, %': (100 * perSecond) / baseline.perSecond,
    ...measured.figures,
    ...cpuPer('answer', measured.answered, measured.cpuMicros),
    ...baseline.figures,
  };
}

export interface Crowd {
  saleId: string;
  requests: Buffer[];
}

/** A crowd that lasts a timed rush, by default for a new sale with stock for all. */
export async function prepareRush(bench: Bench, saleId?: string): Promise<Crowd> {
  const id = saleId ?? (await bench.operator.openSale(bench.crowdSize));
  return { saleId: id, requests: newBuyers(bench, id, bench.crowdSize) };
}

/** `earlier` orders were in the sale before this rush. */
export async function ordersPerSecond(bench: Bench, { saleId, requests }: Crowd, earlier = 0): Promise<number> {
  const measured = await rushService(bench, requests);
  return (await checkStoredOrders(bench, saleId, measured, earlier)).stored / measured.seconds;
}

/** Opens a sale, sells `orders` units of it untimed, and gives its id. */
export async function sellOut(bench: Bench, orders: number, spareUnits = 0): Promise<string> {
  const saleId = await bench.operator.openSale(orders + spareUnits);
  const result = await rushService({ ...bench, seconds: UNTIMED_SECONDS }, newBuyers(bench, saleId, orders));
  const { stored } = await checkStoredOrders(bench, saleId, result);
  if (stored !== orders) throw new Error(`${stored} of ${orders} orders were stored`);
  return saleId;
}

export function cpuPer(unit: string, count: number, cpuMicros: Record<string, number>): Figures {
  return Object.fromEntries(
    Object.entries(cpuMicros).map(([name, micros]) => [`CPU µs/${unit}: ${name}`, micros / count]),
  );
}
