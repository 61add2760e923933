import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createConnection, createPool, type Pool } from 'mysql2/promise';
import pRetry from 'p-retry';
import { type BrokerName, eventTopicOf, topicOf } from '../src/infra/broker/names.ts';
import { startMysql } from '../src/tools/dev-stack/mysql.ts';
import { startRabbitMq } from '../src/tools/dev-stack/rabbitmq.ts';
import { startRedis } from '../src/tools/dev-stack/redis.ts';
import { startRocketMq } from '../src/tools/dev-stack/rocketmq.ts';
import type { PrivateServer } from '../src/tools/dev-stack/server.ts';
import { type Build, WORK_TREE } from './builds.ts';
import { Operator } from './operator.ts';
import { compiled, runProgram, type Server, startServer } from './programs.ts';

/** As a shop would size it: the index of buyers stays in memory for the largest table that is measured. */
const MYSQL_MEGABYTES = 4096;

export interface StackOptions {
  broker: BrokerName;
  /** The folder for the service's CPU profile. */
  cpuProf?: string;
}

export interface Stack {
  build: Build;
  service: Server;
  /** Another instance on the same servers, started at the first call. */
  serviceWith(changes: Record<string, string>): Promise<Server>;
  settings: Record<string, string>;
  bareKoa: Server;
  operator: Operator;
  database: Pool;
  jwtSecret: string;
  adminToken: string;
  redisUrl: string;
  /** The processes whose CPU time is reported, by name. */
  pids: Record<string, number>;
}

type Defer = (undo: () => Promise<void>) => void;

/** What the builds of one scenario share, so that neither has a faster server than the other. */
interface Servers {
  mysql: PrivateServer;
  redis: PrivateServer;
  broker: PrivateServer | undefined;
  bareKoa: Server;
}

/** Starts each build with default settings on private servers. `defer` is given each step that undoes it. */
export async function startStacks(options: StackOptions, builds: Build[], defer: Defer): Promise<Stack[]> {
  const dir = await mkdtemp(join(tmpdir(), 'doorbuster-bench-'));
  defer(() => rm(dir, { recursive: true, force: true }));
  const broker = await startBroker(options.broker, join(dir, options.broker), builds.map(namespaceOf));
  const servers = {
    broker: broker && owned(broker, defer),
    mysql: owned(await startMysql({ dir: join(dir, 'mysql'), memoryMegabytes: MYSQL_MEGABYTES }), defer),
    redis: owned(await startRedis({ dir: join(dir, 'redis') }), defer),
    bareKoa: owned(await startServer([compiled('bench/bare-koa.js')]), defer),
  };
  const stacks: Stack[] = [];
  for (const build of builds) stacks.push(await startBuild(options, build, servers, defer));
  return stacks;
}

function owned<Started extends Pick<Server, 'stop'>>(server: Started, defer: Defer): Started {
  defer(() => server.stop());
  return server;
}

/** Names a build's database, topic and Redis keys. The names are of one length, as they travel in every message. */
function namespaceOf(build: Build): string {
  return build === WORK_TREE ? 'doorbuster' : 'comparison';
}

async function startBroker(name: BrokerName, dir: string, namespaces: string[]): Promise<PrivateServer | undefined> {
  if (name === 'rocketmq')
    return startRocketMq({ dir, topics: namespaces.map(topicOf), normalTopics: namespaces.map(eventTopicOf) });
  return name === 'rabbitmq' ? startRabbitMq({ dir }) : undefined;
}

async function startBuild(options: StackOptions, build: Build, servers: Servers, defer: Defer): Promise<Stack> {
  const { mysql, redis, broker, bareKoa } = servers;
  const namespace = namespaceOf(build);
  const connection = await createConnection(mysql.url);
  await connection.query('CREATE DATABASE IF NOT EXISTS ??', [namespace]).finally(() => connection.end());
  const settings = {
    NAMESPACE: namespace,
    DATABASE_URL: Object.assign(new URL(mysql.url), { pathname: namespace }).href,
    REDIS_URL: redis.url,
    BROKER_URL: broker?.url ?? options.broker,
    ADMIN_TOKEN: randomUUID(),
    JWT_SECRET: randomUUID(),
    PORT: '0',
  };
  await runProgram([build.cli, 'migrate'], settings);

  const profiles = options.cpuProf && join(options.cpuProf, build === WORK_TREE ? '' : build.name);
  const serve = [...(profiles ? ['--cpu-prof', `--cpu-prof-dir=${profiles}`] : []), build.cli, 'serve'];
  const services = new Map<string, Server>();
  async function serviceWith(changes: Record<string, string>): Promise<Server> {
    const name = JSON.stringify(changes);
    const server = services.get(name) ?? owned(await startServer(serve, { ...settings, ...changes }), defer);
    services.set(name, server);
    await untilReady(server.url);
    return server;
  }
  const service = await serviceWith({});

  const database = createPool(settings.DATABASE_URL);
  defer(() => database.end());
  return {
    build,
    service,
    serviceWith,
    settings,
    bareKoa,
    operator: new Operator(service.url, settings.ADMIN_TOKEN),
    database,
    jwtSecret: settings.JWT_SECRET,
    adminToken: settings.ADMIN_TOKEN,
    redisUrl: redis.url,
    pids: {
      service: service.pid,
      MySQL: mysql.pid,
      Redis: redis.pid,
      ...(broker && { broker: broker.pid }),
      'load generator': process.pid,
    },
  };
}

async function untilReady(url: string): Promise<void> {
  await pRetry(
    async () => {
      const response = await fetch(new URL('/readyz', url), { signal: AbortSignal.timeout(5000) });
      if (!response.ok) throw new Error(`The service is not ready: ${await response.text()}`);
    },
    { retries: 300, factor: 1, minTimeout: 200 },
  );
}
