import type { Redis } from 'ioredis';
import { LRUCache } from 'lru-cache';
import { RetryLater } from '../../domain/refusal.ts';
import { batched } from '../../infra/batcher.ts';
import { throttledLogger } from '../../infra/log.ts';
import type { Pseudonymise } from '../../infra/pseudonyms.ts';
import { defineScript } from '../../infra/redis/client.ts';

const MOST_WRONG_CODES = 10;
const WINDOW_MS = 10 * 60_000;
const TRACKED_BUYERS = 50_000;
const SHARED_AT_ONCE = 500;

const TOO_MANY = 'Too many different access codes were tried. Wait before trying another.';

const logUnshared = throttledLogger('a wrong access code was counted on this instance only');

interface WrongCodes {
  codes: Set<string>;
  /** Over all instances, as Redis last told this one. */
  count: number;
}

/** Call it once, with whether the request was refused as `invalid_code`. */
export type EndGuess = (wasWrong: boolean) => void;

/**
 * Limits how many different wrong access codes a buyer can try. It refuses before the code is checked, or the right one
 * would still stand out. Codes that are being checked count too, so sending many at once gains nothing.
 * A buyer whose code is right costs no call to Redis.
 */
export class CodeGuessLimit {
  readonly #wrong = new LRUCache<string, WrongCodes>({ max: TRACKED_BUYERS, ttl: WINDOW_MS, noUpdateTTL: true });
  /** By buyer, the code of each request that is being checked. */
  readonly #inFlight = new Map<string, string[]>();
  readonly #share: (guess: { buyerId: string; code: string }) => Promise<[count: number, ttlMs: number]>;

  constructor(redis: Redis, pseudonymise: Pseudonymise) {
    const script = defineScript<[number, number][]>(
      redis,
      'countWrongCodes',
      new URL('lua/count-wrong-codes.lua', import.meta.url),
    );
    this.#share = batched(SHARED_AT_ONCE, (guesses) =>
      script(
        guesses.map(({ buyerId }) => `wrong-codes:${pseudonymise(buyerId)}`),
        [WINDOW_MS, ...guesses.map(({ code }) => pseudonymise(code))],
      ),
    );
  }

  begin(buyerId: string, code: string): EndGuess | RetryLater {
    const wrong = this.#wrong.get(buyerId);
    const inFlight = this.#inFlight.get(buyerId) ?? [];
    const isNew = !wrong?.codes.has(code) && !inFlight.includes(code);
    if (isNew && (wrong?.count ?? 0) + new Set(inFlight).size >= MOST_WRONG_CODES) {
      const isLockedOut = wrong && wrong.count >= MOST_WRONG_CODES;
      return new RetryLater(
        isLockedOut ? Math.max(1, Math.ceil(this.#wrong.getRemainingTTL(buyerId) / 1000)) : 1,
        TOO_MANY,
      );
    }
    inFlight.push(code);
    this.#inFlight.set(buyerId, inFlight);
    return (wasWrong) => {
      inFlight.splice(inFlight.indexOf(code), 1);
      if (inFlight.length === 0) this.#inFlight.delete(buyerId);
      if (wasWrong) this.#record(buyerId, code);
    };
  }

  #record(buyerId: string, code: string): void {
    const wrong = this.#wrong.get(buyerId) ?? { codes: new Set(), count: 0 };
    if (wrong.codes.has(code)) return;
    wrong.codes.add(code);
    wrong.count++;
    this.#wrong.set(buyerId, wrong);
    this.#share({ buyerId, code })
      .then(([count, ttl]) => {
        wrong.count = Math.max(wrong.count, count);
        this.#wrong.set(buyerId, wrong, { ttl: Math.max(1, ttl), noUpdateTTL: false });
      })
      .catch(logUnshared);
  }
}
