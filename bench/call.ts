import { randomUUID } from 'node:crypto';
import type { Bench } from './scenario.ts';

/** By default it calls as the operator. It throws unless the answer is a success. */
export type Call = <Reply = unknown>(method: string, path: string, json?: object, token?: string) => Promise<Reply>;

/** For the routes under /v1. Every call has a new key. */
export function createCall({ service, adminToken }: Bench): Call {
  return async <Reply>(method: string, path: string, json?: object, token = adminToken) => {
    const response = await fetch(new URL(`/v1${path}`, service.url), {
      method,
      headers: { Authorization: `Bearer ${token}`, 'Idempotency-Key': randomUUID() },
      body: json && JSON.stringify(json),
    });
    if (!response.ok) throw new Error(`${method} ${path} answered ${await response.text()}`);
    return (await response.json()) as Reply;
  };
}
