import { z } from 'zod';
import { BROKER_URL_ADVICE, defaultSweepSeconds, isBrokerUrl } from './broker/url.ts';
import { parseRedisUrl, redisUrlExample } from './redis/url.ts';
import { SetupError } from './setup-error.ts';

const MAKE_SECRET = 'Make one with "openssl rand -hex 32"';

const JWT_SECRET_ADVICE =
  "Set it to the HS256 secret, of 16 characters or more, with which your shop signs buyers' tokens; or set JWKS_URL";
const WEBHOOK_SECRET_ADVICE =
  'Set it to "whsec_" and 24 or more random bytes in base64, as from "openssl rand -base64 32"';

const STRIPE_KEY_ADVICE = 'Set it to a secret key of your Stripe account, which begins with "sk_" or "rk_"';
const STRIPE_SECRET_ADVICE =
  'Set it to the signing secret of the webhook endpoint at Stripe, which begins with "whsec_"';

const SWEEP_ADVICE = 'Set it to a whole number from 1 to 86400, or leave it out for 60 with RocketMQ and 10 otherwise';

const ENCODING_ADVICE = 'URL-encode its password, so that % is %25, # is %23 and / is %2F';

function url(example: string, protocol: RegExp): z.ZodURL {
  return z.url({ protocol, hostname: /./, error: `Set it to a URL such as ${example}, with any password URL-encoded` });
}

function redisAdvice({ input }: { input?: unknown }): string {
  return `Set it to a URL such as ${redisUrlExample(String(input))}, with any password URL-encoded`;
}

function parses(parse: (text: string) => unknown): (text: string) => boolean {
  return (text) => {
    try {
      parse(text);
      return true;
    } catch {
      return false;
    }
  };
}

function webUrl(example: string): z.ZodURL {
  return url(example, /^https?$/).regex(/^[^/]*\/\/[^/@]+(\/|$)/, { error: 'Leave the user and password out of it' });
}

function wholeNumber(min: number, max: number, fallback: number): z.ZodDefault<z.ZodCoercedNumber> {
  const error = `Set it to a whole number from ${min} to ${max}, or leave it out for ${fallback}`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error }).default(fallback);
}

function secret(error: string): z.ZodString {
  return z.string({ error }).min(16, { error });
}

/** Anyone can read a public key, and could sign tokens with it as the secret. */
function jwtSecret(error: string): z.ZodOptional<z.ZodString> {
  return secret(error)
    .refine((text) => !/-----BEGIN |"kty"/.test(text), { error: 'It looks like a key. For public keys, set JWKS_URL' })
    .optional();
}

