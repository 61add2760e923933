import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { reportTrouble } from './log.ts';
import { SetupError } from './setup-error.ts';
import { TIMING } from './timing.ts';
import { waitFor } from './wait-for.ts';

export type Script<Reply> = (keys: string[], args: (string | number)[]) => Promise<Reply>;

export function createRedis(url: string, namespace: string): Redis {
  return new Redis(url, {
    // One hash tag, so that a single script can serve a group that spans sales.
    keyPrefix: `{${namespace}}:`,
    // A command runs now or fails: queued or sent again, it would run long after its caller gave up.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: TIMING.call,
    commandTimeout: TIMING.call,
    socketTimeout: TIMING.call,
    retryStrategy: (attempt) => Math.min(attempt * 50, 500),
    reconnectOnError: ({ message }) => message.startsWith('READONLY'),
    lazyConnect: true,
  });
}

export async function connectRedis(redis: Redis, signal: AbortSignal): Promise<void> {
  let wrongLogin: string | undefined;
  redis.on('error', (error: Error) => {
    if (/^(WRONGPASS|NOAUTH)/.test(error.message)) wrongLogin = error.message;
    reportTrouble('the link to Redis failed', error);
  });
  await redis.connect().catch(() => {});
  await waitFor(
    'Redis',
    async () => {
      if (wrongLogin) throw new SetupError(`Redis said: ${wrongLogin} Check the password in REDIS_URL.`);
      await redis.ping();
    },
    signal,
  );
}

/** Defines a script from Lua files, of which the earlier ones hold shared functions. */
export function defineScript<Reply>(redis: Redis, name: string, ...files: URL[]): Script<Reply> {
  redis.defineCommand(name, { lua: files.map((file) => readFileSync(file, 'utf8')).join('\n') });
  const command = Reflect.get(redis, name) as (...args: unknown[]) => Promise<Reply>;
  return (keys, args) => command.call(redis, keys.length, keys, args);
}
