import { withLocks } from '../db/locks.ts';
import { writeNewOrders } from '../db/order-writes.ts';
import { Session } from '../db/session.ts';
import { commitLogs } from '../db/stock-logs.ts';
import type { GroupDecision } from '../src/domain/decide-group.ts';
import { type Grant } from '../src/domain/new-orders.ts';
import { type Order } from '../src/domain/order.ts';
import type { OrderSnapshot } from '../src/domain/order-snapshot.ts';
import { countOf, type Sale } from '../src/domain/sale.ts';
import { type StockLogName } from '../src/domain/stock-log.ts';
import { UnavailableError } from '../src/infra/failure.ts';
import { throttledLogger } from '../src/infra/log.ts';
import type { Pipeline } from './pipeline.ts';

const logUndroppedHold = throttledLogger('a hold in Redis was left to lapse');

export type SaleStockLog = StockLogName & { sale: Sale };

/** What may become orders in one local transaction: buyers' requests, or the first entries of some lines. */
export interface Group<Result> {
  /** By sale, the units to hold in Redis. */
  wanted: ReadonlyMap<string, number>;
  /** Runs under the locks of those sales and their campaigns. It may be called again, after a conflict. */
  decide(session: Session, grants: ReadonlyMap<string, Grant>): Promise<Decided<Result>>;
  /** Called once the orders are committed, with the sales as they left them. */
  committed?(sales: Sale[], orders: Order[]): void;
}

export interface Decided<Result> extends Pick<GroupDecision, 'added' | 'stock'> {
  snapshot: Pick<OrderSnapshot, 'sales' | 'now'>;
  /** One for each request or entry that was decided. */
  results: Result[];
  /** Writes whatever must commit with the orders. */
  writeMore?(): Promise<unknown>;
}

/** Step 3 of transactional-send.ts, for one group. */
export class LocalTransaction<Result> {
  readonly #pipeline: Pipeline;
  readonly #logs: SaleStockLog[];
  readonly #grants = new Map<string, Grant>();
  /** These three are valid only once the transaction is known to have committed. */
  salesAfter: Sale[] = [];
  results: Result[] = [];
  newOrders: Order[] = [];

  constructor(pipeline: Pipeline, logs: SaleStockLog[]) {
    this.#pipeline = pipeline;
    this.#logs = logs;
  }

  /** Step 3a. Holds units in Redis. Resolves to false if there were none, and MySQL need not be asked. */
  async preDecrement({ wanted }: Group<Result>): Promise<boolean> {
    const granted = await this.#pipeline.holds.take(
      this.#logs.map(({ id, saleId, sale }) => ({ id, saleId, wanted: wanted.get(saleId) ?? 0, count: countOf(sale) })),
    );
    for (const [index, { id, saleId }] of this.#logs.entries()) {
      this.#grants.set(saleId, { stockLogId: id, units: granted[index] ?? 0 });
    }
    return granted.some((units) => units > 0);
  }

  /** Step 3b. The group is decided under the sales' locks in MySQL, so a wrong count in Redis cannot oversell. */
  createOrders(group: Group<Result>): Promise<void> {
    const saleIds = [...group.wanted.keys()];
    return this.#pipeline.database.batchTransaction(async (session) => {
      const decided = await withLocks(session, { sales: saleIds, campaignsOfSales: saleIds }, () =>
        group.decide(session, this.#grants),
      );
      const { snapshot, added, stock } = decided;
      const [logsWerePending] = await Promise.all([
        commitLogs(session, new Map(this.#logs.map(({ id, saleId }) => [id, stock.takenFrom(saleId)]))),
        decided.writeMore?.(),
        writeNewOrders(session, snapshot, added),
      ]);
      // A slow transaction can lose this race to the check-back. Throwing undoes its orders.
      if (!logsWerePending) throw new UnavailableError('A check-back rolled the stock log back first');
      this.results = decided.results;
      this.newOrders = added.orders;
      this.salesAfter = snapshot.sales.map(({ id }) => stock.saleAfter(id));
    });
  }

  /** Call it after the commit. Replaces the holds in Redis with the sales' new counts. */
  publishCounts(): Promise<void> {
    const counts = new Map(this.salesAfter.map((sale) => [sale.id, countOf(sale)]));
    return this.#pipeline.holds
      .drop(this.#logs.map(({ id, saleId }) => ({ id, saleId, count: counts.get(saleId) })))
      .catch(logUndroppedHold);
  }

  dropHolds(): Promise<void> {
    return this.#pipeline.holds.drop(this.#logs).catch(logUndroppedHold);
  }
}
