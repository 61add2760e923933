import { median } from 'simple-statistics';
import { Database } from '../db/database.ts';
import { readOverdueOrderIds } from '../db/orders.ts';
import { readExemption } from '../db/outages.ts';
import { readUnsettled } from '../db/stock-logs.ts';
import { tokenSigner } from '../src/tools/load-test/crowd.ts';
import { WORK_TREE } from './builds.ts';
import { createCall } from './call.ts';
import { sellOut } from './measure.ts';
import { runProgram } from './programs.ts';
import type { Bench, Figures } from './scenario.ts';

const ORDERS = 10_000;
export const TIMES = 9;

interface Order {
  id: string;
  sku: string;
  buyerId: string;
}

/** Runs each piece of work several times, one call at a time. */
export async function medianTimes(work: Record<string, (index: number) => Promise<unknown>>): Promise<Figures> {
  const figures: Figures = {};
  for (const [name, run] of Object.entries(work)) {
    const times: number[] = [];
    for (let index = 0; index < TIMES; index++) {
      const began = performance.now();
      await run(index);
      times.push(performance.now() - began);
    }
    figures[`${name}, ms`] = median(times);
  }
  return figures;
}

/** The median milliseconds of each other route, job and command, beside a fresh sale. */
export async function timeRoutes(bench: Bench): Promise<Figures> {
  const { operator, settings } = bench;
  const saleId = await sellOut(bench, ORDERS, 1000);
  const { data: orders } = await operator.call<{ data: Order[] }>('GET', `/orders?saleId=${saleId}`);
  const at = (index: number): Order => orders[index] as Order;
  const { sku } = at(0);
  const sign = tokenSigner(bench);
  const database = new Database(String(settings.DATABASE_URL));

  const call = createCall(bench);
  const read = (path: string) => (): Promise<unknown> => call('GET', path);
  const step =
    (name: string, first: number, json?: object) =>
    (index: number): Promise<unknown> =>
      call('POST', `/admin/orders/${at(first + index).id}/${name}`, json);

  const work: Record<string, (index: number) => Promise<unknown>> = {
    'create an item and a sale': () => operator.openSale(5),
    'change a sale': () => call('PATCH', `/admin/sales/${saleId}`, { price: 1999 }),
    'restock an item': () => call('POST', `/admin/items/${sku}/restock`, { quantity: 1 }),
    'list items': read('/admin/items'),
    'list sales': read('/admin/sales'),
    pay: (index) => step('pay', 0, { paymentId: at(index).id, amount: 1999 })(index),
    ship: step('ship', 0),
    extend: step('extend', 10, { payBy: new Date(Date.now() + 3_600_000) }),
    cancel: step('cancel', 20),
    'read an order': read(`/admin/orders/${at(0).id}`),
    'list orders': read('/admin/orders'),
    'list orders of a sale': read(`/admin/orders?saleId=${saleId}`),
    'list orders of a sale, in a rare status': read(`/admin/orders?saleId=${saleId}&status=shipped`),
    'list orders in a rare status': read('/admin/orders?status=shipped'),
    'list unpaid orders': read('/admin/orders?status=unpaid'),
    'list orders of a payment': read(`/admin/orders?paymentId=${at(0).id}`),
    "list a buyer's orders": (index) => call('GET', '/orders', undefined, sign(at(index).buyerId)),
    'list stock logs': read(`/admin/stock-logs?saleId=${saleId}`),
    'list refunds': read('/admin/refunds'),
    'read the feed': read('/admin/events'),
    status: read('/admin/status'),
    // Another commit may lack these routes, and the work tree's SQL may not suit its schema.
    ...(bench.build === WORK_TREE && {
      'return a unit': step('refunds', 0, { amount: 1999, reason: 'return', quantity: 1, restock: true }),
      'correct shipping details': (index) =>
        call('PATCH', `/admin/orders/${at(index).id}`, { shipping: { carrier: 'DHL' } }),
      "read a buyer's refunds": (index) =>
        call('GET', `/orders/${at(index).id}/money`, undefined, sign(at(index).buyerId)),
      'export a buyer': (index) => call('POST', '/admin/buyers/export', { buyerId: at(index).buyerId }),
      'erase a buyer': (index) => call('POST', '/admin/buyers/erase', { buyerId: at(20 + index).buyerId }),
      "list an order's actions": read(`/admin/actions?target=${at(0).id}`),
      'list orders of the last hour': read(
        `/admin/orders?createdAfter=${new Date(Date.now() - 3_600_000).toISOString()}`,
      ),
      'list payments': read('/admin/payments'),
      'list unmatched payments': read('/admin/payments?status=unmatched'),
      "expiry's scan": () =>
        database.use(async (session) =>
          readOverdueOrderIds(session, await readExemption(session, { sale: [], order: [] }), 1000),
        ),
      "the sweeper's scan": () => database.use((session) => readUnsettled(session, 10, 1000)),
    }),
    [`audit ${ORDERS.toLocaleString('en')} orders`]: read(`/admin/sales/${saleId}/audit`),
    'the same by the command': () => runProgram([bench.build.cli, 'audit', saleId], settings),
  };

  const figures = await medianTimes(work);
  await database.close();
  return figures;
}
