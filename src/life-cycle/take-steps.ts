import { readClock } from '../../db/deployment.ts';
import { lockItems } from '../../db/items.ts';
import { type Order, readOrders, readSalesOfOrders } from '../../db/orders.ts';
import { readPayments } from '../../db/payments.ts';
import { lockSalesAndCampaigns } from '../../db/sales.ts';
import type { Session } from '../../db/session.ts';
import { announce } from '../../producers/announce.ts';
import type { Pipeline } from '../../producers/pipeline.ts';
import { batched } from '../common/batcher.ts';
import type { Refusal } from '../common/refusal.ts';
import { saleIdsOf } from '../orders/books.ts';
import { Counter, NO_SUCH_ORDER } from './counter.ts';
import { Room } from './room.ts';
import type { Command } from './steps.ts';

export const STEPS_A_PASS = 1000;

type Needs = Pick<Pipeline, 'database' | 'broker'>;
export type TakeStep = (command: Command) => Promise<Order | Refusal>;

/** Steps share a transaction as orders do, so a thousand payments take a sale's lock once. */
export function createTakeStep(needs: Needs): TakeStep {
  return batched(STEPS_A_PASS, (commands: Command[]) => takeSteps(needs, commands));
}

/** Needs only MySQL. The next look-up of a sale finds its returned units, and tells Redis. */
export async function takeSteps({ database, broker }: Needs, commands: Command[]): Promise<(Order | Refusal)[]> {
  const { results, stockLogIds } = await database.transaction((session) => serve(session, commands));
  if (stockLogIds.length > 0) void announce(broker, stockLogIds);
  return results;
}

async function serve(
  session: Session,
  commands: Command[],
): Promise<{ results: (Order | Refusal)[]; stockLogIds: string[] }> {
  const ids = commands.map(({ orderId }) => orderId);
  const places = await readSalesOfOrders(session, ids);
  if (places.length === 0) return { results: commands.map(() => NO_SUCH_ORDER), stockLogIds: [] };

  // An order changes only under its sale's lock. A late payment may need the item's, which must come first.
  const paying = new Set(commands.filter(({ step }) => step === 'pay').map(({ orderId }) => orderId));
  const [, , read, payments, now] = await Promise.all([
    paying.size > 0 && lockItems(session, [...new Set(places.map(({ sku }) => sku))]),
    lockSalesAndCampaigns(session, saleIdsOf(places)),
    readOrders(session, ids),
    readPayments(session, ids),
    readClock(session),
  ]);
  const locked = new Set(saleIdsOf(places));
  const orders = read.filter(({ saleId }) => locked.has(saleId));
  const anyLate = orders.some(({ id, status }) => status === 'expired' && paying.has(id));

  const counter = new Counter(orders, payments, await Room.read(session, anyLate ? orders : []), now);
  const results = commands.map((command) => counter.serve(command));
  const rehearsals = new Set(saleIdsOf(places.filter(({ rehearsal }) => rehearsal)));
  await counter.changes.write(session, new Date(now), rehearsals);
  return { results, stockLogIds: counter.changes.stockLogIds };
}
