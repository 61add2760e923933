import { Readable } from 'node:stream';
import type { Context } from 'koa';
import type { z } from 'zod';
import { CATALOGUE, Refusal, RetryLater } from '../domain/refusal.ts';
import { logThrottled } from '../infra/log.ts';
import { metrics } from '../infra/metrics/metrics.ts';
import { Asset } from './asset.ts';
import { CsvFile, PlainText } from './bodies.ts';
import { CachedJson } from './cached-json.ts';
import type { Body } from './large-replies.ts';
import { LargeReplies, SMALL_BODY_BYTES } from './large-replies.ts';
import { PLAIN, problemJson } from './problem.ts';
import type { AnyRoute, HandlerResult } from './route.ts';

const MAX_RETRY_SECONDS = 3;
const JSON_TYPE = 'application/json; charset=utf-8';
const NO_MEMORY = new Refusal('overloaded', 'Too many large replies are being sent. Try again shortly.');

const largeReplies = new LargeReplies();

/** A response that is ready to send. Headers that were set on the context are sent too. */
export interface Reply {
  status: number;
  /** Names and values, in turn. */
  headers: string[];
  body?: string | Buffer | Readable;
}

/**
 * Turns a handler's result into a reply. A value is checked against its schema, which also drops any field that the
 * schema lacks. Only public replies may be cached, because many caches ignore `Authorization`.
 */
export function toReply(ctx: Context, route: AnyRoute, result: HandlerResult): Reply | Promise<Reply> {
  if (result instanceof CachedJson) return cachedReply(ctx, result);
  if (result instanceof Asset) return assetReply(ctx, result);
  if (result instanceof CsvFile) return csvReply(ctx, result);
  const status = ctx.res.statusCode;
  const isText = result instanceof PlainText;
  const text = isText ? result.text : JSON.stringify((route.replies[status] as z.ZodType).parse(result));
  const reply = {
    status,
    headers: ['Content-Type', isText ? result.type : JSON_TYPE, 'Cache-Control', 'no-store'],
    body: text,
  };
  if (text.length <= SMALL_BODY_BYTES) return reply;
  return largeReply(ctx, reply, { parts: [Buffer.from(text)], shared: false }, route.access === 'operator');
}

export function refusalReply({ res, app }: Context, refusal: Refusal): Reply {
  metrics.refusals[refusal.code]++;
  const { status } = CATALOGUE[refusal.code];
  const headers = ['Content-Type', 'application/problem+json', 'Cache-Control', 'no-store'];
  if (status === 401) headers.push('WWW-Authenticate', 'Bearer');
  if (refusal instanceof RetryLater) headers.push('Retry-After', `${refusal.seconds}`);
  if (status === 503) {
    // Jittered, so that a crowd that was refused together does not return together.
    const seconds = 1 + Math.floor(Math.random() * MAX_RETRY_SECONDS);
    headers.push('Retry-After', `${seconds}`);
    // Only a request that was refused at once pauses its connection. After one that timed out in the queue, the next
    // answer would come too late. A proxy's connection is never paused, as it carries other clients' requests too.
    if (refusal === PLAIN.overloaded && !app.proxy) pauseConnection(res, seconds);
  }
  return { status, headers, body: problemJson(refusal) };
}

function cachedReply(ctx: Context, json: CachedJson): Reply {
  const headers = ['ETag', json.etag, 'Cache-Control', 'public, max-age=1'];
  if (isUnchanged(ctx, json.etag)) return { status: 304, headers };
  headers.push('Content-Type', JSON_TYPE);
  if (json.bytes <= SMALL_BODY_BYTES) return { status: 200, headers, body: json.text };
  return largeReply(ctx, { status: 200, headers }, { parts: json.parts, shared: true });
}

function assetReply(ctx: Context, asset: Asset): Reply {
  const { headers, contentHeaders, content } = asset.replyTo(ctx);
  if (isUnchanged(ctx, `"${asset.version}"`)) return { status: 304, headers };
  const reply = { status: 200, headers: [...headers, ...contentHeaders], body: content };
  return content.length <= SMALL_BODY_BYTES ? reply : largeReply(ctx, reply, { parts: [content], shared: true });
}

/** A CDN that compresses makes the tag weak, and a browser may send several. */
function isUnchanged({ req }: Context, etag: string): boolean {
  return req.headers['if-none-match']?.includes(etag) ?? false;
}

function largeReply(ctx: Context, { status, headers }: Reply, body: Body, forOperator = false): Reply {
  if (!largeReplies.makeRoom(body, forOperator)) return refusalReply(ctx, NO_MEMORY);
  const bytes = body.parts.reduce((sum, { length }) => sum + length, 0);
  return {
    status,
    headers: [...headers, 'Content-Length', `${bytes}`],
    body: streamOf(largeReplies.chunks(ctx.res, body)),
  };
}

/** The first page is read before the headers are sent, so that a failure there still gets a status. */
async function csvReply(ctx: Context, { name, pages }: CsvFile): Promise<Reply> {
  const iterator = pages[Symbol.asyncIterator]();
  let page = await iterator.next();
  if (!largeReplies.makeRoom({ parts: [page.value], shared: false }, true)) return refusalReply(ctx, NO_MEMORY);

  async function* chunks(): AsyncGenerator<Buffer> {
    for (; !page.done; page = await iterator.next()) {
      const body = { parts: [page.value], shared: false };
      // A download that has begun goes on even if the budget is used up, as it holds no more than it did for its last page.
      largeReplies.makeRoom(body, true);
      yield* largeReplies.chunks(ctx.res, body);
    }
  }
  ctx.res.once('close', () => {
    if (!page.done && ctx.method !== 'HEAD')
      logThrottled('a CSV export was cut short', 'The client hung up or read too slowly, or MySQL failed.');
  });
  const headers = ['Content-Type', 'text/csv; charset=utf-8', 'Cache-Control', 'no-store'];
  headers.push('Content-Disposition', `attachment; filename="${name}"`);
  return { status: 200, headers, body: streamOf(chunks()) };
}

/** It reads one chunk ahead, so a slow client holds no more than that beyond the budget. */
function streamOf(chunks: AsyncIterable<Buffer>): Readable {
  return Readable.from(chunks, { highWaterMark: 1 });
}

/** Reads no more from a connection until its Retry-After. Clients that retried at once would leave no time for orders. */
function pauseConnection(res: Context['res'], seconds: number): void {
  const { socket } = res;
  // Node resumes the socket as it finishes with the request.
  res.once('close', () =>
    setImmediate(() => {
      socket?.pause();
      setTimeout(() => socket?.resume(), seconds * 1000).unref();
    }),
  );
}
