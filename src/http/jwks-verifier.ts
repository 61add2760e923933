// The usual libraries behave differently while the key set cannot be read. jose then rejects every token once its copy
// is stale, and fetches again for each one. get-jwks fetches for every unknown key id, and cannot convert Ed25519 keys.

import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { z } from 'zod';
import { UnavailableError } from '../infra/failure.ts';
import { describe, logThrottled } from '../infra/log.ts';
import { TIMING } from '../infra/timing.ts';
import { algorithmsOf, type CheckSignature, checkWithPublicKey, type DecodedToken } from './signatures.ts';

/** A key that the shop has withdrawn is trusted for this long at most, while its key set can be read. */
const REFRESH_MS = 60_000;
/** Tokens with made-up key ids cause at most one request to the shop's login in this time. */
const COOL_DOWN_MS = 1000;

const optionalText = z.string().nullish();
const keySet = z.object({ keys: z.array(z.unknown()) });
const publishedKey = z.looseObject({
  kty: z.string(),
  kid: optionalText,
  crv: optionalText,
  alg: optionalText,
  use: optionalText,
});

export class UnknownKey extends Error {}

/** A key that cannot be used is left out, so that the other keys of the set still work. */
function verifierOf(entry: unknown): [kid: unknown, CheckSignature][] {
  try {
    const jwk = publishedKey.parse(entry);
    const algorithms = algorithmsOf(jwk.crv ?? jwk.kty, jwk.alg);
    if (algorithms.size === 0 || jwk.use === 'enc') return [];
    const key = createPublicKey({ key: jwk as JsonWebKey, format: 'jwk' });
    return [[jwk.kid ?? undefined, checkWithPublicKey(key, algorithms)]];
  } catch (error) {
    logThrottled('a malformed key at JWKS_URL is left out', describe(error));
    return [];
  }
}

/** By the id of each key. */
export async function readKeySet(url: string): Promise<Map<unknown, CheckSignature>> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMING.call) });
  if (!response.ok) throw new Error(`It answered ${response.status}`);
  return new Map(keySet.parse(await response.json()).keys.flatMap(verifierOf));
}

/** Verifies signatures with the keys that the shop publishes. While they cannot be read, the last ones stay in use. */
export class JwksVerifier {
  readonly #url: string;
  #verifiers = new Map<unknown, CheckSignature>();
  #lastReadFailed = false;
  #searchedAt = Number.NEGATIVE_INFINITY;
  #reading: Promise<void> | undefined;

  constructor(url: string) {
    this.#url = url;
    // On a timer, not on use: after a quiet night, the first tokens would meet keys that were long withdrawn.
    setInterval(() => this.#read(), REFRESH_MS).unref();
    this.#read();
  }

  /** Rejects with `UnknownKey`, or with any other error if it cannot tell. */
  readonly verify: CheckSignature = (token) => {
    const verifier = this.#verifiers.get(token.header.kid);
    return verifier ? verifier(token) : this.#verifyWithNewKey(token);
  };

  async #verifyWithNewKey(token: DecodedToken): Promise<boolean> {
    if (performance.now() - this.#searchedAt >= COOL_DOWN_MS) {
      this.#searchedAt = performance.now();
      this.#read();
    }
    await this.#reading;
    const verifier = this.#verifiers.get(token.header.kid);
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
      const verifiers = await readKeySet(this.#url);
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
