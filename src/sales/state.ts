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
