import type { Context } from 'koa';
import { CATALOGUE, Refusal, type RefusalCode } from '../common/refusal.ts';

const MAX_RETRY_SECONDS = 3;

function toJson({ code, detail, errors }: Refusal): string {
  const { status, title } = CATALOGUE[code];
  return JSON.stringify({
    type: `urn:doorbuster:problem:${code}`,
    title,
    status,
    code,
    detail: detail ?? title,
    errors,
  });
}

const CODES = Object.keys(CATALOGUE) as RefusalCode[];

/** A refusal with nothing to add to its code. */
export const PLAIN = Object.fromEntries(CODES.map((code) => [code, new Refusal(code)])) as Record<RefusalCode, Refusal>;

const PLAIN_JSON = new Map(Object.values(PLAIN).map((refusal) => [refusal, toJson(refusal)]));

/** Answers with an RFC 9457 problem. */
export function sendProblem(ctx: Context, refusal: Refusal): void {
  const { status } = CATALOGUE[refusal.code];
  ctx.status = status;
  ctx.set('Content-Type', 'application/problem+json');
  if (status === 401) ctx.set('WWW-Authenticate', 'Bearer');
  // Jittered, so that a crowd that was refused together does not return together.
  if (status === 429 || status === 503)
    ctx.set('Retry-After', String(1 + Math.floor(Math.random() * MAX_RETRY_SECONDS)));
  ctx.body = PLAIN_JSON.get(refusal) ?? toJson(refusal);
}
