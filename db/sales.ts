import type { UnitMove } from '../src/domain/order-changes.ts';
import type { Sale } from '../src/domain/sale.ts';
import { spellingsOf } from '../src/domain/trim-name.ts';
import { moveCapacityUnits } from './campaigns.ts';
import { saveDraw } from './draws.ts';
import { toJsonColumn } from './json-column.ts';
import { withReservations } from './line-sales.ts';
import { CAMPAIGNS_OF_SALES, SALE_COLUMNS, toSale } from './sale-row.ts';
import { keysByValue, type Page, type PageRequest, type Session, type Value } from './session.ts';

const SET_TERMS = `price = ?, currency = ?, quantity = ?, starts_at = ?, ends_at = ?, limit_per_buyer = ?,
  pay_within_seconds = ?, paused = ?, listed = ?, campaign = ?, required_claims = ?, gate = ?, require_code = ?,
  early_access = ?, options = ?, list_price = ?, max_abandoned_orders = ?, waitlist_pay_seconds = ?, draw_pay_seconds = ?, shipping_rate = ?, shipping_countries = ?`;

function termValues(sale: Sale): Value[] {
  const { price, currency, quantity, startsAt, endsAt, limitPerBuyer, payWithinSeconds, paused, listed } = sale;
  const terms = [price, currency, quantity, startsAt, endsAt, limitPerBuyer, payWithinSeconds, paused, listed];
  const access = [sale.campaign, toJsonColumn(sale.requireClaims), toJsonColumn(sale.gate)];
  const lists = [sale.earlyAccess, sale.options].map((list) =>
    toJsonColumn(Object.keys(list).length > 0 ? list : null),
  );
  const lines = [sale.waitlist, sale.draw].map((each) => each?.payWithinSeconds ?? null);
  return [
    ...terms,
    ...access,
    sale.requireCode,
    ...lists,
    sale.listPrice,
    sale.maxAbandonedOrders,
    ...lines,
    sale.shippingRate,
    toJsonColumn(sale.shippingCountries),
  ];
}

export async function insertSale(session: Session, sale: Sale): Promise<void> {
  const { id, sku, rehearsal, createdAt, limitPerBuyer } = sale;
  await session.execute(
    `INSERT INTO sales SET id = ?, sku = ?, rehearsal = ?, created_at = ?, campaign_since = ?, highest_limit = ?, ${SET_TERMS}`,
    [id, sku, rehearsal, createdAt, createdAt, limitPerBuyer, ...termValues(sale)],
  );
  if (sale.draw) await saveDraw(session, sale);
}

/** The caller holds the sale's lock. */
export async function saveTerms(session: Session, sale: Sale): Promise<void> {
  await Promise.all([
    session.execute(
      `UPDATE sales SET campaign_since = IF(campaign <=> ?, campaign_since, NOW(3)), ${SET_TERMS},
         highest_limit = GREATEST(highest_limit, ?), version = version + 1 WHERE id = ?`,
      [sale.campaign, ...termValues(sale), sale.limitPerBuyer, sale.id],
    ),
    saveDraw(session, sale),
  ]);
}

export async function readSales(session: Session, ids: string[]): Promise<Sale[]> {
  if (ids.length === 0) return [];
  const rows = await session.query<Sale>(`SELECT ${SALE_COLUMNS} FROM sales WHERE id IN (?)`, [ids]);
  return withReservations(session, rows.map(toSale));
}

/** The other sales of these sales' campaigns. */
export async function readSiblingIds(session: Session, ids: string[]): Promise<string[]> {
  const rows = await session.query<{ id: string }>(
    `SELECT id FROM (${CAMPAIGNS_OF_SALES}) named
     STRAIGHT_JOIN sales FORCE INDEX (sales_of_campaign) ON sales.campaign = named.campaign`,
    [ids],
  );
  const own = new Set(ids);
  return rows.map(({ id }) => id).filter((id) => !own.has(id));
}

export async function readSalesOfCampaign(session: Session, name: string): Promise<Sale[]> {
  return (await session.query<Sale>(`SELECT ${SALE_COLUMNS} FROM sales WHERE campaign = ? ORDER BY id`, [name])).map(
    toSale,
  );
}

export async function readSalesOfItems(session: Session, skus: string[]): Promise<Sale[]> {
  return (await session.query<Sale>(`SELECT ${SALE_COLUMNS} FROM sales WHERE sku IN (?)`, [skus])).map(toSale);
}

export function readSaleIdsOfItems(session: Session, skus: string[]): Promise<Pick<Sale, 'id' | 'sku'>[]> {
  return session.query('SELECT id, sku FROM sales WHERE sku IN (?)', [skus]);
}

/** By sku, the currency of the item's first sale. */
export async function readFirstCurrencies(session: Session, skus: string[]): Promise<Map<string, string>> {
  if (skus.length === 0) return new Map();
  const rows = await session.query<Pick<Sale, 'sku' | 'currency'>>(
    `SELECT sku, (SELECT currency FROM sales FORCE INDEX (sales_of_item) WHERE sales.sku = items.sku ORDER BY id LIMIT 1) AS currency
     FROM items WHERE sku IN (?)`,
    [skus],
  );
  return new Map(rows.map(({ sku, currency }) => [sku, currency]));
}

export async function listSales(
  session: Session,
  { listed, sku, campaign }: { listed?: true; sku?: string | undefined; campaign?: string | undefined },
  request: PageRequest,
): Promise<Page<Sale>> {
  const source = { table: 'sales', columns: SALE_COLUMNS, key: 'id', keyOf: ({ id }: Sale) => id };
  const filters = { listed, sku: sku && spellingsOf(sku), campaign: campaign && spellingsOf(campaign) };
  const { data, next } = await session.page(source, filters, request);
  return { data: await withReservations(session, data.map(toSale)), next };
}

/** Adds to the counts of the sales and of their campaigns. The caller holds their locks, and has read `sales` under them. */
export function moveUnits(
  session: Session,
  sales: readonly Sale[],
  unitsBySale: ReadonlyMap<string, UnitMove>,
): Promise<unknown> {
  const inCampaigns = sales.filter(({ id, shared }) => shared && unitsBySale.has(id));
  return Promise.all([
    ...keysByValue(unitsBySale).map(([{ claimed, unpaid, writtenOff }, ids]) =>
      session.execute(
        `UPDATE sales SET claimed = claimed + ?, unpaid = unpaid + ?, quantity = quantity - ?, version = version + 1,
           sold_out_at = COALESCE(sold_out_at, IF(claimed = quantity, NOW(3), NULL)) WHERE id IN (?)`,
        [claimed, unpaid, writtenOff, ids],
      ),
    ),
    moveCapacityUnits(
      session,
      inCampaigns.map((sale) => [sale, unitsBySale.get(sale.id) as UnitMove]),
    ),
  ]);
}
