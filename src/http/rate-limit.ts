import { randomInt } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { Job } from '../infra/job.ts';
import { defineScript, type Script } from '../infra/redis/client.ts';

const WINDOW_SECONDS = 5;
const WINDOW_MS = WINDOW_SECONDS * 1000;
/** Each new reading moves the clock a little, which must not reopen the last window. */
const CLOCK_JITTER_MS = 250;
/** A caller's first few requests of a window are only tallied, so a crowd of one-time buyers allocates nothing. */
const UNTRACKED = 4;
const TALLIES = 2 ** 20;
const SHARED_AT_ONCE = 1000;

interface Count {
  /** Over all instances, as far as this one knows. */
  total: number;
  unshared: number;
}

/**
 * Limits each caller over fixed windows. Requests are judged in memory, with no round trip; the counts of busy
 * callers go through Redis ten times a second. While Redis is down each instance limits by itself.
 */
export class RateLimit implements Job {
  readonly name = 'sharing rate limits';
  readonly pauseMs = 100;
  readonly #kind: string;
  readonly #allowed: number;
  readonly #share: Script<number[]>;
  readonly #clock: { now(): number };
  /** Indexed by a hash of the caller. Callers whose hashes collide get a count of their own sooner, which is harmless. */
  readonly #tallies = new Uint8Array(TALLIES);
  readonly #seed = randomInt(2 ** 32);
  readonly #counts = new Map<string, Count>();
  readonly #toShare = new Map<string, Count>();
  #window = 0;

  /** A rate of 0 means no limit. */
  constructor(redis: Redis, clock: { now(): number }, kind: string, perSecond: number) {
    this.#kind = kind;
    this.#allowed = perSecond * WINDOW_SECONDS;
    this.#clock = clock;
    this.#share = defineScript(redis, 'countRequests', new URL('count-requests.lua', import.meta.url));
  }

  /** Counts a request. Returns 0 if it may pass, or else the seconds until one will. */
  take(caller: string): number {
    if (this.#allowed === 0) return 0;
    const now = this.#clock.now();
    const elapsed = now - this.#window * WINDOW_MS;
    // The clock can be set back as well as forward.
    if (elapsed >= WINDOW_MS || elapsed < -CLOCK_JITTER_MS) this.#begin(Math.floor(now / WINDOW_MS));

    const slot = this.#slotOf(caller);
    const tally = this.#tallies[slot] as number;
    if (tally < UNTRACKED) {
      this.#tallies[slot] = tally + 1;
      return 0;
    }
    const count = this.#counts.get(caller) ?? { total: UNTRACKED, unshared: UNTRACKED };
    if (count.total >= this.#allowed) return Math.ceil(((this.#window + 1) * WINDOW_MS - now) / 1000);
    count.total++;
    count.unshared++;
    this.#counts.set(caller, count);
    this.#toShare.set(caller, count);
    return 0;
  }

  async runOnce(): Promise<boolean> {
    const batch = [...this.#toShare].slice(0, SHARED_AT_ONCE);
    if (batch.length === 0) return false;
    const keys = batch.map(([caller]) => `rate:${this.#kind}:${this.#window}:${caller}`);
    const added = batch.map(([, count]) => count.unshared);
    for (const [caller, count] of batch) {
      this.#toShare.delete(caller);
      count.unshared = 0;
    }
    const totals = await this.#share(keys, [2 * WINDOW_MS, ...added]);
    for (const [index, [, count]] of batch.entries()) {
      count.total = Math.max(count.total, (totals[index] as number) + count.unshared);
    }
    return batch.length === SHARED_AT_ONCE;
  }

  #begin(window: number): void {
    this.#window = window;
    this.#tallies.fill(0);
    this.#counts.clear();
    this.#toShare.clear();
  }

  /** FNV-1a. */
  #slotOf(caller: string): number {
    let hash = this.#seed;
    for (let index = 0; index < caller.length; index++) hash = Math.imul(hash ^ caller.charCodeAt(index), 16_777_619);
    return (hash >>> 12) % TALLIES;
  }
}
