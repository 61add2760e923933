import { z } from 'zod';
import { CATALOGUE, type RefusalCode } from '../domain/refusal.ts';
import { rolesWith } from '../domain/roles.ts';
import { KEY_HEADER, REPLY_HEADERS, type ReplyHeader, UNLESS_CHANGED_HEADER } from './headers.ts';
import { problemSchema } from './reply-fields.ts';
import type { Access, AnyRoute } from './route.ts';
import { permissionFor } from './route.ts';

type Json = Record<string, unknown>;

const DESCRIPTION = [
  'A refusal is an RFC 9457 problem, whose `code` is stable.',
  'A path whose parameter is malformed names nothing, so it is answered 404.',
  'An unknown field or query parameter is answered 400, as is a breach of a rule that only a description states.',
].join(' ');

const TAGS: Record<Access, string> = {
  public: 'Needs no token.',
  buyer: "Needs a buyer's token.",
  operator: "Needs ADMIN_TOKEN, or a key with one of the operation's `x-roles`.",
  probe: 'For load balancers and Stripe. No rate limit applies.',
};

/** The headers that every refusal with this status has. */
const REFUSAL_HEADERS: Record<number, ReplyHeader[]> = {
  401: ['WWW-Authenticate'],
  429: ['Retry-After'],
  503: ['Retry-After'],
};

function needsToken({ access }: AnyRoute): boolean {
  return access === 'buyer' || access === 'operator';
}

function refusalsOf(route: AnyRoute): RefusalCode[] {
  const codes = new Set<RefusalCode>(['internal_error', 'unavailable', ...(route.refusals ?? [])]);
  if (route.body || route.query || route.keyed) codes.add('invalid_request');
  if (route.body) codes.add('too_large');
  if (route.params) codes.add('not_found');
  if (needsToken(route)) codes.add('unauthorized');
  if (route.access === 'operator') codes.add('forbidden');
  if (route.access !== 'probe' && route.fromMemory !== true) codes.add('rate_limited');
  return [...codes];
}

function headersOf(route: AnyRoute, status: number): Json | undefined {
  const names =
    route.cached && status < 400 ? (['ETag'] as const) : (route.replyHeaders?.[status] ?? REFUSAL_HEADERS[status]);
  return names && Object.fromEntries(names.map((name) => [name, { ...REPLY_HEADERS[name], required: true }]));
}

export function describeApi(routes: AnyRoute[]): Json {
  const schemas: Json = {};

  /** Schemas that have an `id` move to the document's components. */
  function convert(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
    const json = JSON.stringify(z.toJSONSchema(z.object({ root: schema }), { io }));
    const { properties, $defs } = JSON.parse(json.replaceAll('#/$defs/', '#/components/schemas/'));
    Object.assign(schemas, $defs);
    return properties.root;
  }

  function parameters(schema: z.ZodType | undefined, place: 'path' | 'query'): Json[] {
    const { properties = {}, required = [] } = schema ? convert(schema, 'input') : {};
    return Object.entries(properties).map(([name, schema]) => ({
      name,
      in: place,
      description: typeof schema === 'object' ? schema.description : undefined,
      required: required.includes(name),
      schema,
    }));
  }

  function responses(route: AnyRoute): Json {
    const answers: Record<string, { description: string; content?: Json }> = {};
    if (route.cached) answers[304] = { description: 'Unchanged since the ETag in `If-None-Match`.' };
    for (const [status, reply] of Object.entries(route.replies)) {
      const csv = route.csv && { schema: { type: 'string' } };
      const type = route.plainText ? 'text/plain' : 'application/json';
      const content = { [type]: { schema: convert(reply, 'output') }, 'text/csv': csv };
      answers[status] = { description: reply.description ?? 'Success.', content };
    }
    for (const code of refusalsOf(route)) {
      const { status, title } = CATALOGUE[code];
      const earlier = answers[status] ? `${answers[status].description}\n` : '';
      const content = { 'application/problem+json': { schema: convert(problemSchema, 'output') } };
      answers[status] = { description: `${earlier}- \`${code}\`: ${title}`, content };
    }
    return Object.fromEntries(
      Object.entries(answers).map(([status, answer]) => [
        status,
        { ...answer, headers: headersOf(route, Number(status)) },
      ]),
    );
  }

  const paths: Record<string, Json> = {};
  for (const route of routes) {
    const path = route.path.replaceAll(/:(\w+)/g, '{$1}');
    const headers = Object.entries(route.headers ?? {});
    paths[path] = {
      ...paths[path],
      [route.method.toLowerCase()]: {
        operationId: route.operationId,
        summary: route.summary,
        tags: [route.access],
        'x-roles': route.access === 'operator' ? rolesWith(permissionFor(route)) : undefined,
        security: needsToken(route) ? [{ [route.access]: [] }] : [],
        parameters: [
          ...parameters(route.params, 'path'),
          ...parameters(route.query, 'query'),
          ...(route.keyed ? [{ ...KEY_HEADER, required: route.keyed === 'required' }] : []),
          ...(route.cached ? [UNLESS_CHANGED_HEADER] : []),
          ...headers.map(([name, description]) => ({ name, in: 'header', description, schema: { type: 'string' } })),
        ],
        requestBody: route.body && {
          required: !route.body.safeParse({}).success,
          content: { 'application/json': { schema: convert(route.body, 'input') } },
        },
        responses: responses(route),
      },
    };
  }

  return {
    openapi: '3.1.0',
    info: { title: 'Doorbuster', version: '1', description: DESCRIPTION, license: { name: 'MIT', identifier: 'MIT' } },
    servers: [{ url: '/' }],
    tags: Object.entries(TAGS).map(([name, description]) => ({ name, description })),
    paths,
    components: {
      schemas,
      securitySchemes: {
        buyer: {
          type: 'http',
          scheme: 'bearer',
          bearerFormat: 'JWT',
          description: '`sub` is the buyer; `exp` is required.',
        },
        operator: { type: 'http', scheme: 'bearer', description: 'A key, or the setting ADMIN_TOKEN.' },
      },
    },
  };
}
