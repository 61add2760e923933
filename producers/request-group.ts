import { readOrderSnapshot } from '../db/order-snapshot.ts';
import { decideGroup } from '../src/domain/decide-group.ts';
import { addTo } from '../src/domain/maps.ts';
import type { Decision, OrderRequest } from '../src/domain/order-request.ts';
import { linesOf } from '../src/domain/order-request.ts';
import type { Group } from './local-transaction.ts';
import type { Pipeline } from './pipeline.ts';

/** Buyers' requests, decided in order of arrival. A cart gets an order for every line, or none. */
export function requestGroup(
  { pseudonymise, knownSales, admission }: Pipeline,
  requests: OrderRequest[],
): Group<Decision> {
  const wanted = new Map<string, number>();
  for (const { saleId, quantity } of linesOf(requests)) addTo(wanted, saleId, quantity);
  return {
    wanted,
    async decide(session, grants) {
      const snapshot = await readOrderSnapshot(session, requests, { pseudonymise, isLocked: true });
      const { decisions, added, stock } = decideGroup(requests, snapshot, grants);
      return { snapshot, added, stock, results: decisions };
    },
    committed(sales, orders) {
      knownSales.remember(sales);
      // The waiting room can now admit the next buyers.
      for (const sale of sales) {
        if (sale.gate)
          admission.markUsed(
            sale,
            orders.filter(({ saleId }) => saleId === sale.id),
          );
      }
    },
  };
}
