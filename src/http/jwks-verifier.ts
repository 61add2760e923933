// The usual libraries behave differently while the key set cannot be read. jose then rejects every token once its copy
// is stale, and fetches again for each one. get-jwks fetches for every unknown key id, and cannot convert Ed25519 keys.

import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { type Algorithm, createDecoder, createVerifier, type VerifierOptions } from 'fast-jwt';
import { z } from 'zod';
import { UnavailableError } from '../infra/failure.ts';
import { describe, logThrottled } from '../infra/log.ts';
import { TIMING } from '../infra/timing.ts';

export type Claims = Record<string, unknown>;
/** Throws a `TokenError` for a bad token, and any other error if it cannot tell. */
export type VerifyToken = (token: string) => Claims | Promise<Claims>;

/** A key that the shop has withdrawn is trusted for this long at most, while its key set can be read. */
const REFRESH_MS = 60_000;
/** Tokens with made-up key ids cause at most one request to the shop's login in this time. */
const COOL_DOWN_MS = 1000;
/** Polls repeat a token, and a public-key signature costs as much as the rest of a request. */
const CACHED_TOKENS = 10_000;

const ALGORITHMS: Record<string, Algorithm[]> = {
  RSA: ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512'],
  'P-256': ['ES256'],
  'P-384': ['ES384'],
  'P-521': ['ES512'],
  Ed25519: ['EdDSA'],
};

const optionalText = z.string().nullish();
const keySet = z.object({ keys: z.array(z.unknown()) });
const publishedKey = z.looseObject({
  kty: z.string(),
  kid: optionalText,
  crv: optionalText,
  alg: optionalText,
  use: optionalText,
});

const decode = createDecoder({ complete: true });

export class UnknownKey extends Error {}

/** A key that cannot be used is left out, so that the other keys of the set still work. */
function verifierOf(entry: unknown, options: Partial<VerifierOptions>): [kid: string | undefined, VerifyToken][] {
  try {
    const jwk = publishedKey.parse(entry);
    const algorithms = ALGORITHMS[jwk.crv ?? jwk.kty]?.filter((name) => name === (jwk.alg ?? name)) ?? [];
    if (algorithms.length === 0 || jwk.use === 'enc') return [];
    const key = createPublicKey({ key: jwk as JsonWebKey, format: 'jwk' }).export({ type: 'spki', format: 'pem' });
    return [[jwk.kid ?? undefined, createVerifier({ ...options, cache: CACHED_TOKENS, key, algorithms })]];
  } catch (error) {
    logThrottled('a malformed key at JWKS_URL is left out', describe(error));
    return [];
  }
}

/** By the id of each key. */
export async function readKeySet(
  url: string,
  options: Partial<VerifierOptions>,
): Promise<Map<string | undefined, VerifyToken>> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMING.call) });
  if (!response.ok) throw new Error(`It answered ${response.status}`);
  return new Map(keySet.parse(await response.json()).keys.flatMap((key) => verifierOf(key, options)));
}

/** Verifies tokens with the keys that the shop publishes. While they cannot be read, the last ones stay in use. */
export class JwksVerifier {
  readonly #url: string;
  readonly #options: Partial<VerifierOptions>;
  #verifiers = new Map<string | undefined, VerifyToken>();
  #lastReadFailed = false;
  #searchedAt = Number.NEGATIVE_INFINITY;
  #reading: Promise<void> | undefined;

  constructor(url: string, options: Partial<VerifierOptions>) {
    this.#url = url;
    this.#options = options;
    // On a timer, not on use: after a quiet night, the first tokens would meet keys that were long withdrawn.
    setInterval(() => this.#read(), REFRESH_MS).unref();
    this.#read();
  }

  readonly verify: VerifyToken = (token) => {
    const { kid } = decode(token).header as { kid?: string };
    const verifier = this.#verifiers.get(kid);
    return verifier ? verifier(token) : this.#verifyWithNewKey(token, kid);
  };

  async #verifyWithNewKey(token: string, kid: string | undefined): Promise<Claims> {
    if (performance.now() - this.#searchedAt >= COOL_DOWN_MS) {
      this.#searchedAt = performance.now();
      this.#read();
    }
    await this.#reading;
    const verifier = this.#verifiers.get(kid);
    if (verifier) return verifier(token);
    // The key may be a new one, and a 401 would sign a rightful buyer out.
    if (this.#lastReadFailed) throw new UnavailableError("The token's key is not known, and JWKS_URL cannot be read");
    throw new UnknownKey("The token's kid names no key that the shop publishes.");
  }

  /** One read at a time, or a slow old answer could bring a withdrawn key back. */
  #read(): void {
    this.#reading ??= this.#replaceKeys().finally(() => {
      this.#reading = undefined;
    });
  }

  async #replaceKeys(): Promise<void> {
    try {
      const verifiers = await readKeySet(this.#url, this.#options);
      // A token need not name the only key.
      const [only, second] = verifiers.values();
      if (only && !second) verifiers.set(undefined, only);
      this.#verifiers = verifiers;
      this.#lastReadFailed = false;
    } catch (error) {
      this.#lastReadFailed = true;
      logThrottled('JWKS_URL could not be read', describe(error));
    }
  }
}
