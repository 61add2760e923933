import { pipeline, Readable } from 'node:stream';
import type { Context } from 'koa';
import { reportTrouble } from '../common/log.ts';
import { CATALOGUE, Refusal } from '../common/refusal.ts';
import { problemJson } from './problem.ts';

const MAX_RETRY_SECONDS = 3;

/** Text is JSON that is written already. Headers that were set on `ctx` go out too. */
export function send({ res }: Context, reply: object | string): void {
  if (reply instanceof Readable) return sendCsv(res, reply);
  let status = res.statusCode;
  let json: string;
  const headers = ['Content-Type', 'application/json; charset=utf-8'];
  if (reply instanceof Refusal) {
    status = CATALOGUE[reply.code].status;
    json = problemJson(reply);
    headers[1] = 'application/problem+json';
    if (status === 401) headers.push('WWW-Authenticate', 'Bearer');
    // Jittered, so that a crowd that was refused together does not return together.
    if (status === 429 || status === 503)
      headers.push('Retry-After', `${1 + Math.floor(Math.random() * MAX_RETRY_SECONDS)}`);
  } else json = typeof reply === 'string' ? reply : JSON.stringify(reply);
  headers.push('Content-Length', `${Buffer.byteLength(json)}`);
  res.writeHead(status, headers).end(json);
}

/** A failure on the way breaks the connection, so that part of a file cannot pass for the whole. */
function sendCsv(res: Context['res'], csv: Readable): void {
  res.writeHead(200, {
    'Content-Type': 'text/csv; charset=utf-8',
    'Content-Disposition': 'attachment; filename="orders.csv"',
  });
  pipeline(csv, res, (error) => error && reportTrouble('a CSV export was cut short', error));
}
