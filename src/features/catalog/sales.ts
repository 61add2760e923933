import { v7 } from 'uuid';
import type { Database } from '../../../db/database.ts';
import { insertSale, readSales } from '../../../db/sales.ts';
import type { Session } from '../../../db/session.ts';
import { lockSupply } from '../../../db/supply.ts';
import type { Act } from '../../domain/action.ts';
import { LIMITS } from '../../domain/limits.ts';
import { Refusal, unlessRefused } from '../../domain/refusal.ts';
import { NO_ENTRIES, NO_SUCH_SALE, NOT_RESERVED, type Sale, type SaleTerms, stateOf } from '../../domain/sale.ts';
import { spellingsOf } from '../../domain/trim-name.ts';
import { createOnce } from './create-once.ts';
import { resolveSku } from './items.ts';
import { restockOnce } from './restock.ts';
import {
  admitSales,
  applyChanges,
  endSales,
  lockForChange,
  recordSaleChanges,
  resolveOptionalCampaign,
} from './sale-changes.ts';

const ENDED = new Refusal(
  'ended',
  'The sale has ended, so it takes no more units. Move its end first, or make a new sale.',
);

type Fixed = Pick<Sale, 'sku' | 'quantity' | 'rehearsal'>;

export type NewSale = Omit<SaleTerms, 'startsAt'> & Fixed & { startsAt?: Date | undefined };

/** What is fixed may be repeated as it is, so that a sale can be saved back as it was read. */
export type SaleChanges = Partial<SaleTerms & Fixed>;

export function createSale(database: Database, act: Act, typed: NewSale, key = ''): Promise<Sale | Refusal> {
  return database.transaction(async (session) => {
    const supply = await lockSupply(session, await resolveSku(session, typed.sku));
    if (!supply) return new Refusal('not_found', 'sku: there is no such item. Create it first.');
    const terms = { ...typed, sku: supply.item.sku, campaign: await resolveOptionalCampaign(session, typed.campaign) };
    const id = await createOnce(session, { kind: 'sale', key }, terms, async () => {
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
        shared: null,
        entries: NO_ENTRIES,
        reserved: NOT_RESERVED,
      };
      const admitted = await admitSales(session, { sales: [], supplies: [supply], now: supply.now }, [sale]);
      if (admitted instanceof Refusal) return admitted;
      await Promise.all([insertSale(session, sale), recordSaleChanges(session, act, [], [sale])]);
      return sale.id;
    });
    return id instanceof Refusal ? id : readSale(session, id);
  });
}

export function findSale(database: Database, id: string): Promise<Sale | Refusal> {
  return database.use((session) => readSale(session, id));
}

export function changeSale(database: Database, act: Act, id: string, changes: SaleChanges): Promise<Sale | Refusal> {
  return database.transaction(async (session) => {
    const locked = await lockForChange(session, await readSales(session, [id]), changes);
    const [sale] = locked.sales;
    if (!sale) return NO_SUCH_SALE;

    const { sku = sale.sku, rehearsal = sale.rehearsal, quantity = sale.quantity, ...terms } = changes;
    const field = !spellingsOf(sku).includes(sale.sku) ? 'sku' : rehearsal !== sale.rehearsal && 'rehearsal';
    if (field) return Refusal.invalid({ field, message: 'cannot change; make a new sale' });
    if (quantity !== sale.quantity) {
      return Refusal.invalid({ field: 'quantity', message: `is ${sale.quantity}, and only a restock changes it` });
    }
    return onlySale(await applyChanges(session, act, locked, terms));
  });
}

export function endSale(database: Database, act: Act, id: string): Promise<Sale | Refusal> {
  return database.transaction(async (session) => {
    await endSales(session, act, await lockForChange(session, await readSales(session, [id]), {}));
    return readSale(session, id);
  });
}

export function restockSale(
  database: Database,
  act: Act,
  id: string,
  quantity: number,
  key: string,
): Promise<Sale | Refusal> {
  return database.transaction(async (session) => {
    const [seen] = await readSales(session, [id]);
    const supply = seen && (await lockSupply(session, seen.sku));
    const sale = supply?.sales.find((candidate) => candidate.id === id);
    if (!supply || !sale) return NO_SUCH_SALE;
    return restockOnce(session, { target: 'sale', targetId: id, key, quantity }, sale, async () => {
      if (quantity > 0 && stateOf(sale, supply.now) === 'ended') return ENDED;
      const total = sale.quantity + quantity;
      if (total < sale.claimed) {
        return new Refusal('not_enough_stock', `Only ${sale.quantity - sale.claimed} units are not in orders.`);
      }
      if (total > LIMITS.stock) {
        return Refusal.invalid({ field: 'quantity', message: `would take the sale past ${LIMITS.stock} units` });
      }
      return onlySale(
        await applyChanges(session, act, { sales: [sale], supplies: [supply], now: supply.now }, { quantity: total }),
      );
    });
  });
}

async function readSale(session: Session, id: string): Promise<Sale | Refusal> {
  const [sale] = await readSales(session, [id]);
  return sale ?? NO_SUCH_SALE;
}

function onlySale(result: Sale[] | Refusal): Sale | Refusal {
  return unlessRefused(result, ([sale]) => sale as Sale);
}
