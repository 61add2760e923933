import { useEffect } from 'preact/hooks';
import type { Order } from '../../client/index.ts';
import { type Loading, useLoad } from '../shared/loading.ts';
import { onReturn } from '../shared/page.ts';
import type { Stage } from './purchases.ts';
import { asBuyer, buyerId, shop } from './session.ts';

const REFRESH_MS = 5000;
/** An expired order can still be paid late. */
const FINAL: Order['status'][] = ['cancelled', 'received', 'refunded'];

/** The buyer's orders in one sale or campaign, newest first, kept up to date. */
export function useOwnOrders(
  filter: { saleId: string } | { campaign: string },
  stage: Stage | undefined,
): Loading<Order[]> & { value: Order[] } {
  const loading = useLoad(
    async () => (buyerId.value ? (await asBuyer(() => shop.orders({ ...filter, sort: 'newest' }))).data : []),
    [filter, buyerId.value],
  );
  const read = loading.value ?? [];
  const won = stage?.step === 'won' ? stage.order : undefined;
  const orders = won && !read.some(({ id }) => id === won.id) ? [won, ...read] : read;
  const reload = (): void => loading.reload();

  // Only buyers whose orders can still change ask again: a crowd that did would all reach MySQL.
  const mayChange = orders.some(({ status }) => !FINAL.includes(status));
  useEffect(() => {
    const timer = mayChange ? setTimeout(() => document.hidden || reload(), REFRESH_MS) : undefined;
    return () => clearTimeout(timer);
    // The next read is timed from the last answer, so that a slow one is not dropped for it.
  }, [mayChange, loading.value]);
  useEffect(() => onReturn(reload), []);

  // These stages tell of an order that the last read may lack, as one from another device.
  const hasNews =
    stage?.step === 'won' ||
    stage?.step === 'not_ordered' ||
    (stage?.step === 'refused' && stage.problem.code === 'limit_reached');
  const wasChecking = stage?.step === 'checking';
  useEffect(() => (hasNews ? reload() : undefined), [hasNews]);
  useEffect(() => (wasChecking ? reload : undefined), [wasChecking]);

  return { ...loading, value: orders };
}
