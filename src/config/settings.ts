import { z } from 'zod';
import { SetupError } from '../common/setup-error.ts';

const MAKE_SECRET = 'Make one with "openssl rand -hex 32"';

function url(example: string, protocol: RegExp): z.ZodURL {
  return z.url({ protocol, hostname: /./, error: `Set it to a URL such as ${example}, with any password URL-encoded` });
}

function wholeNumber(min: number, max: number, fallback: number): z.ZodDefault<z.ZodCoercedNumber> {
  const error = `Set it to a whole number from ${min} to ${max}, or leave it out for ${fallback}`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error }).default(fallback);
}

function secret(error: string): z.ZodString {
  return z.string({ error }).min(16, { error });
}

const databaseSettings = z.object({
  DATABASE_URL: url('mysql://user:password@127.0.0.1:3306/doorbuster', /^mysql$/).regex(/\/\/.*\/[^/?]/, {
    error: 'End it with the name of the database, as in mysql://user:password@127.0.0.1:3306/doorbuster',
  }),
  SWEEP_AFTER_SECONDS: wholeNumber(1, 86_400, 10),
});

const settings = databaseSettings.extend({
  HOST: z.string().default('127.0.0.1'),
  PORT: wholeNumber(0, 65_535, 3000),
  REDIS_URL: url('redis://:password@127.0.0.1:6379', /^rediss?$/),
  BROKER_URL: z
    .string({ error: 'Set it to rocketmq://host:port, or to "embedded" for no broker' })
    .regex(/^(embedded|rocketmq:\/\/[^/@\s]+:\d+\/?)$/),
  ADMIN_TOKEN: secret(`Set it to the operator's token, of 16 characters or more. ${MAKE_SECRET}`).regex(/^[!-~]*$/, {
    error: `It travels in a header, so use ASCII with no spaces. ${MAKE_SECRET}`,
  }),
  JWT_SECRET: secret("Set it to the HS256 secret, of 16 characters or more, with which your shop signs buyers' tokens"),
  JWT_ISSUER: z.string().optional(),
  JWT_AUDIENCE: z.string().optional(),
  NAMESPACE: z
    .string()
    .regex(/^[\w-]{1,64}$/, { error: 'Use up to 64 letters, digits, hyphens and underscores' })
    .default('doorbuster'),
  DATABASE_POOL_SIZE: wholeNumber(2, 1000, 10),
  QUEUE_SIZE: wholeNumber(1, 1_000_000, 20_000),
  LOG_LEVEL: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'], { error: 'Set it to debug, info, warn, error or silent' })
    .default('info'),
});

export type DatabaseSettings = z.output<typeof databaseSettings>;
export type Settings = z.output<typeof settings>;

function read<T>(schema: z.ZodType<T>, env: NodeJS.ProcessEnv): T {
  // An env file from Windows, or a secret read from a file, ends in a line break; `NAME=` means not set.
  const given: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) if (value?.trim()) given[name] = value.trim();
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const advice = new Map(result.error.issues.toReversed().map(({ path, message }) => [String(path[0]), message]));
  throw new SetupError(
    [...advice]
      .reverse()
      .map(([name, message]) => `${name} is ${name in given ? 'not valid' : 'not set'}. ${message}.`)
      .join('\n'),
  );
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  return read(settings, env);
}

export function readDatabaseSettings(env: NodeJS.ProcessEnv): DatabaseSettings {
  return read(databaseSettings, env);
}
