import knex, { type Knex } from 'knex';
import type { Connection } from 'mysql2';
import pTimeout, { TimeoutError } from 'p-timeout';
import { UnavailableError } from '../src/infra/failure.ts';
import { TIMING } from '../src/infra/timing.ts';
import { knexConfig } from './connection.ts';
import { Session } from './session.ts';

const CONFLICT_ATTEMPTS = 4;
/** A duplicate key means that another transaction has inserted what this transaction read as absent. A second run reads it. */
const CONFLICTS = ['ER_LOCK_DEADLOCK', 'ER_DUP_ENTRY'];
/** The server ends a transaction that is silent this long, or one frozen instance would hold a sale's lock for hours. */
const IDLE_TRANSACTION_SECONDS = 3;

/** COMMIT was sent and no answer came: the transaction may have committed, or may yet. */
export class CommitUnknown extends UnavailableError {}

export function errorCode(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

/** Another transaction held a lock for longer than this one would wait. */
export function isLockTimeout(error: unknown): boolean {
  return ['ER_LOCK_WAIT_TIMEOUT', 'ER_LOCK_NOWAIT'].includes(errorCode(error) ?? '');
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

  /** When one connection times out, the idle ones are probably dead too. They are closed, or each would cost a timeout. */
  async #acquire(): Promise<Connection> {
    for (;;) {
      const connection: Connection = await this.#knex.client.acquireConnection();
      if ((this.#lastUsedAt.get(connection) ?? Infinity) > this.#lastSilenceAt) return connection;
      connection.stream.destroy();
      void this.#knex.client.releaseConnection(connection);
    }
  }

  /**
   * Runs `work` again, whole, after a conflict, and once after a lock timeout. Unless it throws `CommitUnknown`, a
   * failure changed nothing.
   */
  async transaction<T>(work: (session: Session) => Promise<T>): Promise<T> {
    try {
      return await this.batchTransaction(work);
    } catch (error) {
      if (isLockTimeout(error)) return this.batchTransaction(work);
      throw error;
    }
  }

  /** For work on many sales at once. It throws at the first lock timeout, so that the caller can leave that sale out. */
  async batchTransaction<T>(work: (session: Session) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      let commitSent = false;
      try {
        return await this.use(async (session) => {
          const [, result] = await Promise.all([this.begin(session), work(session)]);
          commitSent = true;
          await Promise.all([session.execute('COMMIT'), session.execute('SET wait_timeout = DEFAULT')]);
          return result;
        });
      } catch (error) {
        if (commitSent) throw new CommitUnknown('MySQL did not confirm the commit', { cause: error });
        if (!CONFLICTS.includes(errorCode(error) ?? '') || attempt === CONFLICT_ATTEMPTS) throw error;
      }
    }
  }

  protected begin(session: Session): Promise<unknown> {
    return Promise.all([session.execute(`SET wait_timeout = ${IDLE_TRANSACTION_SECONDS}`), session.execute('BEGIN')]);
  }

  /** Reads that all see one moment, and take no lock. */
  snapshot<T>(work: (session: Session) => Promise<T>, milliseconds?: number): Promise<T> {
    return this.use(async (session) => {
      const [, , result] = await Promise.all([
        session.execute('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ'),
        session.execute('START TRANSACTION READ ONLY'),
        work(session),
      ]);
      await session.execute('ROLLBACK');
      return result;
    }, milliseconds);
  }

  close(): Promise<void> {
    return this.#knex.destroy();
  }
}
