import { setTimeout } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { EFFECTS, startConsumer } from '../consumers/consumer.ts';
import { Clock } from '../db/clock.ts';
import { Database } from '../db/database.ts';
import { readSigningKey } from '../db/deployment.ts';
import { keepOpenJob } from '../db/keep-open.ts';
import { trackLockedRows } from '../db/locked-rows.ts';
import { rejectWrongDatabaseUrl, requireCurrentSchema } from '../db/schema.ts';
import { createCheckBack } from '../producers/check-back.ts';
import { Holds } from '../producers/holds.ts';
import { KnownSales } from '../producers/known-sales.ts';
import type { Pipeline } from '../producers/pipeline.ts';
import { Refusal } from './domain/refusal.ts';
import { CodeGuessLimit } from './features/campaigns/code-guess-limit.ts';
import { codeRoutes } from './features/campaigns/code-routes.ts';
import { campaignRoutes } from './features/campaigns/routes.ts';
import { itemRoutes } from './features/catalog/item-routes.ts';
import { publicRoutes } from './features/catalog/public-routes.ts';
import { PublicSaleCache } from './features/catalog/public-sale-cache.ts';
import { saleRoutes } from './features/catalog/sale-routes.ts';
import { drawJob } from './features/entries/draw-job.ts';
import { drawRoutes } from './features/entries/draw-routes.ts';
import { losersJob } from './features/entries/losers-job.ts';
import { entryRoutes } from './features/entries/routes.ts';
import { winnersJob } from './features/entries/winners-job.ts';
import { brokerEventsJob } from './features/events/broker-events.ts';
import { eventRoutes } from './features/events/routes.ts';
import { receiverOf } from './features/events/send-webhook.ts';
import { Webhooks } from './features/events/webhooks.ts';
import type { ApplyTransition } from './features/fulfilment/apply-transitions.ts';
import { createApplyTransition } from './features/fulfilment/apply-transitions.ts';
import { cartRoutes } from './features/fulfilment/cart-routes.ts';
import { expiryJob } from './features/fulfilment/expiry.ts';
import { orderRoutes } from './features/fulfilment/order-routes.ts';
import { Outages } from './features/fulfilment/outages.ts';
import { transitionRoutes } from './features/fulfilment/transition-routes.ts';
import { healthRoutes, NOT_READY } from './features/maintenance/health-routes.ts';
import { pipelineRoutes } from './features/maintenance/pipeline-routes.ts';
import { pruningJob } from './features/maintenance/pruning.ts';
import { SaleStatsReader } from './features/maintenance/sale-stats.ts';
import { metricsRoute, statusRoute } from './features/maintenance/status-routes.ts';
import { sweeperJob } from './features/maintenance/sweeper.ts';
import { OrderQueue } from './features/ordering/order-queue.ts';
import { orderingRoutes } from './features/ordering/routes.ts';
import { Tickets } from './features/ordering/tickets.ts';
import { pageRoutes } from './features/pages/routes.ts';
import { paymentRoutes } from './features/payments/routes.ts';
import { buyerDataRoutes } from './features/staff/buyer-data-routes.ts';
import { KeyCache } from './features/staff/key-cache.ts';
import { staffRoutes } from './features/staff/routes.ts';
import { checkoutsJob } from './features/stripe/checkouts-job.ts';
import { refundsJob } from './features/stripe/refunds-job.ts';
import { repaymentsJob } from './features/stripe/repayments.ts';
import { stripeRoutes } from './features/stripe/routes.ts';
import type { StripeApi } from './features/stripe/stripe-api.ts';
import { createStripeApi } from './features/stripe/stripe-api.ts';
import { missedEventsJob } from './features/stripe/stripe-events.ts';
import { AdmissionService } from './features/waiting-room/admission-service.ts';
import { waitingRoomRoutes } from './features/waiting-room/routes.ts';
import { createApp } from './http/app.ts';
import { createAuthenticate } from './http/authenticate.ts';
import { openApiRoute } from './http/openapi-route.ts';
import { RateLimit } from './http/rate-limit.ts';
import type { AnyRoute } from './http/route.ts';
import { HttpServer } from './http/server.ts';
import { ANONYMOUS, createTokenVerifiers } from './http/token-verifiers.ts';
import { BackgroundPace } from './infra/background-pace.ts';
import { createBroker, createEventPublisher } from './infra/broker/create-broker.ts';
import { Closers } from './infra/closers.ts';
import { type Job, startJob } from './infra/job.ts';
import { log } from './infra/log.ts';
import type { CountRefusal } from './infra/metrics/count-refusals.ts';
import { createCountRefusal } from './infra/metrics/count-refusals.ts';
import { LiveStats } from './infra/metrics/live-stats.ts';
import { Telemetry } from './infra/metrics/telemetry.ts';
import { createPseudonymise } from './infra/pseudonyms.ts';
import { connectRedis, createRedis } from './infra/redis/client.ts';
import type { Settings } from './infra/settings.ts';
import { TIMING } from './infra/timing.ts';
import { waitFor } from './infra/wait-for.ts';

