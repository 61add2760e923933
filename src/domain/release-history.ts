import { pushTo } from './maps.ts';
import type { OrderSnapshot, RecentReleases } from './order-snapshot.ts';
import { hasReleasedOrder, type Pass } from './pass.ts';
import { type Sale, scopeOf } from './sale.ts';

/** The two rules that keep a buyer from holding a unit for ever by cancelling and ordering again. */
export class ReleaseHistory {
  /** By buyer. Most buyers have none. */
  readonly #releases = new Map<string, (RecentReleases & { scope: string | undefined })[]>();
  readonly #now: number;

  constructor({ usage, releases, now }: Pick<OrderSnapshot, 'usage' | 'releases' | 'now'>) {
    this.#now = now;
    const scopes = new Map(usage.map(({ saleId, campaign }) => [saleId, scopeOf({ id: saleId, campaign })]));
    for (const each of releases) {
      pushTo(this.#releases, each.buyerId, { ...each, scope: scopes.get(each.saleId) });
    }
  }

  hasAbandonedTooMany({ id, maxAbandonedOrders }: Sale, buyerId: string): boolean {
    const abandoned =
      this.#releases.get(buyerId)?.reduce((sum, each) => sum + (each.saleId === id ? each.abandoned : 0), 0) ?? 0;
    return maxAbandonedOrders !== null && abandoned >= maxAbandonedOrders;
  }

  isPassSpent(sale: Sale, buyerId: string, pass: Pass): boolean {
    const releases = this.#releases.get(buyerId)?.filter(({ scope }) => scope === scopeOf(sale));
    return releases !== undefined && hasReleasedOrder(pass, releases, this.#now);
  }
}
