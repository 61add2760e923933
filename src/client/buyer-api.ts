import { type JwtPayload, jwtDecode } from 'jwt-decode';
import { Api, type ApiOptions, type Call, type Problem } from './api.ts';
import { sleep } from './retry.ts';

/** A good token can be refused for a moment: it is being renewed, or its login's clock is ahead. */
const UNAUTHORIZED_PAUSES_MS = [1000, 2000, 3000];

function claimsOf(token: string | undefined): JwtPayload {
  try {
    return jwtDecode(token ?? '') ?? {};
  } catch {
    return {};
  }
}

/** Who a token says it is for. Only the service can tell whether that is true. */
export function buyerOf(token: string | undefined): string | undefined {
  return claimsOf(token).sub?.toString();
}

/** The requests of one buyer. Keys are each buyer's own, so a retry as whoever logged in next would be a second order. */
export class BuyerApi extends Api {
  readonly #buyerId: string | undefined;
  readonly #signal: AbortSignal | undefined;

  constructor(options: ApiOptions, buyerId: string | undefined, signal?: AbortSignal) {
    super(options);
    this.#buyerId = buyerId;
    this.#signal = signal;
  }

  override async token(): Promise<string | undefined> {
    const token = await super.token();
    return buyerOf(token) === this.#buyerId ? token : undefined;
  }

  override async fetch(method: string, path: string, call?: Call): Promise<Response> {
    for (const pauseMs of UNAUTHORIZED_PAUSES_MS) {
      try {
        return await super.fetch(method, path, call);
      } catch (error) {
        if ((error as Problem).code !== 'unauthorized') throw error;
        const { exp = 0 } = claimsOf(await this.token());
        if (exp * 1000 < Date.now()) throw error;
        await sleep(pauseMs, this.#signal);
      }
    }
    return super.fetch(method, path, call);
  }
}
