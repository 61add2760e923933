import { createHmac } from 'node:crypto';

export const ADMIN_TOKEN = 'the-operator-token-of-the-tests';
export const JWT_SECRET = 'the-secret-that-signs-test-buyers';

/** Signs whatever it is given, which a JWT library would refuse to do. */
export function signToken(claims: unknown, { secret = JWT_SECRET, alg = 'HS256' } = {}) {
  const signed = [{ alg, typ: 'JWT' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'));
  const hmac = alg === 'none' ? undefined : createHmac(`sha${alg.slice(2)}`, secret).update(signed.join('.'));
  return [...signed, hmac?.digest('base64url') ?? ''].join('.');
}

export function inAnHour() {
  return Math.floor(Date.now() / 1000) + 3600;
}

export function tokenFor(buyer: string, claims = {}) {
  return signToken({ sub: buyer, exp: inAnHour(), ...claims });
}