const webhookSecret = z
  .string({ error: WEBHOOK_SECRET_ADVICE })
  .regex(/^(whsec_)?(?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/)
  .optional();

const databaseSettings = z.object({
  DATABASE_URL: url('mysql://user:password@127.0.0.1:3306/doorbuster', /^mysql$/)
    .refine(parses(decodeURIComponent), { error: ENCODING_ADVICE })
    .regex(/^mysql:\/\/[^/?#]*([/?][^#@]*)?$/i, { error: ENCODING_ADVICE })
    .regex(/\/\/.*\/[^/?]/, {
      error: 'End it with the name of the database, as in mysql://user:password@127.0.0.1:3306/doorbuster',
    })
    // The driver would ignore another client's option, such as ssl-mode, and go on in the clear.
    .refine((text) => !/[?&](?!ssl=(true|unverified|false)(&|$))[^=&]*(ssl|tls)/i.test(text), {
      error: 'For TLS end it with ?ssl=true, or with ?ssl=unverified to accept any certificate',
    }),
  SWEEP_AFTER_SECONDS: z.coerce
    .number({ error: SWEEP_ADVICE })
    .int({ error: SWEEP_ADVICE })
    .min(1, { error: SWEEP_ADVICE })
    .max(86_400, { error: SWEEP_ADVICE }),
});

const settings = databaseSettings.extend({
  HOST: z.string().default('127.0.0.1'),
  PORT: wholeNumber(0, 65_535, 3000),
  REDIS_URL: z.string({ error: redisAdvice }).refine(parses(parseRedisUrl), { error: redisAdvice }),
  BROKER_URL: z.string({ error: BROKER_URL_ADVICE }).refine(isBrokerUrl, { error: BROKER_URL_ADVICE }),
  ADMIN_TOKEN: secret(`Set it to the operator's token, of 16 characters or more. ${MAKE_SECRET}`).regex(/^[!-~]*$/, {
    error: `It travels in a header, so use ASCII with no spaces. ${MAKE_SECRET}`,
  }),
  JWT_SECRET: jwtSecret(JWT_SECRET_ADVICE),
  JWT_SECRET_PREVIOUS: jwtSecret('Set it to what JWT_SECRET was before, or leave it out'),
  JWKS_URL: webUrl('https://login.example.com/.well-known/jwks.json').optional(),
  JWT_ISSUER: z.string().optional(),
  JWT_AUDIENCE: z.string().optional(),
  CORS_ORIGINS: z
    .string()
    .transform((list) => list.split(/[\s,]+/).filter(Boolean))
    .refine(
      (list) =>
        list.every((entry) => entry === '*' || (/^https?:\/\/[^/?#*@]+\/?$/i.test(entry) && URL.canParse(entry))),
      {
        error: 'Set it to origins with commas between, such as https://shop.example.com,http://localhost:5173',
      },
    )
    .transform((list) => list.map((entry) => (entry === '*' ? entry : new URL(entry).origin)))
    .default([]),
  WEBHOOK_URL: url('https://shop.example.com/doorbuster-events', /^https?$/)
    .refine(
      parses((text) => decodeURIComponent(new URL(text).username + new URL(text).password)),
      { error: ENCODING_ADVICE },
    )
    .optional(),
  WEBHOOK_SECRET: webhookSecret,
  WEBHOOK_SECRET_PREVIOUS: webhookSecret,
  BROKER_EVENTS: z.stringbool({ error: 'Set it to on or off' }).default(false),
  STOREFRONT: z.stringbool({ error: 'Set it to on or off' }).default(true),
  WARM_UP: z.stringbool({ error: 'Set it to on or off' }).default(true),
  LOGIN_URL: webUrl('https://shop.example.com/login').optional(),
  CHECKOUT_URL: webUrl('https://shop.example.com/checkout').optional(),
  CART_CHECKOUT_URL: webUrl('https://shop.example.com/cart-checkout').optional(),
  STRIPE_SECRET_KEY: z
    .string()
    .regex(/^[sr]k_\w+$/, { error: STRIPE_KEY_ADVICE })
    .optional(),
  STRIPE_WEBHOOK_SECRET: z
    .string()
    .regex(/^whsec_\S{16,}$/, { error: STRIPE_SECRET_ADVICE })
    .optional(),
  STRIPE_API_URL: webUrl('https://api.stripe.com')
    .regex(/^[^/]*\/\/[^/]+\/?$/, { error: 'Leave the path out of it' })
    .optional(),
  PUBLIC_URL: webUrl('https://sale.example.com').optional(),
  NAMESPACE: z
    .string()
    .regex(/^[\w-]{1,64}$/, { error: 'Use up to 64 letters, digits, hyphens and underscores' })
    .default('doorbuster'),
  RETENTION_DAYS: wholeNumber(1, 36_500, 30),
  DATABASE_POOL_SIZE: wholeNumber(2, 1000, 10),
  QUEUE_SIZE: wholeNumber(1, 1_000_000, 10_000),
  MAX_ORDERS_PER_SECOND: wholeNumber(0, 1_000_000, 0),
  BUYER_RATE_LIMIT: wholeNumber(0, 1_000_000, 20),
  ADDRESS_RATE_LIMIT: wholeNumber(0, 1_000_000, 100),
  // Longer than a load balancer's usual minute, so that it is not we who close a connection as it is reused.
  KEEP_ALIVE_SECONDS: wholeNumber(1, 86_400, 65),
  TRUST_PROXY: wholeNumber(0, 10, 0),
  LOG_LEVEL: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'], { error: 'Set it to debug, info, warn, error or silent' })
    .default('info'),
});

export type DatabaseSettings = z.output<typeof databaseSettings>;
export type Settings = z.output<typeof settings>;

type Given = Record<string, string>;

/** What a setting needs of the others. */
function adviceAcross(given: Given): [name: string, advice: string][] {
  const rules: [broken: unknown, name: string, advice: string][] = [
    [!given.JWT_SECRET && !given.JWKS_URL, 'JWT_SECRET', JWT_SECRET_ADVICE],
    [given.JWT_SECRET && given.JWKS_URL, 'JWT_SECRET', 'Set either it or JWKS_URL, not both'],
    [given.JWKS_URL && !given.JWT_ISSUER, 'JWT_ISSUER', "JWKS_URL needs it: set it to the tokens' iss"],
    [
      given.JWKS_URL && !given.JWT_AUDIENCE,
      'JWT_AUDIENCE',
      "JWKS_URL needs it: set it to the tokens' aud, or their client_id or azp if they have no aud",
    ],
    [given.WEBHOOK_URL && !given.WEBHOOK_SECRET, 'WEBHOOK_SECRET', WEBHOOK_SECRET_ADVICE],
    [
      given.JWT_SECRET_PREVIOUS && given.JWKS_URL,
      'JWT_SECRET_PREVIOUS',
      'It goes with JWT_SECRET. With JWKS_URL, publish both keys there',
    ],
    [
      given.BROKER_URL === 'embedded' && settings.shape.BROKER_EVENTS.safeParse(given.BROKER_EVENTS).data,
      'BROKER_EVENTS',
      'It needs RocketMQ or RabbitMQ in BROKER_URL',
    ],
    [given.STRIPE_SECRET_KEY && !given.STRIPE_WEBHOOK_SECRET, 'STRIPE_WEBHOOK_SECRET', STRIPE_SECRET_ADVICE],
    [given.STRIPE_WEBHOOK_SECRET && !given.STRIPE_SECRET_KEY, 'STRIPE_SECRET_KEY', STRIPE_KEY_ADVICE],
    [
      given.STRIPE_SECRET_KEY && !given.PUBLIC_URL,
      'PUBLIC_URL',
      'Stripe sends buyers back to it: set it to the address at which they reach this service',
    ],
  ];
  return rules.filter(([broken]) => broken).map(([, name, advice]) => [name, advice]);
}

function read<T>(schema: z.ZodType<T>, env: NodeJS.ProcessEnv, across?: typeof adviceAcross): T {
  // An env file from Windows, or a secret read from a file, ends in a line break; `NAME=` means not set.
  const given: Given = {};
  for (const [name, value] of Object.entries(env)) if (value?.trim()) given[name] = value.trim();
  given.SWEEP_AFTER_SECONDS ??= String(defaultSweepSeconds(given.BROKER_URL));
  const result = schema.safeParse(given);
  const advice = new Map(across?.(given));
  for (const { path, message } of result.error?.issues ?? []) {
    if (!advice.has(String(path[0]))) advice.set(String(path[0]), message);
  }
  if (result.success && advice.size === 0) return result.data;
  const lines = [...advice].map(([name, text]) => `${name} is ${name in given ? 'not valid' : 'not set'}. ${text}.`);
  throw new SetupError(lines.join('\n'));
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  return read(settings, env, adviceAcross);
}

export function readDatabaseSettings(env: NodeJS.ProcessEnv): DatabaseSettings {
  return read(databaseSettings, env);
}
