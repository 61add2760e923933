// Checks the signature of a buyer's token. The JWT libraries make an Hmac object for each token, which is a tenth of an
// order's cost, or check a public key's signature on the event loop. Each key here allows only its own algorithms.

import { constants, type KeyObject, timingSafeEqual, type VerifyKeyObjectInput, verify } from 'node:crypto';
import { maxHeaderSize } from 'node:http';
import { promisify } from 'node:util';
import { LRUCache } from 'lru-cache';
import { RepeatedHmac } from '../infra/hmac.ts';

/** What fast-jwt's decoder gives. `input` is the signed part, which like `signature` has only base64url and dots. */
export interface DecodedToken {
  header: Record<string, unknown>;
  payload: Record<string, unknown>;
  input: string;
  signature: string;
}

export type CheckSignature = (token: DecodedToken) => boolean | Promise<boolean>;

const HS256_BYTES = 32;
const HS256_CHARACTERS = 43;
/** Polls repeat a token, and a public-key signature costs as much as the rest of a request. */
const CACHED_CHARACTERS = 8_000_000;

type Algorithm = [digest: string | null, options: Omit<VerifyKeyObjectInput, 'key'>];

const PSS = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_DIGEST };
const ECDSA = { dsaEncoding: 'ieee-p1363' } as const;

/** By a key's curve, or else its type. */
const ALGORITHMS: Record<string, Record<string, Algorithm>> = {
  RSA: {
    RS256: ['sha256', {}],
    RS384: ['sha384', {}],
    RS512: ['sha512', {}],
    PS256: ['sha256', PSS],
    PS384: ['sha384', PSS],
    PS512: ['sha512', PSS],
  },
  'P-256': { ES256: ['sha256', ECDSA] },
  'P-384': { ES384: ['sha384', ECDSA] },
  'P-521': { ES512: ['sha512', ECDSA] },
  Ed25519: { EdDSA: [null, {}] },
};

const verifyInThreadPool = promisify(verify);

export function checkWithSecret(secret: string): (token: DecodedToken) => boolean {
  const hmac = new RepeatedHmac(Buffer.from(secret), maxHeaderSize);
  const [expected, given] = [Buffer.alloc(HS256_BYTES), Buffer.alloc(HS256_BYTES)];
  return ({ header, input, signature }) => {
    if (header.alg !== 'HS256' || signature.length !== HS256_CHARACTERS || input.length > maxHeaderSize) return false;
    expected.write(hmac.sign(hmac.message.write(input, 'latin1')), 'latin1');
    given.write(signature, 'base64url');
    return timingSafeEqual(expected, given);
  };
}

/** The algorithms of a kind of key, or only `named` if that is one of them. */
export function algorithmsOf(kind: string, named: string | null | undefined): Map<unknown, Algorithm> {
  return new Map(Object.entries(ALGORITHMS[kind] ?? {}).filter(([name]) => name === (named ?? name)));
}

export function checkWithPublicKey(key: KeyObject, algorithms: Map<unknown, Algorithm>): CheckSignature {
  const verified = new LRUCache<string, string>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (input, signature) => input.length + signature.length,
  });
  return ({ header, input, signature }) => {
    if (verified.get(signature) === input) return true;
    const algorithm = algorithms.get(header.alg);
    if (!algorithm) return false;
    const [digest, options] = algorithm;
    return verifyInThreadPool(
      digest,
      Buffer.from(input),
      { ...options, key },
      Buffer.from(signature, 'base64url'),
    ).then(
      (isGood) => isGood && Boolean(verified.set(signature, input)),
      // OpenSSL reports some malformed signatures as errors.
      () => false,
    );
  };
}
