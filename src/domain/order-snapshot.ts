import type { CodeId } from './access-code.ts';
import type { Cart } from './cart.ts';
import type { Order } from './order.ts';
import type { BuyerRequest } from './order-request.ts';
import type { Sale } from './sale.ts';

/** A buyer who has ordered in a sale. */
export interface BuyerUsage {
  saleId: string;
  campaign: string | null;
  buyerId: string;
  /** The id that the orders have, if the buyer has been erased since. A buyer may then have several of these for one sale. */
  alias?: string;
  /** In live orders. */
  units: number;
  /** The orders that expired or were cancelled. Infinity where there are too many to count. */
  released: number;
}

/** A buyer's orders in a sale that expired or were cancelled in the last 24 hours. */
export interface RecentReleases {
  saleId: string;
  buyerId: string;
  /** Those that expired, or that the buyer cancelled. */
  abandoned: number;
  /** When the newest of them was made. */
  lastCreatedAt: Date;
}

/** What is free, and what buyers hold already. */
export interface StockSnapshot {
  now: number;
  sales: Sale[];
  usage: BuyerUsage[];
  /** The units in live orders, by the pseudonym of a person in a campaign with `limitBy`. */
  personUnits: ReadonlyMap<string, number>;
  /** A code that is unknown is left out. */
  codeUsesLeft: ReadonlyMap<CodeId, number>;
}

/** All that is read from MySQL to decide a group of order requests. */
export interface OrderSnapshot extends StockSnapshot {
  releases: RecentReleases[];
  /** The orders and the carts that the requests' keys have made already. */
  orders: Order[];
  carts: Cart[];
  /** The pseudonym of the person behind each request that has one. */
  persons: ReadonlyMap<BuyerRequest, string>;
}

export function saleIdsOf(requests: readonly { saleId: string }[]): string[] {
  const ids = new Set<string>();
  for (const { saleId } of requests) ids.add(saleId);
  return [...ids];
}
