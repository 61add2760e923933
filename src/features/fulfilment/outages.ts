import type { Database } from '../../../db/database.ts';
import { type LockedRowsByKind } from '../../../db/locked-rows.ts';
import { LOCK_KINDS, type Outage, readExemption, recordHeartbeat, recordOutages } from '../../../db/outages.ts';
import type { Session } from '../../../db/session.ts';
import type { Job } from '../../infra/job.ts';
import { logThrottled } from '../../infra/log.ts';

/** Bounds the memory in a long outage, which the missing heartbeats record for all orders anyway. */
const MOST_DELAYED_PAYMENTS = 20_000;

/** Notices when payments cannot be recorded, and stores that in MySQL, where every worker's expiry reads it. */
export class Outages {
  readonly #lockedRows: LockedRowsByKind;
  readonly #database: Database;
  /** Ids of orders and carts, until they are stored. */
  readonly #delayedPayments = new Set<string>();

  constructor(database: Database, lockedRows: LockedRowsByKind) {
    this.#database = database;
    this.#lockedRows = lockedRows;
  }

  /** Only an instance that serves the API `takesPayments`, so only its heartbeat shows that the service is up. */
  jobs(takesPayments: boolean): Job[] {
    const heartbeat = {
      name: 'recording the heartbeat and outages',
      pauseMs: 500,
      runOnce: () =>
        this.#database.use(async (session) => {
          await Promise.all([this.#store(session, this.#stuckRows()), takesPayments && recordHeartbeat(session)]);
          return false;
        }),
    };
    const recheck = {
      name: 'checking locked rows',
      pauseMs: 100,
      runOnce: async () => {
        for (const kind of LOCK_KINDS) await this.#lockedRows[kind].recheck();
        return false;
      },
    };
    return [heartbeat, recheck];
  }

  /** For an outage that is too short, or too narrow, to stop the heartbeat. */
  paymentDelayed(id: string): void {
    if (this.#delayedPayments.size < MOST_DELAYED_PAYMENTS) this.#delayedPayments.add(id);
  }

  /** A condition on an order's row that keeps it from expiring for now. */
  async readExemption(session: Session): Promise<string> {
    await this.#store(session, []);
    return readExemption(session, { sale: this.#lockedRows.sale.keys, order: this.#lockedRows.order.keys });
  }

  #stuckRows(): Outage[] {
    const rows = LOCK_KINDS.flatMap((kind) =>
      this.#lockedRows[kind].stuck.map(({ key, ageMs }) => ({ kind, subject: key, ageMs })),
    );
    const [first] = rows;
    if (first) logThrottled('another MySQL transaction keeps rows locked', `${first.kind} ${first.subject}`);
    return rows;
  }

  /** Stores the delayed payments too. */
  async #store(session: Session, outages: Outage[]): Promise<void> {
    // Sorted, so that two instances lock the same rows in the same order.
    const orderIds = [...this.#delayedPayments].sort();
    await recordOutages(session, [...outages, ...orderIds.map((subject): Outage => ({ kind: 'payment', subject }))]);
    for (const id of orderIds) this.#delayedPayments.delete(id);
  }
}
