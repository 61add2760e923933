import type { Context } from 'koa';
import type { Act } from '../domain/action.ts';
import { LIMITS } from '../domain/limits.ts';
import type { FieldError } from '../domain/refusal.ts';
import { Refusal } from '../domain/refusal.ts';
import type { Staff } from '../domain/roles.ts';
import { failureCode } from '../infra/failure.ts';
import { logThrottled } from '../infra/log.ts';
import type { Authenticate } from './authenticate.ts';
import { allowAnyOrigin } from './cors.ts';
import { parseJson, readBytes, readKey, readQuery, validate } from './input.ts';
import { PLAIN } from './problem.ts';
import type { Reply } from './reply.ts';
import { refusalReply, toReply } from './reply.ts';
import type { Access, AnyRoute, Buyer, Input } from './route.ts';
import { permissionFor } from './route.ts';
import { ANONYMOUS } from './token-verifiers.ts';

const NO_SUCH_ID = new Refusal('not_found', 'Nothing has this id.');
const NO_STAFF: Staff = { name: '', role: 'metrics' };
const NO_ACT: Act = { actor: '', action: '' };

/** A route, with the parameters of one request's path. */
export interface RouteMatch {
  route: AnyRoute;
  /** The status of success. */
  status: number;
  /** Undefined if they do not fit the route's schema. */
  params: { data: unknown } | undefined;
}

export type SendReply = (ctx: Context, reply: Reply) => void;
export type ServeRoute = (ctx: Context, match: RouteMatch, send: SendReply) => Promise<void>;

export function matchOf(route: AnyRoute, rawParams: Record<string, string>): RouteMatch {
  const parsed = route.params?.safeParse(rawParams);
  const params = parsed?.success === false ? undefined : { data: parsed?.data };
  return { route, status: Number(Object.keys(route.replies)[0]), params };
}

function isPublicRead({ method, access }: AnyRoute): boolean {
  return method === 'GET' && (access === 'public' || access === 'probe');
}

/** An answer from memory has no rate limit, like a probe, because refusing it would cost as much. */
function accessTo({ route: { access, fromMemory }, params }: RouteMatch): Access {
  if (access !== 'public' || !fromMemory) return access;
  return fromMemory === true || !params || fromMemory(params.data) ? 'probe' : access;
}

function checkInput(
  route: AnyRoute,
  ctx: Context,
  caller: Buyer | Staff,
  params: unknown,
  json: unknown,
): Input<unknown, unknown, unknown> | Refusal {
  if (json instanceof Refusal) return json;
  const errors: FieldError[] = [];
  const body = route.body && validate(route.body, json, 'body', errors);
  const query = route.query && validate(route.query, readQuery(ctx, errors), 'query', errors);
  const key = route.keyed ? readKey(ctx, route.keyed, errors) : '';
  if (errors.length > 0) return Refusal.invalid(...errors);
  if (!('role' in caller)) return { params, query, body, key, buyer: caller, staff: NO_STAFF, act: NO_ACT, ctx };
  const act = { actor: caller.name, action: route.operationId ?? route.path };
  return { params, query, body, key, buyer: ANONYMOUS, staff: caller, act, ctx };
}

function refuse(ctx: Context, { route, params }: RouteMatch, refusal: Refusal, byHandler = false): Reply {
  if (params) route.onRefusal?.(params.data, refusal, byHandler);
  return refusalReply(ctx, refusal);
}

/** Authenticates the caller, checks the input, calls the handler and sends its reply. The function never rejects. */
export function createServeRoute(authenticate: Authenticate, usesCors: boolean): ServeRoute {
  // Only promises are awaited, as each await costs every request of a rush a turn of the microtask queue.
  return async (ctx, match, send) => {
    const { route, status, params } = match;
    try {
      if (usesCors && isPublicRead(route)) allowAnyOrigin(ctx);
      const found = authenticate(accessTo(match), ctx, permissionFor(route));
      const caller = found instanceof Promise ? await found : found;
      if (caller instanceof Refusal) return send(ctx, refuse(ctx, match, caller));
      if (!params) return send(ctx, refuse(ctx, match, NO_SUCH_ID));
      const json = route.body && parseJson(await readBytes(ctx, LIMITS.bodyBytes));
      const input = checkInput(route, ctx, caller, params.data, json);
      if (input instanceof Refusal) return send(ctx, refuse(ctx, match, input));
      ctx.res.statusCode = status;
      const handled = route.handle(input);
      const result = handled instanceof Promise ? await handled : handled;
      const reply = result instanceof Refusal ? refuse(ctx, match, result, true) : toReply(ctx, route, result);
      send(ctx, reply instanceof Promise ? await reply : reply);
    } catch (error) {
      logThrottled(`${route.method} ${route.path} failed`, error);
      if (ctx.res.headersSent) ctx.res.destroy();
      else send(ctx, refuse(ctx, match, PLAIN[failureCode(error)]));
    }
  };
}
