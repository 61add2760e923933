// What an upgrade changes on purpose. Every other stored value, and every other answer, must stay as it was.
import type { Recording } from './releases.ts';

const SALES = '/sales?limit=1000';
const REFUNDS_DUE = '/refunds?status=due';

/** Columns whose values a migration rewrites, by table. What they mean is checked through the API. */
export const REWRITTEN_COLUMNS: Record<string, string[]> = { payments: ['refund_due_at', 'refunded_at'] };

/** The lists that today's API should give for what a release stored. It may add fields, and leaves out rehearsals' refunds. */
export function expectedLists({ lists }: Recording) {
  const sales = lists[SALES];
  const rehearsed = sales.filter((sale) => sale.rehearsal).flatMap(({ id }) => lists[`/orders?saleId=${id}`]);
  const isReal = ({ orderId }: any) => !rehearsed.some(({ id }) => id === orderId);
  return { ...lists, [SALES]: sales.map(expectedSale), [REFUNDS_DUE]: lists[REFUNDS_DUE].filter(isReal) };
}

/** An ended sale shows nothing as left, and a bare list of claim values reads as `allOf`. */
function expectedSale({ state, remaining, requireClaims, ...sale }: any) {
  const claims = Object.entries(requireClaims ?? {}).map(([name, value]) => [
    name,
    Array.isArray(value) ? { allOf: value } : value,
  ]);
  return {
    ...sale,
    state,
    remaining: state === 'ended' ? 0 : remaining,
    requireClaims: requireClaims && Object.fromEntries(claims),
  };
}

/** An event shows its refund as it was when it fell due, where the release showed it as it was when read. */
export function expectedEvents({ events }: Recording) {
  return events.map(({ data, ...event }) => ({
    ...event,
    data: data.refund ? { ...data, refund: { ...data.refund, status: 'due', refundedAt: null } } : data,
  }));
}
