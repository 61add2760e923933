import knex, { type Knex } from 'knex';
import type { Connection } from 'mysql2';
import pTimeout, { TimeoutError } from 'p-timeout';
import { TIMING } from '../src/common/timing.ts';
import { knexConfig } from './connection.ts';
import { Session } from './session.ts';

const DEADLOCK_ATTEMPTS = 4;
/** The server ends a transaction that is silent this long, or one frozen instance would hold a sale's lock for hours. */
const IDLE_TRANSACTION_SECONDS = 3;

/** COMMIT was sent and no answer came: the transaction may have committed, or may yet. */
export class CommitUnknown extends Error {}

export function errorCode(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

/** The pool. Every use has a deadline, and a connection that failed is closed, which rolls its work back. */
export class Database {
  readonly #knex: Knex;
  readonly #lastUsedAt = new WeakMap<Connection, number>();
  #lastSilenceAt = 0;

  constructor(url: string, poolSize?: number) {
    this.#knex = knex(knexConfig(url, poolSize));
  }

  async use<T>(work: (session: Session) => Promise<T>, milliseconds: number = TIMING.database): Promise<T> {
    const deadline = performance.now() + milliseconds;
    const connection = await this.#acquire();
    try {
      return await pTimeout(work(new Session(connection, this.#knex)), {
        milliseconds: Math.max(1, deadline - performance.now()),
        message: 'MySQL did not answer in time',
      });
    } catch (error) {
      if (error instanceof TimeoutError) this.#lastSilenceAt = performance.now();
      connection.stream.destroy();
      throw error;
    } finally {
      this.#lastUsedAt.set(connection, performance.now());
      void this.#knex.client.releaseConnection(connection);
    }
  }

  /** Links go silent together. Those that sat idle while one did are closed, or each would cost a timeout to find. */
  async #acquire(): Promise<Connection> {
    for (;;) {
      const connection: Connection = await this.#knex.client.acquireConnection();
      if ((this.#lastUsedAt.get(connection) ?? Infinity) > this.#lastSilenceAt) return connection;
      connection.stream.destroy();
      void this.#knex.client.releaseConnection(connection);
    }
  }

  /** Runs `work` again, whole, after a deadlock. Unless it throws `CommitUnknown`, a failure changed nothing. */
  async transaction<T>(work: (session: Session) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      let commitSent = false;
      try {
        return await this.use(async (session) => {
          const [, , result] = await Promise.all([
            session.change(`SET wait_timeout = ${IDLE_TRANSACTION_SECONDS}`),
            session.change('BEGIN'),
            work(session),
          ]);
          commitSent = true;
          await Promise.all([session.change('COMMIT'), session.change('SET wait_timeout = DEFAULT')]);
          return result;
        });
      } catch (error) {
        if (commitSent) throw new CommitUnknown('MySQL did not confirm the commit', { cause: error });
        if (errorCode(error) !== 'ER_LOCK_DEADLOCK' || attempt === DEADLOCK_ATTEMPTS) throw error;
      }
    }
  }

  /** Reads that all see one moment, and take no lock. */
  snapshot<T>(work: (session: Session) => Promise<T>, milliseconds?: number): Promise<T> {
    return this.use(async (session) => {
      const [, , result] = await Promise.all([
        session.change('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ'),
        session.change('START TRANSACTION READ ONLY'),
        work(session),
      ]);
      await session.change('ROLLBACK');
      return result;
    }, milliseconds);
  }

  close(): Promise<void> {
    return this.#knex.destroy();
  }
}
