import { Database } from '../../../db/database.ts';
import { Session } from '../../../db/session.ts';
import type { Job } from '../../infra/job.ts';
import { throttledLogger } from '../../infra/log.ts';
import type { StripeApi } from './stripe-api.ts';

/** A job that calls Stripe for each row that it claims. It always pauses, which keeps it within Stripe's rate limit. */
export function callingJob<Row>(
  name: string,
  { database, stripe }: { database: Database; stripe: StripeApi },
  claim: (session: Session, limit: number) => Promise<Row[]>,
  work: (row: Row) => Promise<unknown>,
): Job {
  return {
    name,
    pauseMs: 500,
    async runOnce() {
      const rows = await database.use((session) => claim(session, stripe.callsPerRun));
      await Promise.all(rows.map((row) => work(row).catch(throttledLogger(`${name} failed`))));
      return false;
    },
  };
}
