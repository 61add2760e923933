import { createHash, timingSafeEqual } from 'node:crypto';
import { createVerifier, TokenError } from 'fast-jwt';
import type { Context } from 'koa';
import { LIMITS } from '../domain/limits.ts';
import { Refusal } from '../domain/refusal.ts';
import type { Settings } from '../infra/settings.ts';
import { isStorable } from './fields.ts';
import { type Claims, JwksVerifier, UnknownKey, type VerifyToken } from './jwks-verifier.ts';
import type { Buyer } from './route.ts';

const BEARER = /^bearer +(\S+)$/i;
/** The login's clock may be ahead of ours, and a token is used the moment that it is issued. */
const NOT_BEFORE_LEEWAY_SECONDS = 30;

export const ANONYMOUS: Buyer = { id: '', claims: {} };
export const NO_TOKEN = new Refusal('unauthorized', 'Send the header "Authorization: Bearer <token>".');
const BAD_SUBJECT = new Refusal(
  'unauthorized',
  `The token's sub must be text of 1 to ${LIMITS.buyerIdLength} characters, with no control characters.`,
);
const NOT_YET_VALID = new Refusal(
  'unauthorized',
  `The token's nbf must be a time in seconds, at most ${NOT_BEFORE_LEEWAY_SECONDS} s from now.`,
);
const WRONG_AUDIENCE = new Refusal(
  'unauthorized',
  "The token's aud must name JWT_AUDIENCE. If it has no aud, its client_id or azp must.",
);

export type Caller = Buyer | Refusal;

export interface TokenVerifiers {
  /** Call it only through a `GuessLimit`. */
  isOperator(token: string): boolean;
  buyer(token: string | undefined): Caller | Promise<Caller>;
}

export function bearerToken(ctx: Context): string | undefined {
  return BEARER.exec(ctx.req.headers.authorization ?? '')?.[1];
}

function digest(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

function tokenVerifier(settings: Settings): VerifyToken {
  const { JWT_ISSUER: issuer } = settings;
  const options = {
    // The library checks a claim only where the token has it.
    requiredClaims: ['sub', 'exp', ...(issuer ? ['iss'] : [])],
    allowedIss: issuer,
    // The library's leeway would extend `exp` too.
    ignoreNotBefore: true,
  };
  if (settings.JWKS_URL) return new JwksVerifier(settings.JWKS_URL, options).verify;
  const verifierOf = (key: string | undefined): VerifyToken =>
    createVerifier({ ...options, key, algorithms: ['HS256'] });
  const current = verifierOf(settings.JWT_SECRET);
  if (!settings.JWT_SECRET_PREVIOUS) return current;
  const previous = verifierOf(settings.JWT_SECRET_PREVIOUS);
  return (token) => {
    try {
      return current(token);
    } catch (error) {
      if ((error as TokenError).code !== TokenError.codes.invalidSignature) throw error;
      return previous(token);
    }
  };
}

function hasBegun({ nbf }: Claims): boolean {
  return nbf === undefined || (typeof nbf === 'number' && nbf <= Date.now() / 1000 + NOT_BEFORE_LEEWAY_SECONDS);
}

/** Some logins name only the application that the token was issued to. A token with an `aud` is for that alone. */
function isMeantFor(audience: string, { aud, client_id: clientId, azp }: Claims): boolean {
  if (Array.isArray(aud) && aud.length > 0) return aud.includes(audience);
  return ((Array.isArray(aud) ? undefined : aud) ?? clientId ?? azp) === audience;
}

function refuseToken(error: unknown): Refusal {
  if (error instanceof TokenError || error instanceof UnknownKey) return new Refusal('unauthorized', error.message);
  throw error;
}

export function createTokenVerifiers(settings: Settings): TokenVerifiers {
  const operatorDigest = digest(settings.ADMIN_TOKEN);
  const verify = tokenVerifier(settings);

  function buyerOf(claims: Claims): Caller {
    if (!hasBegun(claims)) return NOT_YET_VALID;
    if (settings.JWT_AUDIENCE && !isMeantFor(settings.JWT_AUDIENCE, claims)) return WRONG_AUDIENCE;
    // Many logins put a numeric user id here. One past 2^53 has lost digits already, and could be another buyer's.
    const id = Number.isSafeInteger(claims.sub) ? String(claims.sub) : claims.sub;
    return typeof id === 'string' && id !== '' && isStorable(id, LIMITS.buyerIdLength) ? { id, claims } : BAD_SUBJECT;
  }

  return {
    isOperator: (token) => timingSafeEqual(digest(token), operatorDigest),
    buyer(token) {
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
