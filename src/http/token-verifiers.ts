import { createHash, timingSafeEqual } from 'node:crypto';
import { createDecoder, TokenError } from 'fast-jwt';
import type { Context } from 'koa';
import { LIMITS } from '../domain/limits.ts';
import { Refusal } from '../domain/refusal.ts';
import type { Settings } from '../infra/settings.ts';
import { isStorable } from './fields.ts';
import { JwksVerifier, UnknownKey } from './jwks-verifier.ts';
import type { Buyer } from './route.ts';
import { type CheckSignature, checkWithSecret, type DecodedToken } from './signatures.ts';

const BEARER = /^bearer +(\S+)$/i;
/** The login's clock may be ahead of ours, and a token is used the moment that it is issued. */
const NOT_BEFORE_LEEWAY_SECONDS = 30;

export const ANONYMOUS: Buyer = { id: '', claims: {} };
export const NO_TOKEN = new Refusal('unauthorized', 'Send the header "Authorization: Bearer <token>".');
const BAD_SIGNATURE = new Refusal(
  'unauthorized',
  "The token's signature is invalid, or its algorithm is not that of the key.",
);
const CRITICAL_HEADER = new Refusal('unauthorized', "The token's header has crit, and no extension is supported.");
const NO_EXPIRY = new Refusal('unauthorized', "The token's exp must be a time in seconds.");
const EXPIRED = new Refusal('unauthorized', 'The token has expired.');
const WRONG_ISSUER = new Refusal('unauthorized', "The token's iss must be JWT_ISSUER.");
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

const decode: (token: string) => DecodedToken = createDecoder({ complete: true });

type Claims = DecodedToken['payload'];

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

function signatureCheck({ JWKS_URL, JWT_SECRET, JWT_SECRET_PREVIOUS }: Settings): CheckSignature {
  if (JWKS_URL) return new JwksVerifier(JWKS_URL).verify;
  const checks = [JWT_SECRET, JWT_SECRET_PREVIOUS].flatMap((secret) => (secret ? checkWithSecret(secret) : []));
  return (token) => checks.some((check) => check(token));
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
  const checkSignature = signatureCheck(settings);

  function buyerOf({ header, payload: claims }: DecodedToken, isSigned: boolean): Caller {
    if (!isSigned) return BAD_SIGNATURE;
    if (header.crit) return CRITICAL_HEADER;
    if (typeof claims.exp !== 'number') return NO_EXPIRY;
    if (claims.exp * 1000 < Date.now()) return EXPIRED;
    if (settings.JWT_ISSUER && claims.iss !== settings.JWT_ISSUER) return WRONG_ISSUER;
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
        const decoded = decode(token);
        const isSigned = checkSignature(decoded);
        if (typeof isSigned === 'boolean') return buyerOf(decoded, isSigned);
        return isSigned.then((found) => buyerOf(decoded, found), refuseToken);
      } catch (error) {
        return refuseToken(error);
      }
    },
  };
}
