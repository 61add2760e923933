import type { Sale } from '../../db/sales.ts';

export const SALE_STATES = ['upcoming', 'open', 'sold_out', 'paused', 'ended'] as const;
export type SaleState = (typeof SALE_STATES)[number];

export function remainingOf(sale: Sale): number {
  return sale.quantity - sale.claimed;
}

export function stateOf(sale: Sale, now: number): SaleState {
  if (sale.endsAt && now >= sale.endsAt.getTime()) return 'ended';
  if (sale.paused) return 'paused';
  if (now < sale.startsAt.getTime()) return 'upcoming';
  return remainingOf(sale) > 0 ? 'open' : 'sold_out';
}

export function countOf(sale: Sale): { remaining: number; version: number } {
  return { remaining: remainingOf(sale), version: sale.version };
}

/** Sales of one scope count a buyer's units together. No id of a sale has a colon. */
export function scopeOf({ id, campaign }: Pick<Sale, 'id' | 'campaign'>): string {
  return campaign === null ? id : `campaign:${campaign}`;
}

/** A claim that is a list, such as `roles`, need only hold the required values. */
export function isEligible({ requireClaims }: Sale, claims: Record<string, unknown>): boolean {
  if (!requireClaims) return true;
  return Object.entries(requireClaims).every(([name, required]) => {
    const held = Object.hasOwn(claims, name) ? [claims[name]].flat() : [];
    return [required].flat().every((value) => held.includes(value));
  });
}
