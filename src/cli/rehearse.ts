import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { requireCurrentSchema } from '../../db/schema.ts';
import { LIMITS } from '../domain/limits.ts';
import type { BrokerName } from '../infra/broker/names.ts';
import { readSettings, type Settings } from '../infra/settings.ts';
import { SetupError } from '../infra/setup-error.ts';
import { readIfPresent } from '../tools/dev-stack/files.ts';
import { withChaosStack } from '../tools/load-test/chaos-stack.ts';
import { type RehearsalPlan, rehearse } from '../tools/load-test/rehearse.ts';
import { type Report, reportText } from '../tools/load-test/report.ts';
import { migrateAt } from './migrate.ts';
import { withDatabase } from './with-database.ts';

const REQUIRED_SETTINGS = ['DATABASE_URL', 'REDIS_URL', 'BROKER_URL', 'ADMIN_TOKEN', 'JWT_SECRET', 'JWKS_URL'];
const MOST_BUYERS = 10_000_000;
const MOST_SALES = 50;
const MOST_CONNECTIONS = 20_000;
/** Enough for every kill to have a wave of buyers. */
const FEWEST_FOR_CHAOS = 20;

interface Options {
  url?: string;
  buyers: string;
  units?: string;
  sales: string;
  lines: string;
  connections: string;
  draw?: boolean;
  json?: boolean;
  keep?: boolean;
  chaos?: boolean;
  broker?: BrokerName;
}

type Crowd = Pick<
  RehearsalPlan,
  'buyers' | 'units' | 'sales' | 'lines' | 'isDraw' | 'connections' | 'signal' | 'keep' | 'onOpen'
>;

export async function rehearseCommand(options: Options): Promise<void> {
  if (options.broker && !options.chaos) throw new SetupError('--broker needs --chaos: a running instance has its own.');
  const fewest = options.chaos ? FEWEST_FOR_CHAOS : 1;
  const buyers = wholeNumber('--buyers', options.buyers, fewest, MOST_BUYERS);
  const lines = wholeNumber('--lines', options.lines, 1, LIMITS.cartLines);
  const sales = Math.max(lines, wholeNumber('--sales', options.sales, 1, MOST_SALES));
  const usualUnits = options.chaos ? lines * Math.max(fewest, Math.floor(buyers / 2)) : 20;
  const units = wholeNumber('--units', options.units ?? String(usualUnits), fewest * lines, MOST_BUYERS);
  const connections = wholeNumber('--connections', options.connections, 1, MOST_CONNECTIONS);

  const interruption = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort());
  // `dev` runs this for its console, which is to show the sale. When `dev` ends, so does its crowd.
  process.on('disconnect', () => interruption.abort());
  const onOpen = (saleId: string): unknown => process.send?.(saleId);
  const crowd = {
    buyers,
    units,
    sales,
    lines,
    isDraw: options.draw === true,
    connections,
    keep: options.keep === true,
    onOpen,
    signal: interruption.signal,
  };
  try {
    const report = await (options.chaos ? inChaos(crowd, options.broker) : onDeployment(crowd, options.url));
    console.log(options.json ? JSON.stringify(report) : reportText(report));
    if (!report.ok) process.exitCode = 1;
  } catch (error) {
    if (!interruption.signal.aborted || (error as Error).name !== 'AbortError') throw error;
    console.error('Interrupted.');
    process.exitCode = 130;
  }
}

function wholeNumber(option: string, text: string, min: number, max: number): number {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new SetupError(`${option} must be a whole number from ${min} to ${max}, not "${text}".`);
}

async function onDeployment(crowd: Crowd, given: string | undefined): Promise<Report> {
  const saved = REQUIRED_SETTINGS.some((name) => process.env[name])
    ? undefined
    : await readIfPresent(join(process.env.DATA_DIR || '.doorbuster', 'env'));
  const settings = readSettings(saved ? (parseEnv(saved) as NodeJS.ProcessEnv) : process.env);
  const { HOST, PORT } = settings;
  const url = given ?? `http://${HOST.includes(':') ? `[${HOST}]` : HOST}:${PORT}`;
  if (/^https:/i.test(url)) {
    throw new SetupError(`A rehearsal does not speak https. Give --url an instance's own http address, not ${url}.`);
  }
  if (!/^http:\/\//i.test(url) || !URL.canParse(url)) {
    throw new SetupError(`--url must be an address such as http://127.0.0.1:3000, not "${url}".`);
  }
  return rehearseOn(settings, { ...crowd, urls: [url], victims: [] });
}

function inChaos(crowd: Crowd, broker: BrokerName = 'rocketmq'): Promise<Report> {
  console.error(`Starting a private stack (broker: ${broker}).`);
  return withChaosStack(async (stack) => {
    const env = await stack.startServers(broker);
    crowd.signal.throwIfAborted();
    await migrateAt(env.DATABASE_URL);
    const urls = await stack.startInstances(env);
    return rehearseOn(readSettings(env), { ...crowd, urls, victims: stack.victims });
  });
}

function rehearseOn(settings: Settings, plan: Crowd & Pick<RehearsalPlan, 'urls' | 'victims'>): Promise<Report> {
  if (!settings.JWT_SECRET) {
    throw new SetupError(
      "With JWKS_URL only your login can sign buyers' tokens. Start an extra instance on the same servers, out of " +
        "the public's reach, with a JWT_SECRET in place of JWKS_URL. Then rehearse with that instance's settings.",
    );
  }
  const login = { jwtSecret: settings.JWT_SECRET, issuer: settings.JWT_ISSUER, audience: settings.JWT_AUDIENCE };
  const { ADMIN_TOKEN: adminToken, SWEEP_AFTER_SECONDS: sweepAfterSeconds } = settings;
  return withDatabase(settings.DATABASE_URL, async (database) => {
    await requireCurrentSchema(database);
    return rehearse(database, { ...plan, login, adminToken, sweepAfterSeconds });
  });
}
