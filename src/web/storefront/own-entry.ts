import { useEffect } from 'preact/hooks';
import type { Entry, PublicSale } from '../../client/index.ts';
import { takesEntries } from '../../domain/draw.ts';
import { useLoad } from '../shared/loading.ts';
import { onReturn } from '../shared/page.ts';
import { isDrawOpen } from './sale-parts.tsx';
import { asBuyer, buyerId, shop } from './session.ts';

const NEAR_THE_FRONT = 100;
const NEAR_MS = 2000;
const FAR_MS = 15_000;

/** A million buyers may be waiting, so those who are far from their turn ask less often. */
function pauseFor({ position }: Entry, { waitingEntries }: PublicSale): number {
  return (position ?? waitingEntries) <= NEAR_THE_FRONT ? NEAR_MS : FAR_MS;
}

/** The buyer's latest entry in a sale, kept up to date while it can change by itself. */
export function useOwnEntry(sale: PublicSale): {
  entry: Entry | undefined;
  isLoaded: boolean;
  reload(this: void): void;
} {
  const mayHaveOne = Boolean(buyerId.value) && takesEntries(sale);
  const listed = useLoad(
    async () =>
      mayHaveOne ? (await asBuyer(() => shop.entries({ saleId: sale.id, sort: 'newest', limit: 1 }))).data : [],
    [sale.id, mayHaveOne, buyerId.value],
  );
  const [latest] = listed.value ?? [];
  // Nothing happens to the entries of an open draw, unless its sale is ended.
  const isMoving = latest?.status === 'waiting' && (!isDrawOpen(sale) || sale.state === 'ended');
  const followed = useLoad(
    async () => (isMoving ? asBuyer(() => shop.entry(latest.id)) : undefined),
    [latest, isMoving],
  );
  const entry = followed.value ?? latest;
  useEffect(() => {
    if (!isMoving || entry?.status !== 'waiting') return undefined;
    const timer = setTimeout(() => document.hidden || followed.reload(), pauseFor(entry, sale));
    return () => clearTimeout(timer);
  }, [isMoving, followed.value]);
  function reload(): void {
    listed.reload();
    followed.reload();
  }
  useEffect(() => onReturn(reload), []);
  return { entry, isLoaded: listed.value !== undefined || listed.problem !== undefined, reload };
}
