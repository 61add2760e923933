import { setTimeout } from 'node:timers/promises';
import { Clock } from '../../../db/clock.ts';
import { Database } from '../../../db/database.ts';
import type { HashedKey } from '../../../db/staff-keys.ts';
import { readCurrentKeys } from '../../../db/staff-keys.ts';
import type { KeyVerifier, KnownKey } from '../../http/authenticate.ts';
import type { Job } from '../../infra/job.ts';
import { hashOfToken, isKeyToken } from './keys.ts';

/** A key that was revoked longer ago than this is refused by every instance. */
const TRUSTED_MS = 5000;
/** Made-up tokens cause at most one read in this time. */
const SEARCH_PAUSE_MS = 50;

/** The keys that are not revoked, in memory, so that a request with one costs no query. */
export class KeyCache implements Job, KeyVerifier {
  readonly name = 'reading the keys';
  readonly pauseMs = 1000;
  readonly #database: Database;
  readonly #clock: Clock;
  #keys = new Map<string, HashedKey>();
  #readAt = Number.NEGATIVE_INFINITY;
  #nextSearch: Promise<unknown> | undefined;

  constructor(database: Database, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
  }

  async runOnce(): Promise<boolean> {
    const askedAt = performance.now();
    const keys = await this.#database.use(readCurrentKeys);
    // A slow, older answer must not bring a revoked key back.
    if (askedAt < this.#readAt) return false;
    this.#keys = new Map(keys.map((key) => [key.tokenHash, key]));
    this.#readAt = askedAt;
    return false;
  }

  find(token: string): KnownKey | undefined | Promise<KnownKey | undefined> {
    if (!isKeyToken(token)) return undefined;
    const tokenHash = hashOfToken(token);
    if (this.#keys.has(tokenHash)) return this.#known(tokenHash);
    // It may have been made a moment ago, through another instance.
    this.#nextSearch ??= setTimeout(SEARCH_PAUSE_MS).then(() => {
      this.#nextSearch = undefined;
      return this.runOnce();
    });
    return this.#nextSearch.then(() => this.#known(tokenHash));
  }

  #known(tokenHash: string): KnownKey | undefined {
    const key = this.#keys.get(tokenHash);
    if (!key || (key.expiresAt && key.expiresAt.getTime() <= this.#clock.now())) return undefined;
    return { staff: key, isStale: performance.now() - this.#readAt > TRUSTED_MS };
  }
}
