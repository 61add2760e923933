import { hash } from 'node:crypto';

/** 132 bits, in base64url. */
const LENGTH = 22;

/** Gives a keyed hash of the parts, which cannot be traced back by trying likely values such as phone numbers. */
export type Pseudonymise = (...parts: string[]) => string;

export function createPseudonymise(signingKey: Buffer): Pseudonymise {
  // A secret prefix is faster than an HMAC. The hash is cut short, so it cannot be extended.
  const secret = hash('sha256', Buffer.concat([signingKey, Buffer.from('pseudonyms')]));
  return (...parts) => hash('sha256', secret + JSON.stringify(parts), 'base64url').slice(0, LENGTH);
}
