import { collectDefaultMetrics } from 'prom-client';
import { z } from 'zod';
import { EFFECTS } from '../../../consumers/consumer.ts';
import { readLag } from '../../../db/stock-logs.ts';
import { metrics, registry } from '../../telemetry/metrics.ts';
import { type Parts, route } from '../parts.ts';
import * as replies from '../replies.ts';
import { PlainText } from '../send.ts';

collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
// These gauges are named like counters, which Prometheus's conventions forbid.
for (const kind of ['handles', 'requests', 'resources']) registry.removeSingleMetric(`nodejs_active_${kind}_total`);

function health(up: unknown): 'up' | 'down' {
  return up ? 'up' : 'down';
}

async function readStatus({ database, redis, broker, desk }: Parts): Promise<z.output<typeof replies.status>> {
  const [consumers, pong] = await Promise.all([
    database
      .use((session) =>
        Promise.all(EFFECTS.map(async ({ name, mark }) => ({ name, ...(await readLag(session, mark)) }))),
      )
      .catch(() => undefined),
    redis.ping().catch(() => undefined),
  ]);
  return {
    servers: { mysql: health(consumers), redis: health(pong), broker: health(broker.connected) },
    queueDepth: desk.depth,
    consumers: consumers ?? [],
  };
}

export const statusRoute = route({
  method: 'GET',
  path: '/v1/admin/status',
  operationId: 'getStatus',
  access: 'operator',
  summary: "Each server's health, the queue's depth and the consumers' lag",
  replies: { 200: replies.status },
  handle: readStatus,
});

export const metricsRoute = route({
  method: 'GET',
  path: '/metrics',
  operationId: 'getMetrics',
  access: 'operator',
  summary: "This instance's metrics, for Prometheus",
  plainText: true,
  replies: { 200: z.string() },
  async handle(parts) {
    const { servers, queueDepth, consumers } = await readStatus(parts);
    metrics.queueDepth.set(queueDepth);
    for (const [server, state] of Object.entries(servers)) metrics.serverUp.set({ server }, Number(state === 'up'));
    metrics.consumerLag.reset();
    for (const { name, lagMs } of consumers) metrics.consumerLag.set({ consumer: name }, lagMs / 1000);
    return new PlainText(await registry.metrics(), registry.contentType);
  },
});
