import type { Context } from 'koa';
import type { z } from 'zod';
import type { Act } from '../domain/action.ts';
import type { Refusal, RefusalCode } from '../domain/refusal.ts';
import type { Permission, Staff } from '../domain/roles.ts';
import { Asset } from './asset.ts';
import { CsvFile, PlainText } from './bodies.ts';
import { CachedJson } from './cached-json.ts';
import type { ReplyHeader } from './headers.ts';

export interface Buyer {
  id: string;
  claims: Record<string, unknown>;
}

/** A `probe` is public, and no rate limit applies to it. */
export type Access = 'probe' | 'public' | 'buyer' | 'operator';

export interface Input<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  /** Empty unless the route is `keyed` and the request has one. */
  key: string;
  /** `ANONYMOUS` unless the route is for buyers. */
  buyer: Buyer;
  /** These two are only for operators' routes. */
  staff: Staff;
  act: Act;
  ctx: Context;
}

/** What serialises to `T`: a time may be given as a `Date`. */
export type Sendable<T> = unknown extends T
  ? T
  : string extends T
    ? T | Date
    : T extends object
      ? { [Key in keyof T]: Sendable<T[Key]> }
      : T;

/** The reply schemas of a route, by status. */
type Replies = Record<number, z.ZodType>;

/** A refusal, a body that is serialised already, or a value that fits one of the route's schemas. */
export type HandlerResult<Schemas extends Replies = Replies> =
  Refusal | CachedJson | Asset | CsvFile | PlainText | Sendable<z.output<Schemas[keyof Schemas & number]>>;

/** One row of the table from which the router, the validation and the OpenAPI document are made. */
export interface Route<Params, Query, Body, Schemas extends Replies> {
  method: 'GET' | 'POST' | 'PATCH';
  path: string;
  /** Every route in the document has one. Generated clients name their methods by it, so it never changes. */
  operationId?: string;
  access: Access;
  /** What an operator's role must allow. */
  needs?: Permission;
  summary: string;
  /** A path whose parameters do not fit names nothing, so it is answered 404. */
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Takes an Idempotency-Key. */
  keyed?: 'required' | 'optional';
  /** Other request headers, each with what it does. */
  headers?: Record<string, string>;
  /** A public route whose answer costs no more than a refusal, always or for these parameters, has no rate limit. */
  fromMemory?: true | ((params: Params) => boolean);
  /** Served by fast-path.ts. Set it only where the benchmark shows a gain of 5% or more. */
  fastPath?: true;
  /** Answers with a `CachedJson`, so with an ETag, and perhaps 304. */
  cached?: true;
  /** May answer with a stream of CSV. */
  csv?: true;
  /** Answers with `PlainText`. */
  plainText?: true;
  /** The lowest status is sent, unless the handler sets another. A field that the schema lacks is not sent. */
  replies: Schemas;
  /** By status, the headers that the handler always sets. */
  replyHeaders?: Record<number, ReplyHeader[]>;
  /** Besides those that follow from the route's shape. */
  refusals?: RefusalCode[];
  handle(input: Input<Params, Query, Body>): NoInfer<HandlerResult<Schemas> | Promise<HandlerResult<Schemas>>>;
  /** Told of each refusal of a request whose parameters fit. `byHandler` is true if `handle` returned it. */
  onRefusal?(params: Params, refusal: Refusal, byHandler: boolean): void;
}

export type AnyRoute = Route<unknown, unknown, unknown, Replies>;

/** A route that names no permission is for owners alone. */
export function permissionFor({ needs }: Pick<AnyRoute, 'needs'>): Permission {
  return needs ?? 'manageKeys';
}

/** Types a handler's input and result from the route's schemas. */
export function route<Params, Query, Body, Schemas extends Replies>(
  definition: Route<Params, Query, Body, Schemas>,
): AnyRoute {
  return definition as AnyRoute;
}
