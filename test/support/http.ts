import { Agent, type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { expect } from 'chai';

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: any;
}

export interface Sending {
  token?: string;
  /** A header set to undefined is left out. */
  headers?: Record<string, string | string[] | undefined>;
  json?: unknown;
  /** A body to send byte for byte, in place of `json`. */
  raw?: string | Buffer;
}

// The timeout retires idle sockets before the server does, so no request meets one that is closing.
const agent = new Agent({ keepAlive: true, maxSockets: 128, timeout: 2000 });

/** Unlike `fetch`, this sends the path and the headers as they are given, however malformed. */
export async function send(origin: string, method: string, path: string, sending: Sending = {}): Promise<Answer> {
  const body = sending.raw ?? JSON.stringify(sending.json);
  const wanted = {
    authorization: sending.token && `Bearer ${sending.token}`,
    'content-type': body && 'application/json',
    'content-length': body && String(Buffer.byteLength(body)),
    ...sending.headers,
  };
  const headers = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value !== undefined));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    // With a string for a body, Node would write the headers in the body's encoding too.
    request(origin, { agent, method, path, headers }, resolve)
      .on('error', reject)
      .end(body && Buffer.from(body));
  });
  const text = await readText(response);
  const isJson = text !== '' && response.headers['content-type']?.includes('json');
  return { status: response.statusCode!, headers: response.headers, body: isJson ? JSON.parse(text) : text };
}

/** Checks the status, and gives the body. */
export function bodyOf(answer: Answer, status = 200) {
  expect(answer.status, JSON.stringify(answer.body)).to.equal(status);
  return answer.body;
}

export function expectProblem(answer: Answer, status: number, code: string) {
  expect(bodyOf(answer, status)).to.include({ status, code });
  expect(answer.body).to.include.keys('type', 'title', 'detail');
  expect(answer.headers['content-type']).to.include('application/problem+json');
}

/** Checks for a 400 that names each of `fields`. */
export function expectInvalid(answer: Answer, ...fields: string[]) {
  expectProblem(answer, 400, 'invalid_request');
  const named = (answer.body.errors ?? []).map((error) => error.field.toLowerCase());
  expect(named, JSON.stringify(answer.body)).to.include.members(fields.map((field) => field.toLowerCase()));
}

/** Counts answers by their problem's code, or else by status: `{201: 20, sold_out: 80}`. */
export function tally(answers: Answer[]) {
  const counts: Record<string, number> = {};
  for (const { status, body } of answers) counts[body.code ?? status] = (counts[body.code ?? status] ?? 0) + 1;
  return counts;
}
