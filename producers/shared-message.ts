import { setTimeout as sleep } from 'node:timers/promises';
import { deleteUnusedLogs, insertPendingLogs, rollBackLogs } from '../db/stock-logs.ts';
import { stockLogIdMaker } from '../src/domain/ids.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { StockLogName } from '../src/domain/stock-log.ts';
import type { HalfMessage, Resolution } from '../src/infra/broker/broker.ts';
import { writeMessage } from '../src/infra/broker/message.ts';
import { throttledLogger } from '../src/infra/log.ts';
import { TIMING } from '../src/infra/timing.ts';
import type { Pipeline } from './pipeline.ts';

type Services = Pick<Pipeline, 'database' | 'broker' | 'clock'>;

/**
 * Steps 1, 2 and 4 of transactional-send.ts: one half message, and its stock logs. A message costs the broker and this
 * process milliseconds, so in a rush it is sent once for the next several groups, with a stock log for each group and sale.
 */
export class SharedMessage {
  /** Resolves once step 4 is taken, or is left to the check-back. It never rejects. */
  readonly ended: Promise<void>;
  /** By id, the sales for which a group has taken a stock log. */
  readonly usedSales = new Map<string, Sale>();
  readonly #services: Services;
  /** By sale. */
  readonly #unusedLogs = new Map<string, StockLogName[]>();
  /** One for each group that has joined. */
  readonly #outcomes: Promise<Resolution>[] = [];
  #room: number;
  #sending: Promise<HalfMessage> | undefined;
  #onClose = (): void => {};

  constructor(services: Services, sales: Sale[], groups = 1) {
    const idOf = stockLogIdMaker();
    this.#services = services;
    this.#room = groups;
    for (const [index, { id: saleId, sku }] of sales.entries()) {
      const logOf = (_: unknown, group: number): StockLogName => ({
        id: idOf(group * sales.length + index),
        saleId,
        sku,
      });
      this.#unusedLogs.set(saleId, Array.from({ length: groups }, logOf));
    }
    this.ended = new Promise<void>((resolve) => {
      this.#onClose = resolve;
    })
      .then(() => this.#end())
      .catch(throttledLogger('a message was left to the check-back'));
    if (groups > 1) setTimeout(() => this.close(), TIMING.sharedMessage);
  }

  get isOpen(): boolean {
    return this.#room > 0;
  }

  covers(saleId: string): boolean {
    return this.#unusedLogs.has(saleId);
  }

  /** Adds a group, while the message is open. Step 4 waits until the returned function is told what became of the group. */
  join(): (outcome: Resolution) => void {
    let report = (_outcome: Resolution): void => {};
    this.#outcomes.push(
      new Promise((resolve) => {
        report = resolve;
      }),
    );
    if (--this.#room === 0) this.close();
    return report;
  }

  /** No more groups may join. */
  close(): void {
    this.#room = 0;
    this.#onClose();
  }

  /** Steps 1 and 2. Only the first call takes them. */
  send(): Promise<unknown> {
    this.#sending ??= this.#send().catch((error: unknown) => {
      this.close();
      throw error;
    });
    return this.#sending;
  }

  /** A group that has joined may take one stock log for each sale that the message covers. */
  takeLog(sale: Sale): StockLogName {
    this.usedSales.set(sale.id, sale);
    return this.#unusedLogs.get(sale.id)?.shift() as StockLogName;
  }

  async #send(): Promise<HalfMessage> {
    const { database, broker, clock } = this.#services;
    const logs = [...this.#unusedLogs.values()].flat();
    const ids = logs.map(({ id }) => id);
    await database.use((session) => insertPendingLogs(session, logs, new Date(clock.now() + TIMING.stockLog)));
    try {
      return await broker.sendHalf(writeMessage(ids));
    } catch (error) {
      database
        .use((session) => rollBackLogs(session, ids, 'producer'))
        .catch(throttledLogger('a stock log was left to the sweeper'));
      throw error;
    }
  }

  /** Step 4. While a stock log may be pending, the message stays open, so that the broker checks back. */
  async #end(): Promise<void> {
    const outcomes = await Promise.all(this.#outcomes);
    const halfMessage = await this.#sending?.catch(() => undefined);
    if (!halfMessage) return;
    // The timer lets the last group's first answers leave before this work.
    await sleep();
    const unused = [...this.#unusedLogs.values()].flat().map(({ id }) => id);
    if (unused.length > 0) await this.#services.database.use((session) => deleteUnusedLogs(session, unused));
    if (outcomes.includes('unknown')) return;
    await (outcomes.includes('commit') ? halfMessage.commit() : halfMessage.rollback());
  }
}
