// The states of a sale's draw, and what they mean for those who want its units.
import type { Sale } from './sale.ts';

/**
 * `open` takes entries until `closesAt`. It becomes `closed` as soon as a transaction sees that time pass, so that a
 * clock which steps back cannot reopen it. While it is `placing`, its entries get their places, from the front.
 */
export type DrawStatus = 'open' | 'closed' | 'placing' | 'drawn';

type DrawnSale = Pick<Sale, 'draw' | 'entries'>;

export function takesEntries({ draw, waitlist }: Record<'draw' | 'waitlist', object | null>): boolean {
  return draw !== null || waitlist !== null;
}

export function isDrawOpen({ draw, entries }: DrawnSale, now: number): boolean {
  return draw !== null && entries.drawStatus === 'open' && now < draw.closesAt.getTime();
}

export function hasDrawClosed(sale: DrawnSale, now: number): boolean {
  return sale.draw ? !isDrawOpen(sale, now) : sale.entries.drawStatus !== 'open';
}

/** Until this is false, the sale's units are for the draw alone. A draw that nobody entered is over as it closes. */
export function isDrawPending(sale: DrawnSale, now: number): boolean {
  const { drawStatus, inDraw } = sale.entries;
  return sale.draw !== null && (isDrawOpen(sale, now) || (drawStatus !== 'drawn' && inDraw > 0));
}

/** For replies. */
export function entryFiguresOf(sale: DrawnSale, now: number): { waitingEntries: number; isDrawPending: boolean } {
  return { waitingEntries: sale.entries.waiting, isDrawPending: isDrawPending(sale, now) };
}
