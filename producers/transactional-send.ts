// Every order is made here, in four steps. They are taken once for a whole group: of buyers' requests (request-group.ts),
// or of entries that have won (entry-group.ts).
//
//   1. Write a pending stock log in MySQL, one for each sale of the group.
//   2. Send a half message that names those stock logs. The broker stores it, but consumers do not see it yet.
//   3. Run the local transaction: pre-decrement the stock in Redis, then insert the orders and commit the stock logs
//      in MySQL. The buyers are answered now.
//   4. Commit the message. The consumers then decrease the item's stock and increase its sales.
//
// If the process dies before step 4, the broker asks what became of the message. check-back.ts answers from the stock logs.

import { setTimeout } from 'node:timers/promises';
import { CommitUnknown } from '../db/database.ts';
import { insertPendingLogs } from '../db/stock-logs.ts';
import { stockLogIdMaker } from '../src/domain/ids.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { HalfMessage } from '../src/infra/broker/broker.ts';
import { writeMessage } from '../src/infra/broker/message.ts';
import { UnavailableError } from '../src/infra/failure.ts';
import { throttledLogger } from '../src/infra/log.ts';
import { TIMING } from '../src/infra/timing.ts';
import { settleLogs } from './check-back.ts';
import type { Group, SaleStockLog } from './local-transaction.ts';
import { LocalTransaction } from './local-transaction.ts';
import type { Pipeline } from './pipeline.ts';

export interface GroupResult<Result> {
  /** Undefined if Redis had no unit for the group, so that MySQL was not asked. */
  results: Result[] | undefined;
  /** Step 4 and the clean-up in Redis, which the buyers need not wait for. It never rejects. */
  finished: Promise<unknown>;
}

/** Call `prepare`, and if that succeeds, `commit`. */
export class TransactionalSend<Result> {
  readonly #pipeline: Pipeline;
  readonly #logs: SaleStockLog[];
  readonly #local: LocalTransaction<Result>;
  #halfMessage: HalfMessage | undefined;

  constructor(pipeline: Pipeline, sales: Sale[]) {
    const idOf = stockLogIdMaker();
    this.#pipeline = pipeline;
    this.#logs = sales.map((sale, index) => ({ id: idOf(index), saleId: sale.id, sku: sale.sku, sale }));
    this.#local = new LocalTransaction(pipeline, this.#logs);
  }

  /** Steps 1 and 2. They need only the sales, so they can run while the previous group is in step 3. */
  async prepare(): Promise<void> {
    const { database, broker, holds, clock } = this.#pipeline;
    if (!broker.connected) throw new UnavailableError('The broker is down');
    if (!holds.connected) throw new UnavailableError('Redis is down');
    await database.use((session) => insertPendingLogs(session, this.#logs, new Date(clock.now() + TIMING.stockLog)));
    try {
      this.#halfMessage = await broker.sendHalf(writeMessage(this.#logIds()));
    } catch (error) {
      void this.#abort();
      throw error;
    }
  }

  /** Steps 3 and 4. If it throws `CommitUnknown`, the orders may exist. After any other error they never will. */
  async commit(group: Group<Result>): Promise<GroupResult<Result>> {
    const local = this.#local;
    try {
      if (!(await local.preDecrement(group))) return { results: undefined, finished: this.#abort() };
      await local.createOrders(group);
    } catch (error) {
      if (!(error instanceof CommitUnknown)) {
        void this.#abort();
        throw error;
      }
      // MySQL's reply to COMMIT was lost. The stock logs can be rolled back only if that COMMIT has not run.
      const rolledBack = await this.#tryRollBack().catch(() => Promise.reject(error));
      if (rolledBack) throw new Error('The local transaction did not commit', { cause: error });
    }
    group.committed?.(local.salesAfter, local.newOrders);
    this.#pipeline.telemetry.committed(local.results.length, local.newOrders);
    // The timer lets the first answers leave before step 4. If this commit is lost, the broker checks back.
    const messageCommitted = setTimeout()
      .then(() => this.#halfMessage?.commit())
      .catch(throttledLogger('a message commit was left to the check-back'));
    return { results: local.results, finished: Promise.all([local.publishCounts(), messageCommitted]) };
  }

  /** Rolls back the stock logs, unless they are committed, and then the half message. Resolves to whether it did. */
  async #tryRollBack(): Promise<boolean> {
    if ((await settleLogs(this.#pipeline, this.#logIds(), 'producer')) !== 'rollback') return false;
    void this.#halfMessage?.rollback().catch(throttledLogger('a message was not rolled back'));
    return true;
  }

  /** Undoes steps 1 to 3 of a group that made no order. It never rejects. */
  #abort(): Promise<unknown> {
    return Promise.all([
      this.#local.dropHolds(),
      this.#tryRollBack().catch(throttledLogger('a stock log was left to the check-back')),
    ]);
  }

  #logIds(): string[] {
    return this.#logs.map(({ id }) => id);
  }
}
