import { randomUUID } from 'node:crypto';
import { createSigner } from 'fast-jwt';

export interface RequestParts {
  method: string;
  url: URL;
  headers?: Record<string, string>;
  json?: unknown;
}

/** A request as it goes over the wire. */
export function encodeRequest({ method, url, headers = {}, json }: RequestParts): Buffer {
  const body = json === undefined ? '' : JSON.stringify(json);
  let head = `${method} ${url.pathname}${url.search} HTTP/1.1\r\nHost: ${url.host}\r\n`;
  for (const [name, value] of Object.entries(headers)) head += `${name}: ${value}\r\n`;
  if (body) head += `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n`;
  return Buffer.from(`${head}\r\n${body}`);
}

export interface CrowdPlan {
  url: string;
  jwtSecret: string;
  saleId: string;
  buyers: number;
}

/**
 * One order for each of many new buyers, signed ahead so that signing is not timed.
 * Ids and keys are random, as a shop's are: ascending ones would be easy on MySQL's indexes.
 */
export function prepareOrders({ url, jwtSecret, saleId, buyers }: CrowdPlan): Buffer[] {
  const sign = createSigner({ key: jwtSecret, algorithm: 'HS256', expiresIn: '1h' });
  const orders = new URL(`/v1/sales/${saleId}/orders`, url);
  return Array.from({ length: buyers }, () =>
    encodeRequest({
      method: 'POST',
      url: orders,
      headers: { Authorization: `Bearer ${sign({ sub: randomUUID() })}`, 'Idempotency-Key': randomUUID() },
      json: { quantity: 1 },
    }),
  );
}
