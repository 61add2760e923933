// Under `serve --workers`, a scrape reaches any one worker. That one asks the primary, which asks them all.
// Each worker's series stay apart under a label: in a sum, one worker's restart would look like a reset of them all.

import cluster, { type Worker } from 'node:cluster';
import { AggregatorRegistry } from 'prom-client';
import { answerWith, ask } from '../process-calls.ts';
import { TIMING } from '../timing.ts';
import { WORKER_NUMBER } from '../worker-number.ts';
import { registry } from './metrics.ts';

const [OWN, ALL] = ['your metrics', 'all metrics'];
/** A worker first checks its servers, which may be silent. */
const OWN_MS = 2 * TIMING.database;

/** Gives the function that answers a scrape. `refresh` sets this process's gauges. */
export function createScrape(refresh: () => Promise<void>): () => Promise<string> {
  const primary = cluster.worker;
  if (!primary || WORKER_NUMBER === undefined) return () => refresh().then(() => registry.metrics());
  registry.setDefaultLabels({ worker: WORKER_NUMBER });
  answerWith(primary, OWN, () => refresh().then(() => registry.getMetricsAsJSON()));
  return async () => AggregatorRegistry.aggregate(await ask<object[]>(primary, ALL, OWN_MS + TIMING.call)).metrics();
}

/** For the primary. A worker that does not answer in time is left out. */
export function relayScrapes(worker: Worker, readyWorkers: ReadonlySet<Worker>): void {
  answerWith(worker, ALL, () => Promise.all([...readyWorkers].map((each) => ask(each, OWN, OWN_MS).catch(() => []))));
}
