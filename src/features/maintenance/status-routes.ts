import type { Redis } from 'ioredis';
import { collectDefaultMetrics, Gauge } from 'prom-client';
import { z } from 'zod';
import { EFFECTS } from '../../../consumers/consumer.ts';
import { readBrokerLagMs } from '../../../db/broker-cursor.ts';
import { LOCK_KINDS, readLockedRows } from '../../../db/outages.ts';
import { readLag } from '../../../db/stock-logs.ts';
import { readPausedAt } from '../../../db/webhook-pause.ts';
import { checkDatabaseWrites } from '../../../db/write-check.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import { PlainText } from '../../http/bodies.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { describe } from '../../infra/log.ts';
import { createScrape } from '../../infra/metrics/all-workers.ts';
import { metrics, registry } from '../../infra/metrics/metrics.ts';
import { checkRedisWrites } from '../../infra/redis/client.ts';
import type { Settings } from '../../infra/settings.ts';
import { OrderQueue } from '../ordering/order-queue.ts';
import { statusSchema } from './schemas.ts';

collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
// These gauges are named like counters, which Prometheus's conventions forbid.
for (const kind of ['handles', 'requests', 'resources']) registry.removeSingleMetric(`nodejs_active_${kind}_total`);

const lockedRows = new Gauge({
  name: 'doorbuster_locked_rows',
  help: 'Rows that another MySQL transaction keeps locked, as any instance has found.',
  labelNames: ['kind'],
  registers: [registry],
});

interface StatusServices extends Pick<Pipeline, 'database' | 'broker'> {
  redis: Redis;
  orderQueue: OrderQueue;
  settings: Settings;
}

type Status = z.output<typeof statusSchema>;
type Server = keyof Status['servers'];

const SERVERS: Server[] = ['mysql', 'redis', 'broker'];

/** Each check is a write, as orders need: a server that is read-only or full still answers reads. */
async function findProblems({ database, redis, broker }: StatusServices): Promise<Status['problems']> {
  const checks: Record<Server, Promise<void>> = {
    mysql: checkDatabaseWrites(database),
    redis: checkRedisWrites(redis),
    broker: broker.checkHealth(),
  };
  const found = SERVERS.map((server) =>
    checks[server].then(
      () => [],
      (error: unknown) => [{ server, detail: describe(error) }],
    ),
  );
  return (await Promise.all(found)).flat();
}

async function readStatus(services: StatusServices): Promise<Status> {
  const { database, orderQueue, settings } = services;
  const [consumers, locked, pausedAt, brokerEventsLagMs, problems] = await Promise.all([
    database
      .use((session) =>
        Promise.all(EFFECTS.map(async ({ name, mark }) => ({ name, ...(await readLag(session, mark)) }))),
      )
      .catch(() => []),
    database.use(readLockedRows).catch(() => []),
    database.use(readPausedAt).catch(() => null),
    settings.BROKER_EVENTS ? database.use(readBrokerLagMs).catch(() => null) : null,
    findProblems(services),
  ]);
  const health = (name: Server): 'up' | 'down' => (problems.some(({ server }) => server === name) ? 'down' : 'up');
  return {
    servers: { mysql: health('mysql'), redis: health('redis'), broker: health('broker') },
    problems,
    locked: locked.map((row) => ({ ...row, since: row.since.toISOString() })),
    queueDepth: orderQueue.pending.count,
    consumers,
    webhooksPausedAt: pausedAt?.toISOString() ?? null,
    brokerEventsLagMs,
  };
}

export function statusRoute(services: StatusServices): AnyRoute {
  return route({
    method: 'GET',
    path: '/v1/admin/status',
    operationId: 'getStatus',
    access: 'operator',
    needs: 'monitor',
    summary: "Each server's health, locked rows, the queue's depth and the consumers' lag",
    replies: { 200: statusSchema },
    handle: () => readStatus(services),
  });
}

async function setGauges(services: StatusServices): Promise<void> {
  const { servers, locked, queueDepth, consumers, webhooksPausedAt, brokerEventsLagMs } = await readStatus(services);
  metrics.webhooksPaused.set(Number(webhooksPausedAt !== null));
  metrics.brokerEventsLag.set((brokerEventsLagMs ?? 0) / 1000);
  metrics.queueDepth.set(queueDepth);
  for (const [server, state] of Object.entries(servers)) metrics.serverUp.set({ server }, Number(state === 'up'));
  for (const kind of LOCK_KINDS) lockedRows.set({ kind }, locked.filter((row) => row.kind === kind).length);
  metrics.consumerLag.reset();
  for (const { name, lagMs } of consumers) metrics.consumerLag.set({ consumer: name }, lagMs / 1000);
}

export function metricsRoute(services: StatusServices): AnyRoute {
  const scrape = createScrape(() => setGauges(services));
  return route({
    method: 'GET',
    path: '/metrics',
    operationId: 'getMetrics',
    access: 'operator',
    needs: 'monitor',
    summary: "This instance's metrics, for Prometheus",
    plainText: true,
    replies: { 200: z.string() },
    handle: async () => new PlainText(await scrape(), registry.contentType),
  });
}
