// Ordering and the waiting room judge a pass by these same rules, so the room never returns one that an order refuses.
import type { RecentReleases } from './order-snapshot.ts';
import type { Sale } from './sale.ts';

/** A pass whose signature and buyer have been checked. */
export interface Pass {
  scope: string;
  /**
   * On MySQL's clock. Orders that the buyer made from then on count as made with this pass.
   * A pass that version 0.1.0 signed has none, and is good until it lapses.
   */
  issuedAt?: number;
  lapsesAt: number;
  /** It opens each sale of its scope, except those in which others waited ahead of its holder. These are the ends of their ids. */
  except?: string;
  /** The one sale that it opens. It is set instead of `except` when that list would be too long. */
  only?: string;
}

const TAG_LENGTH = 8;

export function excludesSale({ except, only }: Pass, saleId: string): boolean {
  return only ? only !== saleId : Boolean(except?.includes(saleId.slice(-TAG_LENGTH)));
}

/**
 * A pass from before its holder's start does not open it, or its holder would skip that start's shuffle. A sale that began
 * as it was created had no shuffle. A pass from the future, as after a step back of the clock, could never be spent.
 */
export function isDatedFor({ issuedAt }: Pass, sale: Pick<Sale, 'createdAt'>, start: Date, now: number): boolean {
  if (issuedAt === undefined) return true;
  const startsAt = start.getTime();
  return issuedAt <= now && (issuedAt >= startsAt || startsAt <= sale.createdAt.getTime());
}

/** Whether an order made with the pass was cancelled or has expired. `releases` are its buyer's, in its scope. */
export function hasReleasedOrder({ issuedAt }: Pass, releases: RecentReleases[], now: number): boolean {
  if (issuedAt === undefined) return false;
  // An order from the future was made before the clock stepped back, and must not spend every later pass.
  return releases.some(({ lastCreatedAt }) => issuedAt <= lastCreatedAt.getTime() && lastCreatedAt.getTime() <= now);
}
