import { v7 } from 'uuid';
import type { Database } from '../../db/database.ts';
import { insertSale, readSales, type Sale, type SaleTerms, saveTerms } from '../../db/sales.ts';
import type { Session } from '../../db/session.ts';
import { LIMITS } from '../common/limits.ts';
import { Refusal } from '../common/refusal.ts';
import { restockOnce } from './restock.ts';
import { lockSupply, refuseOverPromise, type Supply } from './supply.ts';

export const NO_SUCH_SALE = Refusal.missing('sale');

type Fixed = Pick<Sale, 'sku' | 'quantity' | 'rehearsal'>;

export type NewSale = Omit<SaleTerms, 'startsAt'> & Fixed & { startsAt?: Date | undefined };

/** What is fixed may be repeated as it is, so that a sale can be saved back as it was read. */
export type SaleChanges = Partial<SaleTerms & Fixed>;

export function createSale(database: Database, terms: NewSale): Promise<Sale | Refusal> {
  return database.transaction(async (session) => {
    const supply = await lockSupply(session, terms.sku);
    if (!supply) return new Refusal('not_found', 'sku: there is no such item. Create it first.');
    const createdAt = new Date(supply.now);
    const sale: Sale = {
      ...terms,
      id: v7(),
      itemName: supply.item.name,
      startsAt: terms.startsAt ?? createdAt,
      claimed: 0,
      unpaid: 0,
      version: 1,
      createdAt,
    };
    const refusal = refuseTerms(sale, supply);
    if (!refusal) await insertSale(session, sale);
    return refusal ?? sale;
  });
}

export async function findSale(database: Database, id: string): Promise<Sale | Refusal> {
  const [sale] = await database.use((session) => readSales(session, [id]));
  return sale ?? NO_SUCH_SALE;
}

export function changeSale(database: Database, id: string, changes: SaleChanges): Promise<Sale | Refusal> {
  return withLockedSale(database, id, async (session, sale, supply) => {
    const changed = { ...sale, ...changes };
    const field = (['sku', 'rehearsal'] as const).find((name) => changed[name] !== sale[name]);
    if (field) return Refusal.invalid({ field, message: 'cannot change; make a new sale' });
    if (changed.quantity !== sale.quantity) {
      return Refusal.invalid({ field: 'quantity', message: `is ${sale.quantity}, and only a restock changes it` });
    }
    return save(session, changed, supply);
  });
}

export function restockSale(database: Database, id: string, quantity: number, key: string): Promise<Sale | Refusal> {
  return withLockedSale(database, id, (session, sale, supply) =>
    restockOnce(session, { target: 'sale', targetId: id, key, quantity }, sale, async () => {
      const changed = { ...sale, quantity: sale.quantity + quantity };
      if (changed.quantity < sale.claimed) {
        return new Refusal('not_enough_stock', `Only ${sale.quantity - sale.claimed} units are not in orders.`);
      }
      if (changed.quantity > LIMITS.stock) {
        return Refusal.invalid({ field: 'quantity', message: `would take the sale past ${LIMITS.stock} units` });
      }
      return save(session, changed, supply);
    }),
  );
}

function withLockedSale(
  database: Database,
  id: string,
  work: (session: Session, sale: Sale, supply: Supply) => Promise<Sale | Refusal>,
): Promise<Sale | Refusal> {
  return database.transaction(async (session) => {
    const [unlocked] = await readSales(session, [id]);
    const supply = unlocked && (await lockSupply(session, unlocked.sku));
    const sale = supply?.sales.find((candidate) => candidate.id === id);
    return supply && sale ? work(session, sale, supply) : NO_SUCH_SALE;
  });
}

async function save(session: Session, sale: Sale, supply: Supply): Promise<Sale | Refusal> {
  const refusal = refuseTerms(sale, supply);
  if (!refusal) await saveTerms(session, sale);
  return refusal ?? { ...sale, version: sale.version + 1 };
}

function refuseTerms(sale: Sale, supply: Supply): Refusal | undefined {
  if (sale.endsAt && sale.endsAt <= sale.startsAt) {
    return Refusal.invalid({ field: 'endsAt', message: `must be after the start, ${sale.startsAt.toISOString()}` });
  }
  const largestOrder = Math.min(sale.limitPerBuyer, sale.quantity, LIMITS.orderQuantity);
  if (!Number.isSafeInteger(sale.price * largestOrder)) {
    return Refusal.invalid({
      field: 'price',
      message: `times the largest order, ${largestOrder} units, must not pass ${Number.MAX_SAFE_INTEGER}`,
    });
  }
  return refuseOverPromise({ ...supply, sales: [sale, ...supply.sales.filter(({ id }) => id !== sale.id)] });
}
