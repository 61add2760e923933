// Every order is made here, in four steps. They are taken for a whole group: of buyers' requests (request-group.ts), or of
// entries that have won (entry-group.ts). In a rush several groups share steps 1, 2 and 4, which are in shared-message.ts.
//
//   1. Write a pending stock log in MySQL, one for each sale of the group.
//   2. Send a half message that names those stock logs. The broker stores it, but consumers do not see it yet.
//   3. Run the local transaction: pre-decrement the stock in Redis, then insert the orders and commit the stock logs
//      in MySQL. The buyers are answered now.
//   4. Commit the message. The consumers then decrease the item's stock and increase its sales.
//
// If the process dies before step 4, the broker asks what became of the message. check-back.ts answers from the stock logs.

import { CommitUnknown } from '../db/database.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { Resolution } from '../src/infra/broker/broker.ts';
import { UnavailableError } from '../src/infra/failure.ts';
import { logThrottled } from '../src/infra/log.ts';
import { settleLogs } from './check-back.ts';
import type { Group } from './local-transaction.ts';
import { LocalTransaction } from './local-transaction.ts';
import type { Pipeline } from './pipeline.ts';
import type { SharedMessage } from './shared-message.ts';

export interface GroupResult<Result> {
  /** Undefined if Redis had no unit for the group, so that MySQL was not asked. */
  results: Result[] | undefined;
  /** Step 4 and the clean-up in Redis, which the buyers need not wait for. It never rejects. */
  finished: Promise<unknown>;
}

/** One group's way through the four steps. Call `prepare`, and if that succeeds, `commit`. */
export class TransactionalSend<Result> {
  readonly #pipeline: Pipeline;
  readonly #message: SharedMessage;
  readonly #report: (outcome: Resolution) => void;

  constructor(pipeline: Pipeline, message: SharedMessage) {
    this.#pipeline = pipeline;
    this.#message = message;
    this.#report = message.join();
  }

  /** Steps 1 and 2. They need only the sales, so they can run while the previous group is in step 3. */
  async prepare(): Promise<void> {
    try {
      if (!this.#pipeline.broker.connected) throw new UnavailableError('The broker is down');
      if (!this.#pipeline.holds.connected) throw new UnavailableError('Redis is down');
      await this.#message.send();
    } catch (error) {
      this.#report('rollback');
      throw error;
    }
  }

  /** Steps 3 and 4. If it throws `CommitUnknown`, the orders may exist. After any other error they never will. */
  async commit(sales: Sale[], group: Group<Result>): Promise<GroupResult<Result>> {
    const { ended } = this.#message;
    if (sales.length === 0) {
      this.#report('rollback');
      return { results: [], finished: ended };
    }
    const logs = sales.map((sale) => ({ ...this.#message.takeLog(sale), sale }));
    const local = new LocalTransaction<Result>(this.#pipeline, logs);
    const logIds = logs.map(({ id }) => id);
    const abort = (): Promise<unknown> => Promise.all([local.dropHolds(), this.#tryRollBack(logIds), ended]);
    try {
      if (!(await local.preDecrement(group))) return { results: undefined, finished: abort() };
      await local.createOrders(group);
      this.#report('commit');
    } catch (error) {
      if (!(error instanceof CommitUnknown)) {
        void abort();
        throw error;
      }
      // MySQL's reply to COMMIT was lost. The stock logs can be rolled back only if that COMMIT has not run.
      const outcome = await this.#tryRollBack(logIds);
      if (outcome === 'unknown') throw error;
      if (outcome === 'rollback') throw new Error('The local transaction did not commit', { cause: error });
    }
    group.committed?.(local.salesAfter, local.newOrders);
    this.#pipeline.telemetry.committed(local.results.length, local.newOrders);
    return { results: local.results, finished: Promise.all([local.publishCounts(), ended]) };
  }

  /** Rolls back the group's stock logs unless they are committed, and reports how they stand. It never rejects. */
  async #tryRollBack(logIds: string[]): Promise<Resolution> {
    const outcome = await settleLogs(this.#pipeline, logIds, 'producer').catch((error: unknown): Resolution => {
      logThrottled('a stock log was left to the check-back', error);
      return 'unknown';
    });
    this.#report(outcome);
    return outcome;
  }
}
