// V8 compiles code only after it has run thousands of times, and a sale is decided in its first second. So before an
// instance reports ready, it rushes a sale of its own through a private copy of its routes. The sale and its orders
// are never committed, and the counts go to metrics that nobody reads. Its messages do go through the broker, whose code
// and client start cold too. They name stock logs that nobody else can see, so the consumers do nothing with them.

import { randomBytes } from 'node:crypto';
import { Registry } from 'prom-client';
import { v4, v7 } from 'uuid';
import { insertItem } from '../../../db/items.ts';
import { insertRehearsals, REHEARSAL_SKU, type Rehearsal } from '../../../db/rehearsals.ts';
import { UncommittedDatabase } from '../../../db/uncommitted-database.ts';
import { KnownSales } from '../../../producers/known-sales.ts';
import { itemRoutes } from '../../features/catalog/item-routes.ts';
import { publicRoutes } from '../../features/catalog/public-routes.ts';
import { PublicSaleCache } from '../../features/catalog/public-sale-cache.ts';
import { saleRoutes } from '../../features/catalog/sale-routes.ts';
import { healthRoutes, NOT_READY } from '../../features/maintenance/health-routes.ts';
import { OrderQueue } from '../../features/ordering/order-queue.ts';
import { orderingRoutes } from '../../features/ordering/routes.ts';
import { createApp } from '../../http/app.ts';
import { createAuthenticate } from '../../http/authenticate.ts';
import { connectionCapacity, HttpServer } from '../../http/server.ts';
import { createTokenVerifiers } from '../../http/token-verifiers.ts';
import { describe, log } from '../../infra/log.ts';
import { LiveStats } from '../../infra/metrics/live-stats.ts';
import { createOrderMetrics, metrics } from '../../infra/metrics/metrics.ts';
import { Telemetry } from '../../infra/metrics/telemetry.ts';
import type { Services } from '../../service.ts';
import { LOOPBACK } from '../dev-stack/port.ts';
import { rush } from '../load-test/rush.ts';
import { SHAPES, shapeOf, traffic } from './traffic.ts';

/** The short rounds come first, each with its own routes and shapes. */
const BUYERS_BY_ROUND = [...Array<number>(SHAPES).fill(40), 20_000];
const ROUND_SECONDS = 4;
const LONGEST_MS = 15_000;
const MOST_CONNECTIONS = 1024;

async function insertSale(database: UncommittedDatabase, units: number): Promise<Rehearsal> {
  const sale = { id: v7(), sku: `${REHEARSAL_SKU}${v4()}` };
  await database.use((session) => insertRehearsals(session, [sale], { units, lines: 1, isDraw: false }));
  return sale;
}

async function insertSpareItem(database: UncommittedDatabase, stock: number): Promise<string> {
  const item = { sku: v4(), name: 'Spare item', stock, description: null, imageUrl: null, listPrice: null };
  await database.use((session) => insertItem(session, item));
  return item.sku;
}

/** Resolves to the number of orders that were made. */
async function rushOnce(
  services: Services,
  database: UncommittedDatabase,
  round: number,
  signal: AbortSignal,
): Promise<number> {
  const { redis, clock, keys, rateLimits } = services;
  const buyers = BUYERS_BY_ROUND[round] as number;
  const sales = { open: await insertSale(database, buyers), soldOut: await insertSale(database, 1) };
  const spareSku = await insertSpareItem(database, buyers);

  const [jwtSecret, adminToken] = [randomBytes(32).toString('hex'), randomBytes(32).toString('hex')];
  const secrets = { JWKS_URL: undefined, JWT_SECRET: jwtSecret, ADMIN_TOKEN: adminToken };
  const settings = { ...shapeOf(round), ...services.settings, ...secrets };
  const telemetry = new Telemetry(new LiveStats(redis, clock), createOrderMetrics(new Registry()));
  const own = { database, telemetry, knownSales: new KnownSales() };
  const pipeline = { ...shapeOf(round), ...services, ...own };
  const orderQueue = new OrderQueue(pipeline, buyers, Number.POSITIVE_INFINITY);
  const app = createApp({
    routes: [
      ...orderingRoutes({ ...pipeline, orderQueue }),
      ...publicRoutes({ clock, publicSales: new PublicSaleCache(database, clock) }),
      ...itemRoutes(pipeline),
      ...saleRoutes(pipeline),
      ...healthRoutes({ isReady: () => false }),
    ],
    authenticate: createAuthenticate(createTokenVerifiers(settings), keys, rateLimits),
    settings,
    otherwise: NOT_READY,
  });
  const server = new HttpServer((request, response) => {
    for (const each of [request, request.socket]) Object.assign(each, shapeOf(round));
    app(request, response);
  }, settings);
  const url = await server.listen(LOOPBACK, 0);
  try {
    const login = { jwtSecret, issuer: settings.JWT_ISSUER, audience: settings.JWT_AUDIENCE };
    const requests = traffic({ url, login, adminToken, spareSku, ...sales }, buyers);
    // Each connection takes two of this process's files.
    const connections = Math.min(
      buyers,
      MOST_CONNECTIONS,
      Math.ceil(connectionCapacity(settings.DATABASE_POOL_SIZE) / 4),
    );
    const time = { seconds: ROUND_SECONDS, drainSeconds: ROUND_SECONDS, signal };
    const { statuses, unanswered } = await rush({ url, requests, connections, ...time });
    if (unanswered > 0 || [...statuses.keys()].some((status) => status >= 500))
      throw new Error('Some of its orders failed');
    return statuses.get(201) ?? 0;
  } finally {
    await Promise.all([server.drain(), orderQueue.drain()]);
  }
}

/** It never rejects: an instance that could not warm up is slower at first, and as correct. */
export async function warmUp(services: Services, signal: AbortSignal): Promise<void> {
  const began = performance.now();
  const database = new UncommittedDatabase(services.settings.DATABASE_URL);
  let orders = 0;
  try {
    await database.run(async () => {
      for (const round of BUYERS_BY_ROUND.keys()) orders += await rushOnce(services, database, round, signal);
    }, LONGEST_MS);
    log.info({ orders, milliseconds: Math.round(performance.now() - began) }, 'warmed up');
  } catch (error) {
    log.warn({ orders, error: describe(error) }, 'the warm-up was cut short');
  }
  // No buyer has been served yet, so these are all the warm-up's.
  for (const code of Object.keys(metrics.refusals) as (keyof typeof metrics.refusals)[]) metrics.refusals[code] = 0;
}
