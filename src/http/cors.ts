import cors from '@koa/cors';
import type { Middleware } from 'koa';

/** Lets the shop's own pages call the API. Tokens travel in a header, so no cookie is allowed. */
export function allowOrigins(origins: string[]): Middleware {
  const middleware = cors({
    origin: (ctx) => (origins.includes('*') || origins.includes(ctx.get('Origin')) ? ctx.get('Origin') : ''),
    allowMethods: ['GET', 'HEAD', 'POST', 'PATCH'],
    exposeHeaders: ['Location', 'Retry-After'],
    maxAge: 7200,
  });
  return async (ctx, next) => {
    await middleware(ctx, next);
    // A preflight stops at the middleware, which leaves the answering to Koa.
    if (!ctx.res.headersSent) ctx.res.end();
  };
}
