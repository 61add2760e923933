import type { RequestListener } from 'node:http';
import Router from '@koa/router';
import Koa, { type Context } from 'koa';
import { Refusal } from '../domain/refusal.ts';
import { logThrottled } from '../infra/log.ts';
import type { Settings } from '../infra/settings.ts';
import type { Authenticate } from './authenticate.ts';
import { allowOrigins } from './cors.ts';
import { withFastPath } from './fast-path.ts';
import { pathOf, ROUTER_OPTIONS } from './path.ts';
import { PLAIN } from './problem.ts';
import type { Reply } from './reply.ts';
import { refusalReply } from './reply.ts';
import type { AnyRoute } from './route.ts';
import { createServeRoute, matchOf } from './serve-route.ts';

export interface AppOptions {
  routes: AnyRoute[];
  authenticate: Authenticate;
  settings: Pick<Settings, 'CORS_ORIGINS' | 'TRUST_PROXY'>;
  /** The answer where no route matches. */
  otherwise: Refusal;
}

function setBody(ctx: Context, { status, headers, body }: Reply): void {
  ctx.status = status;
  if (body !== undefined) ctx.body = body;
  // Setting the body guesses its type and length, so our headers come after it.
  for (let index = 0; index < headers.length; index += 2)
    ctx.set(headers[index] as string, headers[index + 1] as string);
}

/** An ordinary Koa application. Middleware that is added here sees every request, except those of fast-path.ts. */
export function createApp({ routes, authenticate, settings, otherwise }: AppOptions): RequestListener {
  const cors = settings.CORS_ORIGINS.length > 0 ? allowOrigins(settings.CORS_ORIGINS) : undefined;
  const serveRoute = createServeRoute(authenticate, cors !== undefined);
  const router = new Router(ROUTER_OPTIONS);
  for (const route of routes) {
    router.register(route.path, [route.method], (ctx) => serveRoute(ctx, matchOf(route, ctx.params), setBody));
  }

  // Only the addresses that our own proxies appended count. The client wrote the rest.
  const app = new Koa({ proxy: settings.TRUST_PROXY > 0, maxIpsCount: settings.TRUST_PROXY });
  app.on('error', (error: Error, ctx: Context) => {
    // A client that hangs up or sends garbage is not a fault of ours.
    if (!isClientError(error, ctx))
      logThrottled(`the reply to ${ctx.method} ${ctx._matchedRoute ?? 'a request'} failed`, error);
  });
  if (cors) app.use(cors);
  app.use((ctx, next) => (pathOf(ctx.url) === ctx.path ? next() : setBody(ctx, refusalReply(ctx, otherwise))));
  app.use(router.routes());
  app.use((ctx) => {
    const allowed = new Set(router.match(ctx.path, ctx.method).path.flatMap(({ methods }) => methods));
    if (allowed.size > 0) ctx.set('Allow', [...allowed].join(', '));
    setBody(ctx, refusalReply(ctx, allowed.size > 0 ? PLAIN.method_not_allowed : otherwise));
  });
  return withFastPath(app, routes, serveRoute, cors);
}

function isClientError(error: NodeJS.ErrnoException, { req }: Context): boolean {
  return (
    error === req.socket.errored ||
    error.code === 'ERR_STREAM_PREMATURE_CLOSE' ||
    error.code === 'ERR_STREAM_UNABLE_TO_PIPE'
  );
}
