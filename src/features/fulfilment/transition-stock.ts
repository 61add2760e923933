// What a batch of transitions must know in order to move units. A batch that only pays or ships reads none of it.

import { readCodesOfPurchases, readUsesLeft } from '../../../db/access-codes.ts';
import { readUsage } from '../../../db/buyer-usage.ts';
import { withLocks } from '../../../db/locks.ts';
import { readPersonsOfOrders, readPersonUnits } from '../../../db/order-persons.ts';
import type { Session } from '../../../db/session.ts';
import { readSupplies } from '../../../db/supply.ts';
import { type CodeId, partsOf } from '../../domain/access-code.ts';
import type { LockedOrders } from '../../domain/batch-orders.ts';
import { purchaseIdOf } from '../../domain/cart.ts';
import type { Order } from '../../domain/order.ts';
import { type StockSnapshot, saleIdsOf } from '../../domain/order-snapshot.ts';
import { StockAvailability } from '../../domain/stock-availability.ts';

export interface Moves {
  /** The orders that may take or return units. */
  moving: Order[];
  /** The expired ones among them that are being paid. Only these need the limits and the supplies. */
  late: Order[];
  /** The items that are locked. */
  skus: string[];
}

export interface BatchStock extends Pick<LockedOrders, 'persons' | 'codes'> {
  stock: StockAvailability;
}

export async function readBatchStock(
  session: Session,
  locked: Pick<StockSnapshot, 'sales' | 'now'>,
  { moving, late, skus }: Moves,
): Promise<BatchStock> {
  const [persons, codes] = await Promise.all([
    readPersonsOfOrders(
      session,
      moving.map(({ id }) => id),
    ),
    readCodesOfPurchases(session, moving.map(purchaseIdOf)),
  ]);
  // A sale may have left the campaign of its order's code, whose lock the batch then lacks.
  const campaigns = [...new Set(Array.from(codes.values(), (code) => partsOf(code)[0]))];
  const lateCodes = new Set<CodeId>(late.flatMap((order) => codes.get(purchaseIdOf(order)) ?? []));
  const [usage, personUnits, codeUsesLeft, supplies] = await withLocks(session, { campaigns }, () =>
    Promise.all([
      late.length > 0
        ? readUsage(
            session,
            late.map(({ buyerId }) => buyerId),
            saleIdsOf(late),
          )
        : [],
      readPersonUnits(
        session,
        late.flatMap(({ id }) => persons.get(id) ?? []),
      ),
      readUsesLeft(session, lateCodes),
      readSupplies(session, late.length > 0 ? skus : []),
    ]),
  );
  return { persons, codes, stock: new StockAvailability({ ...locked, usage, personUnits, codeUsesLeft }, supplies) };
}
