import type { Job } from '../src/infra/job.ts';
import type { Database } from './database.ts';

/** A rush's groups, its fast-reject path, the two consumers and a job. */
const CONNECTIONS_OF_A_RUSH = 6;

/**
 * The pool closes a connection after 30 idle seconds. Opening one takes five round trips, and in a sale's first second
 * each of those waits for a busy event loop.
 */
export function keepOpenJob(database: Database): Job {
  return {
    name: 'keeping connections to MySQL open',
    pauseMs: 10_000,
    async runOnce() {
      await Promise.all(
        Array.from({ length: CONNECTIONS_OF_A_RUSH }, () => database.use((session) => session.execute('DO 0'))),
      );
      return false;
    },
  };
}
