import { EVENT_TYPES, type EventType, recordEvents } from '../../db/events.ts';
import { type Order, type OrderChange, updateOrders } from '../../db/orders.ts';
import { type Payment, savePayments } from '../../db/payments.ts';
import { moveUnits } from '../../db/sales.ts';
import type { Session } from '../../db/session.ts';
import { type CommittedLog, insertCommittedLogs, type StockLogKind } from '../../db/stock-logs.ts';
import { newStockLogId } from '../common/ids.ts';

/** What a batch of steps has decided, gathered so that it is written in a few statements. */
export class Changes {
  readonly #orders = new Map<string, OrderChange>();
  readonly #payments = new Set<Payment>();
  readonly #units = new Map<string, { claimed: number; unpaid: number }>();
  readonly #logs = new Map<string, CommittedLog>();
  readonly #events = new Map<EventType, { subject: string; saleId: string }[]>(EVENT_TYPES.map((type) => [type, []]));

  get stockLogIds(): string[] {
    return [...this.#logs.values()].map(({ id }) => id);
  }

  order(id: string, change: OrderChange): void {
    this.#orders.set(id, { ...this.#orders.get(id), ...change });
  }

  payment(payment: Payment): void {
    this.#payments.add(payment);
  }

  event(type: EventType, subject: string, { saleId }: Order): void {
    this.#events.get(type)?.push({ subject, saleId });
  }

  units({ saleId, sku }: Order, claimed: number, unpaid: number, kind: StockLogKind | undefined): void {
    if (claimed === 0 && unpaid === 0) return;
    const sum = this.#units.get(saleId) ?? { claimed: 0, unpaid: 0 };
    this.#units.set(saleId, { claimed: sum.claimed + claimed, unpaid: sum.unpaid + unpaid });
    if (claimed === 0 || !kind) return;
    const log = this.#logs.get(kind + saleId) ?? { id: newStockLogId(), saleId, sku, kind, quantity: 0 };
    log.quantity += claimed;
    this.#logs.set(kind + saleId, log);
  }

  async write(session: Session, now: Date, rehearsals: ReadonlySet<string>): Promise<void> {
    await Promise.all([
      moveUnits(session, this.#units),
      insertCommittedLogs(session, [...this.#logs.values()], now),
      updateOrders(session, this.#orders),
      savePayments(session, [...this.#payments], now),
      ...[...this.#events].map(([type, events]) =>
        recordEvents(
          session,
          type,
          events.filter(({ saleId }) => !rehearsals.has(saleId)).map(({ subject }) => subject),
          now,
        ),
      ),
    ]);
  }
}
