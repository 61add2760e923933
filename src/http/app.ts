import type { RequestListener } from 'node:http';
import Router, { type RouterContext } from '@koa/router';
import Koa, { type Context } from 'koa';
import { log, reportTrouble } from '../common/log.ts';
import { type FieldError, Refusal } from '../common/refusal.ts';
import type { Guards } from './auth.ts';
import { readJson, readKey, readQuery, validate } from './input.ts';
import { PLAIN, sendProblem } from './problem.ts';
import type { AnyRoute } from './route.ts';

const NO_SUCH_ID = new Refusal('not_found', 'Nothing has this id.');

export interface AppOptions<Parts> {
  routes: AnyRoute<Parts>[];
  parts: Parts;
  guards: Guards;
  /** The answer where no route matches. */
  otherwise: Refusal;
}

export function createApp<Parts>({ routes, parts, guards, otherwise }: AppOptions<Parts>): RequestListener {
  async function serve(route: AnyRoute<Parts>, status: number, ctx: RouterContext): Promise<object | string> {
    const buyer = guards[route.access](ctx.req.headers.authorization);
    if (buyer instanceof Refusal) return buyer;
    const params = route.params?.safeParse(ctx.params);
    if (params?.success === false) return NO_SUCH_ID;

    const errors: FieldError[] = [];
    const json = route.body && (await readJson(ctx));
    if (json instanceof Refusal) return json;
    const body = route.body && validate(route.body, json, 'body', errors);
    const query = route.query && validate(route.query, readQuery(ctx, errors), 'query', errors);
    const key = route.keyed ? readKey(ctx, errors) : '';
    if (errors.length > 0) return Refusal.invalid(...errors);

    ctx.status = status;
    return route.handle(parts, { params: params?.data, query, body, key, buyer, ctx });
  }

  const router = new Router();
  for (const route of routes) {
    const status = Number(Object.keys(route.replies)[0]);
    router.register(route.path, [route.method], async (ctx) => {
      try {
        send(ctx, await serve(route, status, ctx));
      } catch (error) {
        reportTrouble(`${route.method} ${route.path} failed`, error);
        sendProblem(ctx, PLAIN.unavailable);
      }
    });
  }

  const app = new Koa();
  app.use(router.routes());
  app.use((ctx) => {
    const allowed = router.match(ctx.path, ctx.method).path.flatMap(({ methods }) => methods);
    if (allowed.length > 0) ctx.set('Allow', [...new Set(allowed)].join(', '));
    sendProblem(ctx, allowed.length > 0 ? PLAIN.method_not_allowed : otherwise);
  });
  // What is left for Koa to report is a client that hung up.
  app.on('error', (error: Error) => log.debug({ error: error.message }, 'an answer was not delivered'));
  const callback = app.callback();
  return (request, response) => void callback(request, response);
}

/** Text is JSON that is written already. */
function send(ctx: Context, reply: object | string): void {
  if (reply instanceof Refusal) return sendProblem(ctx, reply);
  ctx.set('Content-Type', 'application/json; charset=utf-8');
  ctx.body = typeof reply === 'string' ? reply : JSON.stringify(reply);
}
