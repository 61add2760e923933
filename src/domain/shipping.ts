import type { OrderChange } from './order.ts';

/** Written by the shop, and shown to the buyer. A field with no value is left out. */
export interface Shipping {
  name?: string | undefined;
  /** Lines of text, or the shop's own parts of an address. */
  address?: string | Record<string, string | null> | undefined;
  phone?: string | undefined;
  email?: string | undefined;
  carrier?: string | undefined;
  trackingNumber?: string | undefined;
  trackingUrl?: string | undefined;
}

/** Null removes a field. */
export type ShippingChange = { [Field in keyof Shipping]?: Shipping[Field] | null };

export function mergeShipping(stored: Shipping | null, change: ShippingChange | undefined): OrderChange {
  const given = Object.entries(change ?? {}).filter(([, value]) => value !== undefined);
  const fields = Object.entries({ ...stored, ...Object.fromEntries(given) }).filter(([, value]) => value !== null);
  const shipping = fields.length > 0 ? Object.fromEntries(fields) : null;
  return JSON.stringify(shipping) === JSON.stringify(stored) ? {} : { shipping };
}

export function addressText(address: Shipping['address']): string | undefined {
  return typeof address === 'object' ? Object.values(address).filter(Boolean).join('\n') : address;
}

/** A cart is shipped as one parcel, so it pays the highest rate of its sales. */
export function shippingRateOf(sales: readonly { shippingRate: number }[]): number {
  return Math.max(0, ...sales.map(({ shippingRate }) => shippingRate));
}
