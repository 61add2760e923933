import type { Job } from '../src/infra/job.ts';
import type { Database } from './database.ts';
import { readClock } from './deployment.ts';

/** A slower reading is too imprecise to use, unless it differs so much that MySQL's clock must have been set. */
const MAX_READING_MS = 250;

/**
 * An estimate of MySQL's clock. Deadlines are judged in MySQL itself, so an error here breaks no promise.
 * It jumps when MySQL's clock is set, so measure a duration with `performance.now()` instead.
 */
export class Clock implements Job {
  readonly name = "reading MySQL's clock";
  readonly pauseMs = 1000;
  readonly #database: Database;
  #offset: number | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  now(): number {
    return this.#offset === undefined ? Date.now() : Math.round(performance.now() + this.#offset);
  }

  async runOnce(): Promise<boolean> {
    await this.#database.use(async (session) => {
      const asked = performance.now();
      const now = await readClock(session);
      const tookMs = performance.now() - asked;
      const offset = now - asked;
      const changeMs = Math.abs(offset - (this.#offset ?? Number.POSITIVE_INFINITY));
      if (tookMs < MAX_READING_MS || changeMs > tookMs + MAX_READING_MS) this.#offset = offset;
    });
    return false;
  }
}
