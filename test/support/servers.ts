import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import type { BrokerName } from '../../src/infra/broker/names.ts';
import { startMysql } from '../../src/tools/dev-stack/mysql.ts';
import { startRabbitMq } from '../../src/tools/dev-stack/rabbitmq.ts';
import { startRedis } from '../../src/tools/dev-stack/redis.ts';
import { startRocketMq } from '../../src/tools/dev-stack/rocketmq.ts';
import { FaultProxy } from './fault-proxy.ts';

/** The first start on a machine installs the servers. */
export const INSTALL_MS = 15 * 60_000;

// A running RocketMQ takes no new topics, so each deployment that may use it is given one of these.
const NAMESPACES = Array.from({ length: 192 }, (_, index) => `shop${index}`);
const unusedNamespaces = [...NAMESPACES];
const cleanUps: (() => Promise<unknown>)[] = [];
let namespacesWithoutTopic = 0;

export function takeNamespace(broker: BrokerName = 'rocketmq') {
  if (broker === 'embedded') return `embedded${namespacesWithoutTopic++}`;
  const namespace = unusedNamespaces.shift();
  if (!namespace) throw new Error('Every topic has been used: lengthen NAMESPACES.');
  return namespace;
}

/** A folder that is removed when the run ends. */
export async function temporaryDir() {
  const dir = await mkdtemp(join(tmpdir(), 'doorbuster-test-'));
  cleanUps.push(() => rm(dir, { recursive: true, force: true }));
  return dir;
}

/** Starts a server the first time that a test asks for it, and keeps it until the run ends. */
function shared<T extends { stop(): Promise<unknown> }>(start: (dir: string) => Promise<T>) {
  let server: Promise<T> | undefined;
  return () =>
    (server ??= temporaryDir().then(async (dir) => {
      const started = await start(dir);
      cleanUps.push(() => started.stop());
      return started;
    }));
}

export const sharedMysql = shared((dir) => startMysql({ dir }));
export const sharedRedis = shared((dir) => startRedis({ dir }));
export const sharedRabbitMq = shared((dir) => startRabbitMq({ dir }));

/** Clients go to the port that the broker advertises, whatever they were given, so its proxy is always in place. */
export const sharedRocketMq = shared(async (dir) => {
  const port = await getPort();
  const proxy = await FaultProxy.open(`rocketmq://127.0.0.1:${port}`);
  cleanUps.push(() => proxy.close());
  const server = await startRocketMq({
    dir,
    port,
    advertisedPort: proxy.port,
    topics: NAMESPACES.map((namespace) => `${namespace}-stock`),
    normalTopics: NAMESPACES.map((namespace) => `${namespace}-events`),
  });
  return { url: proxy.url, proxy, stop: () => server.stop() };
});

export async function sharedBrokerUrl(name: BrokerName) {
  return name === 'embedded' ? name : (await { rocketmq: sharedRocketMq, rabbitmq: sharedRabbitMq }[name]()).url;
}

export function sharedServers(broker: BrokerName = 'rocketmq') {
  return Promise.all([sharedMysql(), sharedRedis(), sharedBrokerUrl(broker)]);
}

export async function stopServers() {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
}
