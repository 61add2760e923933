import { join, resolve } from 'node:path';
import type { BrokerName } from '../../infra/broker/names.ts';
import { SetupError } from '../../infra/setup-error.ts';
import { brokerServer } from './brokers.ts';
import { failureWithLog } from './child.ts';
import { formatEnvFile } from './env-file.ts';
import { keptSecret, writePrivateFile } from './files.ts';
import { tryLock, type Unlock } from './lock.ts';
import { startMysql } from './mysql.ts';
import { startRedis } from './redis.ts';
import { type PrivateServer, type Starter, serverLog } from './server.ts';

export interface StackOptions {
  env: NodeJS.ProcessEnv;
  /** Takes precedence over BROKER_URL. */
  broker: BrokerName | undefined;
}

export interface Stack {
  /** The servers' URLs and the secrets, whether given or made. */
  env: Record<string, string>;
  dataDir: string;
  /** Writes DATA_DIR/env: the stack's own `env`, and these settings over it. */
  saveEnv(extra: Record<string, string>): Promise<void>;
  /** Rejects when a private server dies by itself. */
  failed: Promise<never>;
  stop(): Promise<void>;
}

// Enough to settle a tie with another start, or to outlast a holder that was just killed.
const LOCK_ATTEMPTS = 10;

/** Starts a private server for each one that `env` does not name. */
export async function startStack({ env, broker }: StackOptions): Promise<Stack> {
  const dataDir = resolve(env.DATA_DIR || '.doorbuster');
  const unlock = await claim(dataDir);
  const running: { name: string; dir: string; server: PrivateServer }[] = [];
  let stopping: Promise<void> | undefined;

  async function start(name: string, starter: Starter): Promise<string> {
    const dir = join(dataDir, name.toLowerCase());
    const server = await starter({ dir });
    running.push({ name, dir, server });
    return server.url;
  }

  function stop(): Promise<void> {
    stopping ??= Promise.all(running.map(({ server }) => server.stop())).then(unlock);
    return stopping;
  }

  const ownBroker = broker && brokerServer(broker, env.NAMESPACE || 'doorbuster');
  const wanted = {
    DATABASE_URL: env.DATABASE_URL || start('MySQL', startMysql),
    REDIS_URL: env.REDIS_URL || start('Redis', startRedis),
    BROKER_URL: ownBroker ? start(ownBroker.title, ownBroker.start) : broker || env.BROKER_URL || 'embedded',
    ADMIN_TOKEN: env.ADMIN_TOKEN || keptSecret(join(dataDir, 'admin-token')),
    JWT_SECRET: env.JWT_SECRET || (env.JWKS_URL ? undefined : keptSecret(join(dataDir, 'jwt-secret'))),
  };
  const settings: Record<string, string> = {};
  // Wait for every start, even after one has failed, or a slower server would be left running.
  const outcomes = await Promise.allSettled(
    Object.entries(wanted).map(async ([name, pending]) => {
      const value = await pending;
      if (value) settings[name] = value;
    }),
  );
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) {
    await stop();
    throw failure.reason;
  }

  const failed = new Promise<never>((_, reject) => {
    for (const { name, dir, server } of running) {
      void server.exited.then(() => {
        if (!stopping) reject(failureWithLog(`The private ${name} stopped`, serverLog(dir)));
      });
    }
  });
  // A caller need not watch it.
  failed.catch(() => {});

  return {
    env: settings,
    dataDir,
    saveEnv: async (extra) => writePrivateFile(join(dataDir, 'env'), formatEnvFile({ ...settings, ...extra })),
    failed,
    stop,
  };
}

async function claim(dataDir: string): Promise<Unlock> {
  // This makes DATA_DIR with mode 700. One that exists may be shared, so its mode is left alone.
  const unlock = await tryLock(dataDir, LOCK_ATTEMPTS).catch((error: Error) => {
    throw new SetupError(`DATA_DIR must be a folder that you can write to: ${error.message}`);
  });
  if (unlock) return unlock;
  throw new SetupError(`Another Doorbuster is running on ${dataDir}. Stop it, or set DATA_DIR to another folder.`);
}
