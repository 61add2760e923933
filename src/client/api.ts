import type { RefusalCode } from './types.ts';

export const TIMEOUT_MS = 10_000;

/** `no_answer`: the request may or may not have arrived. */
export type ProblemCode = RefusalCode | 'no_answer';

/** A refusal from the service, or the lack of any answer. */
export class Problem extends Error {
  override readonly name = 'Problem';
  readonly code: ProblemCode;
  readonly errors: { field: string; message: string }[];
  readonly retryAfterMs: number | undefined;
  /** For a cart, the sale of the line at fault. */
  readonly saleId: string | undefined;

  constructor(
    {
      code,
      detail = code,
      errors = [],
      saleId,
    }: { code: ProblemCode; detail?: string; errors?: Problem['errors']; saleId?: string },
    retryAfterMs?: number,
  ) {
    super(detail);
    this.code = code;
    this.errors = errors;
    this.retryAfterMs = retryAfterMs;
    this.saleId = saleId;
  }

  /** The same request may well succeed later. */
  get passing(): boolean {
    return ['no_answer', 'internal_error', 'unavailable', 'overloaded', 'rate_limited'].includes(this.code);
  }
}

export interface ApiOptions {
  /** Where the service is, such as `https://sale.example.com`. */
  url: string;
  /** A function is asked at each request, so it can renew the token. */
  token?: string | (() => string | undefined | Promise<string | undefined>) | undefined;
}

export interface Call {
  json?: unknown;
  /** A value that is undefined or empty is left out. */
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  /** Sends no token. */
  anonymous?: boolean;
  timeoutMs?: number;
}

export function retryAfterMs({ headers }: Response): number | undefined {
  return Number(headers.get('Retry-After')) * 1000 || undefined;
}

function noAnswer(): never {
  throw new Problem({ code: 'no_answer', detail: 'The service did not answer.' });
}

/** Single requests. Whatever is not a success is thrown as a `Problem`. */
export class Api {
  readonly #options: ApiOptions;

  constructor(options: ApiOptions) {
    this.#options = options;
  }

  async token(): Promise<string | undefined> {
    const { token } = this.#options;
    return typeof token === 'function' ? token() : token;
  }

  async fetch(method: string, path: string, call: Call = {}): Promise<Response> {
    const url = new URL(this.#options.url.replace(/\/$/, '') + path);
    for (const [name, value = ''] of Object.entries(call.query ?? {})) {
      if (value !== '') url.searchParams.set(name, String(value));
    }
    const headers = new Headers(call.headers);
    const token = call.anonymous ? undefined : await this.token();
    if (token) headers.set('Authorization', `Bearer ${token}`);
    if (call.json !== undefined) headers.set('Content-Type', 'application/json');
    const request = { method, headers, body: JSON.stringify(call.json) };
    const signal = AbortSignal.timeout(call.timeoutMs ?? TIMEOUT_MS);
    const response = await fetch(url, { ...request, signal }).catch(noAnswer);
    if (response.ok) return response;

    // A proxy's error page says nothing of what the service did.
    const isOurs = response.headers.get('Content-Type')?.includes('problem+json');
    const detail = `Something in front of the service answered ${response.status}.`;
    throw new Problem(isOurs ? await this.read(response) : { code: 'no_answer', detail }, retryAfterMs(response));
  }

  read<Reply>(response: Response): Promise<Reply> {
    return response.json().catch(noAnswer) as Promise<Reply>;
  }

  async call<Reply>(method: string, path: string, call?: Call): Promise<Reply> {
    return this.read(await this.fetch(method, path, call));
  }

  /** With no token, so that a CDN may answer. Behind a crowded address, only a token gets past the rate limit. */
  async readPublic<Reply>(path: string, query?: Call['query']): Promise<Reply> {
    try {
      return await this.call('GET', path, { query, anonymous: true });
    } catch (error) {
      if ((error as Problem).code !== 'rate_limited' || !(await this.token())) throw error;
      return this.call('GET', path, { query });
    }
  }
}
