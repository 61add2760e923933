import { readActionsOn, recordActions, rewriteAction } from '../../../db/actions.ts';
import type { BuyerRecords } from '../../../db/buyer-records.ts';
import { anonymiseRecords, findBuyerRecords } from '../../../db/buyer-records.ts';
import { readEntries } from '../../../db/entries.ts';
import { forgetErasedBuyers, insertErasedBuyer } from '../../../db/erased-buyers.ts';
import { withLocks } from '../../../db/locks.ts';
import { readOrders } from '../../../db/orders.ts';
import { erasePersonalEvents } from '../../../db/personal-events.ts';
import { readRefundsOfOrders } from '../../../db/refunds.ts';
import type { Session } from '../../../db/session.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import type { Act } from '../../domain/action.ts';
import { changeOf } from '../../domain/action.ts';
import { hasPersonalFields, newAlias, refuseErasure, withoutPersonalFields } from '../../domain/erasure.ts';
import { PENDING_STATUSES } from '../../domain/refund.ts';
import { Refusal } from '../../domain/refusal.ts';
import { endAll } from '../entries/end-entries.ts';

export interface Erased {
  orders: number;
  carts: number;
  entries: number;
  events: number;
  actions: number;
}

const ORDERING = new Refusal('wrong_status', 'The buyer has just ordered or entered. Try again.');

async function withdrawEntries(session: Session, { entryIds }: BuyerRecords): Promise<void> {
  const waiting = (await readEntries(session, entryIds)).filter(({ status }) => status === 'waiting');
  if (waiting.length > 0)
    await endAll(
      session,
      waiting.map((entry) => ({ entry, ending: { status: 'withdrawn' } })),
    );
}

async function eraseActions(session: Session, { orderIds }: BuyerRecords): Promise<number> {
  const personal = (await readActionsOn(session, orderIds)).filter(({ after }) => hasPersonalFields(after));
  await Promise.all(
    personal.map((action) =>
      rewriteAction(session, {
        ...action,
        before: withoutPersonalFields(action.before),
        after: withoutPersonalFields(action.after),
      }),
    ),
  );
  return personal.length;
}

/** The buyer's records stay, under a random id and without what they or the shop wrote in them, so that all sums stay right. */
export function eraseBuyer(
  { database, pseudonymise }: Pick<Pipeline, 'database' | 'pseudonymise'>,
  act: Act,
  buyerId: string,
): Promise<Erased | Refusal> {
  return database.transaction(async (session) => {
    const { saleIds } = await findBuyerRecords(session, buyerId);
    const locks = { sales: saleIds, campaignsOfSales: saleIds, feed: true };
    const records = await withLocks(session, locks, () => findBuyerRecords(session, buyerId));
    if (records.saleIds.some((id) => !saleIds.includes(id))) return ORDERING;
    const { orderIds, cartIds, entryIds } = records;
    const [orders, refunds] = await Promise.all([
      readOrders(session, orderIds),
      readRefundsOfOrders(session, orderIds),
    ]);
    const owed = refunds.filter(({ status }) => PENDING_STATUSES.includes(status)).map(({ orderId }) => orderId);
    const refusal = refuseErasure(orders, owed);
    if (refusal) return refusal;

    await withdrawEntries(session, records);
    const alias = newAlias();
    const [events, actions] = await Promise.all([
      erasePersonalEvents(session, orderIds),
      eraseActions(session, records),
      anonymiseRecords(session, records, alias),
      insertErasedBuyer(session, { buyerId, alias, saleIds: records.saleIds }, pseudonymise),
    ]);
    await forgetErasedBuyers(session, alias);
    const erased = { orders: orderIds.length, carts: cartIds.length, entries: entryIds.length, events, actions };
    if (records.saleIds.length > 0) await recordActions(session, changeOf(act, alias, null, erased));
    return erased;
  });
}
