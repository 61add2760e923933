import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createPool, type Pool } from 'mysql2/promise';
import pRetry from 'p-retry';
import type { BrokerName } from '../src/broker/names.ts';
import { brokerServer } from '../src/local/brokers.ts';
import { startMysql } from '../src/local/mysql.ts';
import { startRedis } from '../src/local/redis.ts';
import { Operator } from '../src/rehearsal/operator.ts';
import { compiled, runProgram, type Server, startServer } from './programs.ts';

/** As a shop would size it: the index of buyers stays in memory for the largest table that is measured. */
const MYSQL_MEGABYTES = 4096;

export interface StackOptions {
  broker: BrokerName;
  /** The folder for the service's CPU profile. */
  cpuProf?: string;
}

export interface Stack {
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

/** Starts the service with default settings on private servers. `defer` is given each step that undoes it. */
export async function startStack(
  { broker, cpuProf }: StackOptions,
  defer: (undo: () => Promise<void>) => void,
): Promise<Stack> {
  const owned = <Started extends Pick<Server, 'stop'>>(server: Started): Started => {
    defer(() => server.stop());
    return server;
  };
  const dir = await mkdtemp(join(tmpdir(), 'doorbuster-bench-'));
  defer(() => rm(dir, { recursive: true, force: true }));

  const mysql = owned(await startMysql({ dir: join(dir, 'mysql'), memoryMegabytes: MYSQL_MEGABYTES }));
  const redis = owned(await startRedis({ dir: join(dir, 'redis') }));
  const ownBroker = await brokerServer(broker, 'doorbuster')?.start({ dir: join(dir, broker) });
  if (ownBroker) owned(ownBroker);

  const settings = {
    DATABASE_URL: mysql.url,
    REDIS_URL: redis.url,
    BROKER_URL: ownBroker?.url ?? broker,
    ADMIN_TOKEN: randomUUID(),
    JWT_SECRET: randomUUID(),
    PORT: '0',
  };
  const cli = compiled('src/cli/main.js');
  await runProgram([cli, 'migrate'], settings);
  const profiling = cpuProf ? ['--cpu-prof', `--cpu-prof-dir=${cpuProf}`] : [];
  const services = new Map<string, Server>();
  async function serviceWith(changes: Record<string, string>): Promise<Server> {
    const name = JSON.stringify(changes);
    const server =
      services.get(name) ?? owned(await startServer([...profiling, cli, 'serve'], { ...settings, ...changes }));
    services.set(name, server);
    await untilReady(server.url);
    return server;
  }
  const service = await serviceWith({});

  const database = createPool(mysql.url);
  defer(() => database.end());
  return {
    service,
    serviceWith,
    settings,
    bareKoa: owned(await startServer([compiled('bench/bare-koa.js')])),
    operator: new Operator(service.url, settings.ADMIN_TOKEN),
    database,
    jwtSecret: settings.JWT_SECRET,
    adminToken: settings.ADMIN_TOKEN,
    redisUrl: redis.url,
    pids: {
      service: service.pid,
      MySQL: mysql.pid,
      Redis: redis.pid,
      ...(ownBroker && { broker: ownBroker.pid }),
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
