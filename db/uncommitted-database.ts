import { Database } from './database.ts';
import type { Session } from './session.ts';

/** A database whose work all runs in one transaction that is never committed. Nobody else sees it, and a crash leaves nothing. */
export class UncommittedDatabase extends Database {
  #session: Session | undefined;

  /** Call it once. It ends by closing the connection and not with ROLLBACK, after which a late statement would commit. */
  async run(work: () => Promise<void>, milliseconds: number): Promise<void> {
    try {
      await super.use(async (session) => {
        await this.begin(session);
        this.#session = session;
        await work();
      }, milliseconds);
    } finally {
      this.#session = undefined;
      await this.close();
    }
  }

  override async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    if (!this.#session) throw new Error('The transaction is not open');
    return work(this.#session);
  }

  override batchTransaction<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.use(work);
  }

  override snapshot<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.use(work);
  }
}
