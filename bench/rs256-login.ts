import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createSigner } from 'fast-jwt';
import type { Server } from './programs.ts';
import type { Stack } from './stack.ts';

/** Starts an instance that takes RS256 tokens, and a login that publishes their key. */
export async function startWithRs256(stack: Stack): Promise<{ service: Server; sign: (claims: object) => string }> {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keys = createServer((_, response) =>
    response.end(JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] })),
  );
  await once(keys.listen(0, '127.0.0.1').unref(), 'listening');
  const JWKS_URL = `http://127.0.0.1:${(keys.address() as AddressInfo).port}`;
  const service = await stack.serviceWith({ JWKS_URL, JWT_SECRET: '', JWT_ISSUER: 'shop', JWT_AUDIENCE: 'sale' });
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  return { service, sign: createSigner({ key, algorithm: 'RS256', expiresIn: '1h', iss: 'shop', aud: 'sale' }) };
}
