// A shortcut past Koa's middleware and its way of responding, for the few routes that a crowd calls.
//
// The router builds a middleware chain for each request, and Koa watches the socket of each request that it has yet to
// answer. With a crowd waiting, those listeners keep finished requests alive into V8's old generation.
// This file calls `app.createContext`, which Koa does not document, so package.json pins Koa's version.
// test/http/fast-path.test.ts checks that both ways give the same status, headers and body.

import type { RequestListener } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import Router from '@koa/router';
import type Koa from 'koa';
import type { Context, Middleware } from 'koa';
import { pathOf, ROUTER_OPTIONS } from './path.ts';
import type { Reply } from './reply.ts';
import type { AnyRoute } from './route.ts';
import type { RouteMatch, ServeRoute } from './serve-route.ts';
import { matchOf } from './serve-route.ts';

const CACHED_URLS = 4096;
const LONGEST_CACHED_URL = 128;

function writeReply({ res }: Context, { status, headers, body }: Reply): void {
  // A stream fails only if the client hangs up, and `pipeline` then closes both ends.
  if (body instanceof Readable) return void pipeline(body, res.writeHead(status, headers), () => {});
  if (typeof body !== 'string') return void res.writeHead(status, headers).end(body);
  const bytes = Buffer.byteLength(body);
  headers.push('Content-Length', `${bytes}`);
  // ASCII is the same in Latin-1, which Node copies without converting.
  res.writeHead(status, headers).end(body, bytes === body.length ? 'latin1' : 'utf8');
}

/** A crowd asks for the same few URLs, so the matches are cached. */
function createMatcher(routes: AnyRoute[]): (method: string, url: string) => RouteMatch | undefined {
  const router = new Router(ROUTER_OPTIONS);
  const cache = new Map<string, RouteMatch>();
  for (const { path, method } of routes) router.register(path, [method], []);
  return (method, url) => {
    const cached = cache.get(url);
    if (cached?.route.method === method) return cached;
    const path = pathOf(url);
    const index = router.stack.findIndex((layer, at) => routes[at]?.method === method && layer.match(path));
    const [layer, route] = [router.stack[index], routes[index]];
    if (!layer || !route) return undefined;
    const match = matchOf(route, layer.params(path, layer.captures(path)));
    if (cache.size >= CACHED_URLS) cache.clear();
    if (url.length <= LONGEST_CACHED_URL) cache.set(url, match);
    return match;
  };
}

export function withFastPath(app: Koa, routes: AnyRoute[], serveRoute: ServeRoute, cors?: Middleware): RequestListener {
  const ordinary = app.callback();
  const findMatch = createMatcher(routes.filter(({ fastPath }) => fastPath));
  return (request, response) => {
    const match = findMatch(request.method ?? '', request.url ?? '');
    if (!match) return void ordinary(request, response);
    const ctx = app.createContext(request, response) as Context;
    if (cors) cors(ctx, () => serveRoute(ctx, match, writeReply));
    else void serveRoute(ctx, match, writeReply);
  };
}
