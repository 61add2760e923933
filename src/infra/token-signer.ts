import { createSigner, createVerifier } from 'fast-jwt';

/** Signs what is handed to a buyer, so that any instance can trust it later with no round trip. */
export class TokenSigner<Contents extends object> {
  readonly sign: (contents: Contents) => string;
  readonly #verify: (token: string) => Contents;

  /** A token that was signed for one `purpose` is rejected for any other. */
  constructor(key: Buffer, purpose: string) {
    this.sign = createSigner({ key, algorithm: 'HS256', aud: purpose, noTimestamp: true });
    this.#verify = createVerifier({ key, algorithms: ['HS256'], allowedAud: purpose });
  }

  verify(token: string): Contents | undefined {
    try {
      return this.#verify(token);
    } catch {
      return undefined;
    }
  }
}
