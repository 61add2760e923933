import type { PublicSale } from '../../client/index.ts';
import { takesEntries } from '../../domain/draw.ts';
import { isInEarlyAccess } from './early-access.tsx';
import { isDrawOpen, stateNow } from './sale-parts.tsx';

/** What the form for entries says, or undefined where the sale is bought from directly. */
export function entryOfferOf(sale: PublicSale): { label: string; mayEnter: boolean } | undefined {
  const state = stateNow(sale);
  if (!takesEntries(sale) || state === 'ended') return undefined;
  const hasBegun = state !== 'upcoming' || isInEarlyAccess(sale);
  if (!sale.isDrawPending && (sale.remaining > 0 || !hasBegun)) return undefined;
  if (state === 'paused') return { label: 'Paused', mayEnter: false };
  if (!hasBegun) return { label: 'The draw is not open yet', mayEnter: false };
  return { label: isDrawOpen(sale) ? 'Enter the draw' : 'Join the waiting list', mayEnter: true };
}
