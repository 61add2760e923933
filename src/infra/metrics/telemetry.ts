import type { RefusalCode } from '../../domain/refusal.ts';
import type { Resolution } from '../broker/broker.ts';
import type { LiveStats } from './live-stats.ts';
import { metrics, type OrderMetrics } from './metrics.ts';

/** The subject under which check-backs are counted, as they belong to no sale. */
export const CHECK_BACKS = 'check-backs';

/** Records what the pipeline does, for Prometheus and for the console. No decision depends on it. */
export class Telemetry {
  readonly liveStats: LiveStats;
  readonly #metrics: OrderMetrics;

  constructor(liveStats: LiveStats, orderMetrics: OrderMetrics = metrics) {
    this.#metrics = orderMetrics;
    this.liveStats = liveStats;
  }

  committed(requests: number, orders: readonly { saleId: string }[]): void {
    this.#metrics.groupSize.observe(requests);
    this.#metrics.orders.inc(orders.length);
    for (const { saleId } of orders) this.liveStats.count(saleId, 'ordered');
  }

  answered(saleId: string, outcome: 'ordered' | 'unknown' | RefusalCode, milliseconds: number): void {
    this.#metrics.outcomes[outcome]++;
    this.#metrics.latency.observe(Math.max(0, milliseconds) / 1000);
    if (outcome === 'unknown') this.liveStats.markIncomplete(saleId);
    else if (outcome !== 'ordered') this.refused(saleId, outcome);
  }

  /** In place of `answered`, for a request whose client hung up while it was queued. Nobody was refused. */
  disconnected(): void {
    this.#metrics.outcomes.disconnected++;
  }

  refused(saleId: string, code: RefusalCode): void {
    if (code !== 'not_found') this.liveStats.count(saleId, code);
  }

  checkedBack(answer: Resolution): void {
    metrics.checkBacks[answer]++;
    this.liveStats.count(CHECK_BACKS, answer);
  }
}