export type Role = 'all' | 'api' | 'worker';

/** All that the routes of the features work with. Each names the part that it needs. */
export interface Services extends Pipeline {
  settings: Settings;
  redis: Redis;
  orderQueue: OrderQueue;
  tickets: Tickets;
  codeGuesses: CodeGuessLimit;
  admission: AdmissionService;
  rateLimits: { buyers: RateLimit; addresses: RateLimit };
  applyTransition: ApplyTransition;
  publicSales: PublicSaleCache;
  saleStats: SaleStatsReader;
  countRefusal: CountRefusal;
  pace: BackgroundPace;
  stripe: StripeApi | undefined;
  keys: KeyCache;
}

export interface RunningService {
  url: string;
  services: Services;
  /** Answers every request that was accepted, then closes. */
  stop(): Promise<void>;
}

const NO_SUCH_ROUTE = new Refusal('not_found', 'There is no such route. /openapi.json lists them.');
const WORKER_ONLY = new Refusal('not_found', 'This instance is a worker, and serves no API.');

function apiRoutes(services: Services, probes: AnyRoute[]): AnyRoute[] {
  const routes = [
    ...orderingRoutes(services),
    ...publicRoutes(services),
    ...waitingRoomRoutes(services),
    ...entryRoutes(services),
    ...drawRoutes(services),
    ...transitionRoutes(services),
    ...paymentRoutes(services),
    ...stripeRoutes(services),
    ...orderRoutes(services),
    ...cartRoutes(services),
    ...eventRoutes(services),
    ...itemRoutes(services),
    ...saleRoutes(services),
    ...campaignRoutes(services),
    ...codeRoutes(services),
    ...pipelineRoutes(services),
    ...staffRoutes(services),
    ...buyerDataRoutes(services),
    statusRoute(services),
    metricsRoute(services),
    ...probes,
  ];
  return [...routes, openApiRoute(routes)];
}

export interface StartOptions {
  demoRoutesFor?: (services: Services) => AnyRoute[];
  /** Runs last, before the instance is ready. */
  warmUp?: ((services: Services, signal: AbortSignal) => Promise<void>) | undefined;
  /** By default it listens at once, to answer probes. */
  listensWhenReady?: boolean;
}

/** Wires one instance. It resolves when its servers have answered and it is ready. */
export async function startService(
  settings: Settings,
  role: Role,
  signal: AbortSignal,
  { demoRoutesFor = () => [], warmUp, listensWhenReady }: StartOptions = {},
): Promise<RunningService> {
  log.level = settings.LOG_LEVEL;
  const closers = new Closers();
  let ready = false;
  const probes = healthRoutes({ isReady: () => ready });
  const verifiers = createTokenVerifiers(settings);
  const startingApp = createApp({ routes: probes, authenticate: () => ANONYMOUS, settings, otherwise: NOT_READY });
  const server = new HttpServer(startingApp, settings);
  async function listen(): Promise<string> {
    const url = await server.listen(settings.HOST, settings.PORT);
    log.info({ url, role }, 'listening');
    return url;
  }
  const earlyUrl = listensWhenReady ? undefined : await listen();

  try {
    const services = await createServices(settings, role, signal, closers);
    const demo = demoRoutesFor(services);
    const served =
      role === 'worker'
        ? { routes: [...probes, metricsRoute(services)], otherwise: WORKER_ONLY }
        : {
            routes: [...apiRoutes(services, probes), ...pageRoutes(settings, demo.length > 0), ...demo],
            otherwise: NO_SUCH_ROUTE,
          };
    const app = createApp({
      ...served,
      authenticate: createAuthenticate(verifiers, services.keys, services.rateLimits),
      settings,
    });
    await warmUp?.(services, signal);
    signal.throwIfAborted();
    server.app = app;
    ready = true;
    const url = earlyUrl ?? (await listen());
    log.info('ready');
    return {
      url,
      services,
      async stop() {
        ready = false;
        await server.drain();
        // Requests that were answered 202 are still in the queue.
        await services.orderQueue.drain();
        await closers.closeAll();
      },
    };
  } catch (error) {
    await Promise.all([server.drain(), closers.closeAll()]);
    throw error;
  }
}

