import { createHash, timingSafeEqual } from 'node:crypto';
import { createVerifier, TokenError } from 'fast-jwt';
import { LIMITS } from '../common/limits.ts';
import { Refusal } from '../common/refusal.ts';
import type { Settings } from '../config/settings.ts';
import { type Claims, PublishedKeys, UnknownKey, type VerifyToken } from './buyer-keys.ts';
import { isStorable } from './fields.ts';
import type { Access, Buyer } from './route.ts';

const BEARER = /^bearer +(\S+)$/i;
export const NOBODY: Buyer = { id: '', claims: {} };
const NO_TOKEN = new Refusal('unauthorized', 'Send the header "Authorization: Bearer <token>".');
const NOT_OPERATOR = new Refusal('unauthorized', "The token is not the operator's, ADMIN_TOKEN.");
const BAD_SUBJECT = new Refusal(
  'unauthorized',
  `The token's sub must be text of 1 to ${LIMITS.buyerIdLength} characters, with no control characters.`,
);

export type Caller = Buyer | Refusal;

/** Each takes the Authorization header. */
export type Guards = Record<Access, (authorization: string | undefined) => Caller | Promise<Caller>>;

function digest(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

function tokenVerifier(settings: Settings): VerifyToken {
  const { JWT_ISSUER: issuer, JWT_AUDIENCE: audience } = settings;
  const options = {
    // The library checks a claim only where the token has it.
    requiredClaims: ['sub', 'exp', ...(issuer ? ['iss'] : []), ...(audience ? ['aud'] : [])],
    allowedIss: issuer,
    allowedAud: audience,
  };
  if (settings.JWKS_URL) return new PublishedKeys(settings.JWKS_URL, options).verify;
  return createVerifier({ ...options, key: settings.JWT_SECRET, algorithms: ['HS256'] });
}

function buyerOf(claims: Claims): Caller {
  // Many logins put a numeric user id here. One past 2^53 has lost digits already, and could be another buyer's.
  const id = Number.isSafeInteger(claims.sub) ? String(claims.sub) : claims.sub;
  return typeof id === 'string' && id !== '' && isStorable(id, LIMITS.buyerIdLength) ? { id, claims } : BAD_SUBJECT;
}

function refuseToken(error: unknown): Refusal {
  if (error instanceof TokenError || error instanceof UnknownKey) return new Refusal('unauthorized', error.message);
  throw error;
}

export function createGuards(settings: Settings): Guards {
  const operatorDigest = digest(settings.ADMIN_TOKEN);
  const verify = tokenVerifier(settings);

  return {
    probe: () => NOBODY,
    public: () => NOBODY,
    operator(authorization = '') {
      const token = BEARER.exec(authorization)?.[1];
      if (!token) return NO_TOKEN;
      return timingSafeEqual(digest(token), operatorDigest) ? NOBODY : NOT_OPERATOR;
    },
    buyer(authorization = '') {
      const token = BEARER.exec(authorization)?.[1];
      if (!token) return NO_TOKEN;
      try {
        const claims = verify(token);
        return claims instanceof Promise ? claims.then(buyerOf, refuseToken) : buyerOf(claims);
      } catch (error) {
        return refuseToken(error);
      }
    },
  };
}
