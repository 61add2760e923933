import { keysByAmount, type Page, type PageRequest, type Session, type Value } from './session.ts';

export interface SaleTerms {
  price: number;
  currency: string;
  startsAt: Date;
  endsAt: Date | null;
  limitPerBuyer: number;
  payWithinSeconds: number;
  paused: boolean;
  listed: boolean;
}

export interface Sale extends SaleTerms {
  id: string;
  sku: string;
  itemName: string;
  quantity: number;
  /** Units in live orders. */
  claimed: number;
  unpaid: number;
  /** Raised by every change of the row. */
  version: number;
  createdAt: Date;
}

const COLUMNS = `id, sku, (SELECT name FROM items WHERE items.sku = sales.sku) AS itemName, price, currency, quantity,
  claimed, unpaid, version, starts_at AS startsAt, ends_at AS endsAt, limit_per_buyer AS limitPerBuyer,
  pay_within_seconds AS payWithinSeconds, paused, listed, created_at AS createdAt`;

const SET_TERMS = `price = ?, currency = ?, quantity = ?, starts_at = ?, ends_at = ?, limit_per_buyer = ?,
  pay_within_seconds = ?, paused = ?, listed = ?`;

function termValues(sale: Sale): Value[] {
  const { price, currency, quantity, startsAt, endsAt, limitPerBuyer, payWithinSeconds, paused, listed } = sale;
  return [price, currency, quantity, startsAt, endsAt, limitPerBuyer, payWithinSeconds, paused, listed];
}

function toSale(row: Sale): Sale {
  return { ...row, paused: Boolean(row.paused), listed: Boolean(row.listed) };
}

export async function insertSale(session: Session, sale: Sale): Promise<void> {
  await session.change(`INSERT INTO sales SET id = ?, sku = ?, created_at = ?, highest_limit = ?, ${SET_TERMS}`, [
    sale.id,
    sale.sku,
    sale.createdAt,
    sale.limitPerBuyer,
    ...termValues(sale),
  ]);
}

/** The caller holds the sale's lock. */
export async function saveTerms(session: Session, sale: Sale): Promise<void> {
  await session.change(
    `UPDATE sales SET ${SET_TERMS}, highest_limit = GREATEST(highest_limit, ?), version = version + 1 WHERE id = ?`,
    [...termValues(sale), sale.limitPerBuyer, sale.id],
  );
}

export async function readSales(session: Session, ids: string[]): Promise<Sale[]> {
  return (await session.rows<Sale>(`SELECT ${COLUMNS} FROM sales WHERE id IN (?)`, [ids])).map(toSale);
}

export async function lockSales(session: Session, ids: string[]): Promise<void> {
  await session.rows('SELECT COUNT(*) FROM sales FORCE INDEX (PRIMARY) WHERE id IN (?) FOR UPDATE', [ids]);
}

/** The caller holds the item's lock, so no sale of it can be added meanwhile. */
export async function lockSalesOfItem(session: Session, sku: string): Promise<Sale[]> {
  const ids = (await session.rows<{ id: string }>('SELECT id FROM sales WHERE sku = ?', [sku])).map(({ id }) => id);
  if (ids.length === 0) return [];
  const [, sales] = await Promise.all([lockSales(session, ids), readSales(session, ids)]);
  return sales;
}

export async function listSales(
  session: Session,
  filters: { listed?: true; sku?: string | undefined },
  request: PageRequest,
): Promise<Page<Sale>> {
  const source = { table: 'sales', columns: COLUMNS, key: 'id', keyOf: ({ id }: Sale) => id };
  const { data, next } = await session.page(source, filters, request);
  return { data: data.map(toSale), next };
}

export function claimUnits(session: Session, unitsBySale: Map<string, number>): Promise<unknown> {
  return Promise.all(
    keysByAmount(unitsBySale).map(([units, ids]) =>
      session.change(
        'UPDATE sales SET claimed = claimed + ?, unpaid = unpaid + ?, version = version + 1 WHERE id IN (?)',
        [units, units, ids],
      ),
    ),
  );
}
