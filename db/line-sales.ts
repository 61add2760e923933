// The sales that have a line, and what it reserves of their units.

import type { SaleChange } from '../src/domain/entry-changes.ts';
import { lineIdOf } from '../src/domain/line.ts';
import { LineStock } from '../src/domain/line-stock.ts';
import { groupBy } from '../src/domain/maps.ts';
import type { Sale } from '../src/domain/sale.ts';
import { unsoldOf } from '../src/domain/sale.ts';
import { raiseCampaignVersions } from './campaigns.ts';
import { readClock } from './deployment.ts';
import { readDemand } from './line-places.ts';
import { CAMPAIGNS_OF_SALES, SALE_COLUMNS, toSale } from './sale-row.ts';
import { Session } from './session.ts';

/** Those of these sales, and of the sales that share a capacity with them, which have waiting entries or a draw to come. */
export async function readLineSales(session: Session, ids: string[]): Promise<Sale[]> {
  const rows = await session.query<Sale>(
    `SELECT ${SALE_COLUMNS} FROM (SELECT id AS line_sale FROM sales WHERE id IN (?) AND has_line = 1
       UNION SELECT sales.id FROM (${CAMPAIGNS_OF_SALES}) named STRAIGHT_JOIN campaigns ON name = named.campaign AND capacity IS NOT NULL
       STRAIGHT_JOIN sales FORCE INDEX (sales_with_line) ON has_line = 1 AND sales.campaign = name) found
     STRAIGHT_JOIN sales ON id = line_sale`,
    [ids, ids],
  );
  return rows.map(toSale);
}

/** Only a sale that has both free units and a line costs further reads. */
export async function withReservations(session: Session, sales: Sale[]): Promise<Sale[]> {
  const hasLine = ({ entries, draw, shared }: Sale): boolean =>
    entries.waiting > 0 || (draw !== null && entries.drawStatus !== 'drawn') || Boolean(shared?.hasLine);
  const contested = sales.filter((sale) => hasLine(sale) && unsoldOf(sale) > 0);
  if (contested.length === 0) return sales;
  const [ofLines, now] = await Promise.all([
    readLineSales(
      session,
      contested.map(({ id }) => id),
    ),
    readClock(session),
  ]);
  const [demand, lines] = [await readDemand(session, ofLines), groupBy(ofLines, lineIdOf)];
  for (const [lineId, ofLine] of groupBy(contested, lineIdOf)) {
    const reservationOf = new LineStock(lines.get(lineId) ?? [], now).reserve(demand);
    for (const sale of ofLine) sale.reserved = reservationOf(sale.id);
  }
  return sales;
}

const WITH_LINE = 'FROM sales FORCE INDEX (sales_with_line) WHERE has_line = 1';

/** The sales in which an entry may fit. It does not see the units that are kept for a draw. */
export async function readServableSaleIds(session: Session): Promise<string[]> {
  const rows = await session.query<{ id: string }>(
    `SELECT id ${WITH_LINE} AND claimed < quantity AND NOT paused AND (ends_at IS NULL OR ends_at > NOW(3))
       AND (SELECT MIN(demand.quantity) FROM line_demand demand WHERE sale_id = sales.id) <= LEAST(quantity - claimed,
         COALESCE((SELECT capacity - campaigns.claimed FROM campaigns WHERE name = campaign), quantity))`,
  );
  return rows.map(({ id }) => id);
}

/** Those whose draws have closed and are not complete, in the order in which they closed. */
export async function readSalesToDraw(session: Session): Promise<{ sale: Sale; closedAt: number }[]> {
  const rows = await session.query<Sale & { closedAt: Date }>(
    `SELECT ${SALE_COLUMNS}, draw_closes_at AS closedAt ${WITH_LINE} AND draw_status <> 'drawn'
       AND (draw_status <> 'open' OR draw_closes_at <= NOW(3)) ORDER BY draw_closes_at, id`,
  );
  return rows.map((row) => ({ sale: toSale(row), closedAt: row.closedAt.getTime() }));
}

/** Ended sales that still have waiting entries. One whose draw is being made is left until that is complete. */
export async function readEndedSaleIds(session: Session): Promise<string[]> {
  const rows = await session.query<{ id: string }>(
    `SELECT id ${WITH_LINE} AND waiting_entries > 0 AND ends_at <= NOW(3) AND draw_status IN ('open', 'drawn')`,
  );
  return rows.map(({ id }) => id);
}

/**
 * The caller holds the locks of the sales and their campaigns. The version of a campaign with a capacity is raised
 * too, as what its line reserves has changed for all of its sales.
 */
export function saveEntryFigures(session: Session, changes: SaleChange[]): Promise<unknown> {
  return Promise.all([
    ...changes.map(({ sale, figures: { waiting, inDraw, later, drawStatus } }) =>
      session.execute(
        `UPDATE sales SET waiting_entries = ?, draw_entries = ?, later_entries = ?, draw_status = ?, version = version + 1
         WHERE id = ?`,
        [waiting, inDraw, later, drawStatus, sale.id],
      ),
    ),
    raiseCampaignVersions(
      session,
      changes.map(({ sale }) => sale),
    ),
  ]);
}