async function createServices(
  settings: Settings,
  role: Role,
  signal: AbortSignal,
  closers: Closers,
): Promise<Services> {
  const database = new Database(settings.DATABASE_URL, settings.DATABASE_POOL_SIZE);
  // Closing waits for the server's answer, which never comes if the server has stopped responding.
  closers.add(() => Promise.race([database.close(), setTimeout(TIMING.call)]));
  const clock = new Clock(database);
  const signingKey = await waitFor(
    'MySQL',
    async () => {
      await clock.runOnce().catch((error: unknown) => {
        rejectWrongDatabaseUrl(error);
        throw error;
      });
      await requireCurrentSchema(database);
      return database.use(readSigningKey);
    },
    signal,
  );

  const redis = createRedis(settings.REDIS_URL, settings.NAMESPACE);
  closers.add(() => redis.disconnect());
  await connectRedis(redis, signal);

  const broker = await createBroker(settings.BROKER_URL, settings.NAMESPACE);
  closers.add(() => broker.close());
  const pseudonymise = createPseudonymise(signingKey);
  const codeGuesses = new CodeGuessLimit(redis, pseudonymise);
  const admission = new AdmissionService(database, redis, clock, signingKey, codeGuesses);
  closers.add(() => admission.close());
  const telemetry = new Telemetry(new LiveStats(redis, clock));
  closers.add(() => telemetry.liveStats.close());
  const pipeline = {
    database,
    broker,
    clock,
    holds: new Holds(redis),
    knownSales: new KnownSales(),
    lockedRows: trackLockedRows(database),
    admission,
    telemetry,
    pseudonymise,
  };
  const outages = new Outages(database, pipeline.lockedRows);
  const effects = role !== 'api' || broker.inProcess ? EFFECTS : [];
  await broker.connect(
    createCheckBack(pipeline),
    effects.map(({ name }) => name),
    signal,
  );

  const orderQueue = new OrderQueue(
    pipeline,
    settings.QUEUE_SIZE,
    settings.MAX_ORDERS_PER_SECOND || Number.POSITIVE_INFINITY,
  );
  const pace = new BackgroundPace(() => !orderQueue.idle);
  const rateLimits = {
    buyers: new RateLimit(redis, clock, 'buyer', settings.BUYER_RATE_LIMIT),
    addresses: new RateLimit(redis, clock, 'address', settings.ADDRESS_RATE_LIMIT),
  };
  const applyTransition = createApplyTransition({ ...pipeline, outages });
  const stripe = await createStripeApi(settings, pseudonymise);
  const keys = new KeyCache(database, clock);
  await waitFor('MySQL', () => keys.runOnce(), signal);
  const jobs: Job[] = [
    clock,
    keys,
    orderQueue.pending,
    telemetry.liveStats,
    admission.rooms,
    rateLimits.buyers,
    rateLimits.addresses,
  ];
  jobs.push(...outages.jobs(role !== 'worker'));
  if (settings.WARM_UP && role !== 'worker') jobs.push(keepOpenJob(database));
  if (role !== 'api') {
    jobs.push(
      sweeperJob(pipeline, settings.SWEEP_AFTER_SECONDS),
      expiryJob({ ...pipeline, outages }),
      pruningJob(database, settings),
      winnersJob(pipeline),
      drawJob({ ...pipeline, pace }, 'small'),
      drawJob({ ...pipeline, pace }, 'large'),
      losersJob({ ...pipeline, pace }),
    );
    const receiver = receiverOf(settings);
    if (receiver) jobs.push(new Webhooks(database, receiver));
    if (settings.BROKER_EVENTS) {
      const publisher = await createEventPublisher(settings.BROKER_URL, settings.NAMESPACE);
      closers.add(() => publisher.close());
      await publisher.connect(signal);
      jobs.push(brokerEventsJob(database, publisher, pace));
    }
    if (stripe) {
      const checkouts = { database, clock, applyTransition, stripe };
      jobs.push(checkoutsJob(checkouts), refundsJob(checkouts), missedEventsJob(checkouts), repaymentsJob(database));
    }
  }
  const stops = [...jobs.map(startJob), ...effects.map((effect) => startConsumer(pipeline, effect))];
  closers.add(() => Promise.all(stops.map(async (stop) => stop())));

  const publicSales = new PublicSaleCache(database, clock);
  const tickets = new Tickets(database, pipeline.lockedRows.sale, redis, signingKey);
  return {
    ...pipeline,
    settings,
    redis,
    orderQueue,
    tickets,
    codeGuesses,
    admission,
    rateLimits,
    pace,
    applyTransition,
    stripe,
    keys,
    publicSales,
    saleStats: new SaleStatsReader(database, telemetry.liveStats),
    countRefusal: createCountRefusal(telemetry, (id) => Boolean(pipeline.knownSales.get(id)) || publicSales.knows(id)),
  };
}
