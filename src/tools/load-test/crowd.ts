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

export interface Login {
  jwtSecret: string;
  issuer?: string | undefined;
  audience?: string | undefined;
}

export function tokenSigner({ jwtSecret, issuer, audience }: Login): (buyerId: string, claims?: object) => string {
  const sign = createSigner({ key: jwtSecret, algorithm: 'HS256', expiresIn: '1d', iss: issuer, aud: audience });
  return (sub, claims) => sign({ sub, ...claims });
}
