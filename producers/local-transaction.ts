import { withLocks } from '../db/locks.ts';
import { readOrderSnapshot } from '../db/order-snapshot.ts';
import { writeNewOrders } from '../db/order-writes.ts';
import { commitLogs } from '../db/stock-logs.ts';
import { decideGroup } from '../src/domain/decide-group.ts';
import { type Grant } from '../src/domain/new-orders.ts';
import { type Order } from '../src/domain/order.ts';
import type { Decision, OrderRequest } from '../src/domain/order-request.ts';
import { linesOf } from '../src/domain/order-request.ts';
import { saleIdsOf } from '../src/domain/order-snapshot.ts';
import { countOf, type Sale } from '../src/domain/sale.ts';
import { type StockLogName } from '../src/domain/stock-log.ts';
import { UnavailableError } from '../src/infra/failure.ts';
import { throttledLogger } from '../src/infra/log.ts';
import type { Pipeline } from './pipeline.ts';

const logUndroppedHold = throttledLogger('a hold in Redis was left to lapse');

export type SaleStockLog = StockLogName & { sale: Sale };

/** Step 3 of transactional-send.ts, for one group of requests. */
export class LocalTransaction {
  readonly #pipeline: Pipeline;
  readonly #logs: SaleStockLog[];
  #requests: OrderRequest[] = [];
  readonly #grants = new Map<string, Grant>();
  #salesAfter: Sale[] = [];
  /** These two are valid only once the transaction is known to have committed. */
  decisions: Decision[] = [];
  newOrders: Order[] = [];

  constructor(pipeline: Pipeline, logs: SaleStockLog[]) {
    this.#pipeline = pipeline;
    this.#logs = logs;
  }

  /** Step 3a. Holds units in Redis. Resolves to false if there were none, and MySQL need not be asked. */
  async preDecrement(requests: OrderRequest[]): Promise<boolean> {
    this.#requests = requests;
    const wanted = new Map<string, number>();
    for (const { saleId, quantity } of linesOf(requests)) wanted.set(saleId, (wanted.get(saleId) ?? 0) + quantity);
    const granted = await this.#pipeline.holds.take(
      this.#logs.map(({ id, saleId, sale }) => ({ id, saleId, wanted: wanted.get(saleId) ?? 0, count: countOf(sale) })),
    );
    for (const [index, { id, saleId }] of this.#logs.entries()) {
      this.#grants.set(saleId, { stockLogId: id, units: granted[index] ?? 0 });
    }
    return granted.some((units) => units > 0);
  }

  /**
   * Step 3b. MySQL decides each request under the sales' locks, so a wrong count in Redis cannot oversell.
   * A cart is decided as a whole: it gets an order for every line, or none.
   */
  createOrders(): Promise<void> {
    const { database, pseudonymise } = this.#pipeline;
    const saleIds = saleIdsOf(linesOf(this.#requests));
    return database.batchTransaction(async (session) => {
      const snapshot = await withLocks(session, { sales: saleIds, campaignsOfSales: saleIds }, () =>
        readOrderSnapshot(session, this.#requests, { pseudonymise, isLocked: true }),
      );
      const { decisions, added, stock } = decideGroup(this.#requests, snapshot, this.#grants);
      const [logsWerePending] = await Promise.all([
        commitLogs(session, new Map(this.#logs.map(({ id, saleId }) => [id, stock.takenFrom(saleId)]))),
        writeNewOrders(session, snapshot, added),
      ]);
      // A slow transaction can lose this race to the check-back. Throwing undoes its orders.
      if (!logsWerePending) throw new UnavailableError('A check-back rolled the stock log back first');
      this.decisions = decisions;
      this.newOrders = added.orders;
      this.#salesAfter = snapshot.sales.map(({ id }) => stock.saleAfter(id));
    });
  }

  /** Call it after the commit. Replaces the holds in Redis with the sales' new counts. */
  publishCounts(): Promise<void> {
    this.#pipeline.knownSales.remember(this.#salesAfter);
    const counts = new Map(this.#salesAfter.map((sale) => [sale.id, countOf(sale)]));
    return this.#pipeline.holds
      .drop(this.#logs.map(({ id, saleId }) => ({ id, saleId, count: counts.get(saleId) })))
      .catch(logUndroppedHold);
  }

  /** Call it after the commit, so that the waiting room admits the next buyers. */
  markPassesUsed(): void {
    for (const sale of this.#salesAfter) {
      if (!sale.gate) continue;
      const orders = this.newOrders.filter(({ saleId }) => saleId === sale.id);
      this.#pipeline.admission.markUsed(sale, orders);
    }
  }

  dropHolds(): Promise<void> {
    return this.#pipeline.holds.drop(this.#logs).catch(logUndroppedHold);
  }
}
