import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { type Algorithm, createDecoder, createVerifier, type VerifierOptions } from 'fast-jwt';
import { z } from 'zod';
import { reportTrouble } from '../common/log.ts';
import { TIMING } from '../common/timing.ts';

export type Claims = Record<string, unknown>;
/** Throws a `TokenError` for a bad token, and any other error if it cannot tell. */
export type VerifyToken = (token: string) => Claims | Promise<Claims>;

/** A key that the shop has withdrawn is trusted for this long at most, while its key set can be read. */
const REFRESH_MS = 60_000;
/** Made-up key ids must not turn us into a flood on the shop's login. */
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

const optionalText = z.string().optional();
const keySet = z.object({
  keys: z.array(
    z.looseObject({ kty: z.string(), kid: optionalText, crv: optionalText, alg: optionalText, use: optionalText }),
  ),
});

const decode = createDecoder({ complete: true });

export class UnknownKey extends Error {}

/** Verifies tokens with the keys that the shop publishes. While they cannot be read, the last ones stay in use. */
export class PublishedKeys {
  readonly #url: string;
  readonly #options: Partial<VerifierOptions>;
  #verifiers: Map<string | undefined, (token: string) => Claims> | undefined;
  #askedAt = Number.NEGATIVE_INFINITY;
  #reading: Promise<void> = Promise.resolve();

  constructor(url: string, options: Partial<VerifierOptions>) {
    this.#url = url;
    this.#options = options;
  }

  readonly verify: VerifyToken = (token) => {
    const { kid } = decode(token).header as { kid?: string };
    const verifier = this.#verifiers?.get(kid);
    if (!verifier) return this.#verifyWithNewKey(token, kid);
    void this.#read(REFRESH_MS);
    return verifier(token);
  };

  async #verifyWithNewKey(token: string, kid: string | undefined): Promise<Claims> {
    await this.#read(COOL_DOWN_MS);
    if (!this.#verifiers) throw new Error('The keys at JWKS_URL have not been read yet');
    const verifier = this.#verifiers.get(kid);
    if (!verifier) throw new UnknownKey("The token's kid names no key that the shop publishes.");
    return verifier(token);
  }

  #read(unlessAskedWithinMs: number): Promise<void> {
    if (performance.now() - this.#askedAt >= unlessAskedWithinMs) {
      this.#askedAt = performance.now();
      this.#reading = this.#fetch().catch((error: unknown) => reportTrouble('JWKS_URL could not be read', error));
    }
    return this.#reading;
  }

  async #fetch(): Promise<void> {
    const response = await fetch(this.#url, { signal: AbortSignal.timeout(TIMING.call) });
    if (!response.ok) throw new Error(`It answered ${response.status}`);
    const verifiers = new Map<string | undefined, (token: string) => Claims>();
    for (const jwk of keySet.parse(await response.json()).keys) {
      const algorithms = ALGORITHMS[jwk.crv ?? jwk.kty]?.filter((name) => name === (jwk.alg ?? name)) ?? [];
      if (algorithms.length === 0 || jwk.use === 'enc') continue;
      const key = createPublicKey({ key: jwk as JsonWebKey, format: 'jwk' }).export({ type: 'spki', format: 'pem' });
      const cached = { cache: CACHED_TOKENS, cacheKeyBuilder: (token: string) => token, errorCacheTTL: -1 };
      verifiers.set(jwk.kid, createVerifier({ ...this.#options, ...cached, key, algorithms }));
    }
    // A token need not name the only key.
    const [only, second] = verifiers.values();
    if (only && !second) verifiers.set(undefined, only);
    this.#verifiers = verifiers;
  }
}
