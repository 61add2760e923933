import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from './limits.ts';
import type { Order, OrderChange } from './order.ts';
import { isPlainObject } from './plain-object.ts';
import { Refusal, unlessRefused } from './refusal.ts';
import { mergeShipping } from './shipping.ts';
import type { Action } from './transitions.ts';

/** What a command's `metadata` and `shipping` change in an order. */
export function mergeDetails(
  order: Order,
  { metadata, shipping }: Pick<Action, 'metadata' | 'shipping'>,
): OrderChange | Refusal {
  return unlessRefused(mergeShopMetadata(order, metadata), (change) => ({
    ...change,
    ...mergeShipping(order.shipping, shipping),
  }));
}

/** Objects are merged, so that only keys which are given again are replaced. Any other value replaces its like. */
function mergeShopMetadata({ shopMetadata: stored }: Order, added: unknown): OrderChange | Refusal {
  if (added === undefined || added === null) return {};
  if (stored !== null && isPlainObject(stored) !== isPlainObject(added)) {
    const message = `must ${isPlainObject(stored) ? '' : 'not '}be an object, as the order's shopMetadata would be lost`;
    return Refusal.invalid({ field: 'metadata', message });
  }
  const shopMetadata = isPlainObject(stored) ? { ...stored, ...(added as object) } : added;
  if (Buffer.byteLength(JSON.stringify(shopMetadata)) > LIMITS.metadataBytes) {
    const message = `would take the order's shopMetadata past ${LIMITS.metadataBytes} bytes`;
    return Refusal.invalid({ field: 'metadata', message });
  }
  return isDeepStrictEqual(shopMetadata, stored) ? {} : { shopMetadata };
}
