import type { Context } from 'koa';
import getRawBody from 'raw-body';
import type { z } from 'zod';
import { LIMITS } from '../domain/limits.ts';
import { type FieldError, Refusal } from '../domain/refusal.ts';

const MAX_FIELD_ERRORS = 20;
const utf8 = new TextDecoder('utf-8', { fatal: true });
const NO_BYTES = Buffer.alloc(0);

export async function readBytes(ctx: Context, limit: number): Promise<Buffer | Refusal> {
  const { req } = ctx;
  const length = req.headers['content-length'];
  // A small body comes in the packet of its headers. After this pause it is in the buffer, and needs no listeners.
  await Promise.resolve();
  const arrived = length ? req.readableLength === Number(length) : req.complete && req.readableLength === 0;
  if (arrived && req.readableLength <= limit) return req.read() ?? NO_BYTES;
  try {
    return await getRawBody(req, { limit, length });
  } catch (error) {
    const { type, message } = error as getRawBody.RawBodyError;
    if (type !== 'entity.too.large')
      return Refusal.invalid({ field: 'body', message: `could not be read (${message})` });
    // The rest of the body is not read, so the connection cannot carry another request.
    ctx.set('Connection', 'close');
    return new Refusal('too_large', `The body must be at most ${limit} bytes.`);
  }
}

/** Whatever Content-Type says: `curl -d` calls JSON a form. No body is the same as `{}`. */
export function parseJson(bytes: Buffer | Refusal): unknown {
  if (bytes instanceof Refusal) return bytes;
  try {
    const json = bytes.length > 0 ? utf8.decode(bytes) : '';
    return json.trim() === '' ? {} : JSON.parse(json);
  } catch (error) {
    return Refusal.invalid({ field: 'body', message: `must be JSON in UTF-8 (${(error as Error).message})` });
  }
}

export function readQuery(ctx: Context, errors: FieldError[]): unknown {
  try {
    // Koa would put U+FFFD for what it cannot decode, and so name another buyer.
    decodeURIComponent(ctx.querystring);
  } catch {
    errors.push({ field: 'query', message: 'must be percent-encoded UTF-8' });
  }
  return ctx.query;
}

/** Adds to `errors`, so that one answer names every field at fault. */
export function validate(schema: z.ZodType, value: unknown, whole: string, errors: FieldError[]): unknown {
  const result = schema.safeParse(value);
  for (const issue of result.error?.issues ?? []) {
    const faults =
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => ({ field: [...issue.path, key].join('.'), message: 'is not a known field' }))
        : [{ field: issue.path.join('.') || whole, message: issue.message }];
    errors.push(...faults.slice(0, MAX_FIELD_ERRORS - errors.length));
  }
  return result.data;
}

const QUOTED = /^"((?:[^"\\]|\\["\\])*)"$/;
const PRINTABLE_ASCII = /^[ -~]+$/;

/** A key is the same bare or as a quoted string, which is how the IETF draft writes it. */
export function readKey(ctx: Context, need: 'required' | 'optional', errors: FieldError[]): string {
  const sent = ctx.req.headers['idempotency-key'] as string | undefined;
  if (sent === undefined && need === 'optional') return '';
  const header = sent ?? '';
  const key = header.startsWith('"') ? (QUOTED.exec(header)?.[1]?.replaceAll(/\\(.)/g, '$1') ?? header) : header;
  if (key.length > LIMITS.keyLength || !PRINTABLE_ASCII.test(key)) {
    errors.push({
      field: 'Idempotency-Key',
      message: `is ${need === 'required' ? 'a required' : 'an optional'} header of 1 to ${LIMITS.keyLength} printable ASCII characters, such as a UUID`,
    });
  }
  return key;
}
