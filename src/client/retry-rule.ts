import { isLive as isLiveStatus } from '../domain/order.ts';
import type { HeldRecord, PurchaseRecord } from './saved-purchase.ts';
import type { Bought } from './targets.ts';

/** A purchase that was left for longer is no longer unfinished. */
const RECENT_MS = 10 * 60_000;

/** In either direction, as the device's clock may have been set back. */
export function isRecent(time: number | undefined): boolean {
  return time !== undefined && Math.abs(Date.now() - time) < RECENT_MS;
}

export function isLive({ status }: Bought): boolean {
  return isLiveStatus(status);
}

/**
 * A call of `buy` has found that an earlier purchase made an order, which no call has returned.
 * Says whether the call repeats that purchase, and so gets that order, or is a new one.
 */
export function isRetry(sameUnits: boolean, order: Bought, record: PurchaseRecord, held?: HeldRecord): boolean {
  const isOwn = held?.record.key === record.key;
  if (isOwn && isRecent(held.resumedAt)) return true;
  const recent = isRecent(record.savedAt);
  // Only the client whose call failed can be repeating it. From any other, this is a buyer who wants a live order.
  if (!isLive(order)) return isOwn && recent && sameUnits;
  // The buyer may never have heard of an unpaid order, or of a free one. A payment shows that they have.
  if (order.status === 'unpaid') return recent || sameUnits;
  return recent && (sameUnits || order.total === 0);
}
