// The ends of each line, and the departures from it. src/domain/line.ts explains them.
import mysql from 'mysql2';
import type { Entry } from '../src/domain/entry.ts';
import type { LineChange } from '../src/domain/entry-changes.ts';
import { campaignLineId, countDepartures, type Line, lineIdOf, nodesAhead, positionOf } from '../src/domain/line.ts';
import { groupBy } from '../src/domain/maps.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { Session } from './session.ts';

async function readLinesById(session: Session, ids: string[]): Promise<Line[]> {
  if (ids.length === 0) return [];
  return session.query(
    'SELECT id, first_place AS firstPlace, last_place AS lastPlace, departures FROM entry_lines WHERE id IN (?)',
    [ids],
  );
}

export function readLines(session: Session, sales: readonly Sale[]): Promise<Line[]> {
  return readLinesById(session, sales.map(lineIdOf));
}

/** The caller holds the locks of the lines' sales or campaigns. */
export async function saveLines(session: Session, lines: LineChange[]): Promise<void> {
  if (lines.length === 0) return;
  const nodes = lines.flatMap(({ id, vacated }) => Array.from(countDepartures(vacated), (count) => [id, ...count]));
  await Promise.all([
    session.execute(
      `INSERT INTO entry_lines (id, first_place, last_place, departures) VALUES ? ON DUPLICATE KEY UPDATE
         first_place = VALUES(first_place), last_place = VALUES(last_place), departures = VALUES(departures)`,
      [lines.map(({ id, firstPlace, lastPlace, departures }) => [id, firstPlace, lastPlace, departures])],
    ),
    nodes.length > 0 &&
      session.execute(
        `INSERT INTO line_departures (line_id, node, departures) VALUES ?
         ON DUPLICATE KEY UPDATE departures = departures + VALUES(departures)`,
        [nodes],
      ),
  ]);
}

/** By sale. It leaves out a sale whose draw has closed and has yet to take its places at the front. */
async function readLineIds(session: Session, saleIds: string[]): Promise<Map<string, string>> {
  const rows = await session.query<{ id: string; campaign: string | null }>(
    `SELECT id, (SELECT name FROM campaigns WHERE name = campaign AND capacity IS NOT NULL) AS campaign
     FROM sales WHERE id IN (?) AND NOT (draw_status = 'closed' AND draw_entries > 0)`,
    [saleIds],
  );
  return new Map(rows.map(({ id, campaign }) => [id, campaign === null ? id : campaignLineId(campaign)]));
}

/** By entry. One that no longer waits, or has no place yet, is left out. */
export async function readPositions(session: Session, entries: readonly Entry[]): Promise<Map<string, number>> {
  const placed = entries.filter(
    (entry): entry is Entry & { place: number } => entry.status === 'waiting' && entry.place !== null,
  );
  if (placed.length === 0) return new Map();
  const lineIds = await readLineIds(session, [...new Set(placed.map(({ saleId }) => saleId))]);
  const byLine = groupBy(
    placed.filter(({ saleId }) => lineIds.has(saleId)),
    ({ saleId }) => lineIds.get(saleId) as string,
  );
  if (byLine.size === 0) return new Map();
  const wanted = Array.from(byLine, ([id, ofLine]) =>
    mysql.format('line_id = ? AND node IN (?)', [id, [...new Set(ofLine.flatMap(({ place }) => nodesAhead(place)))]]),
  );
  // The nodes are read first, so that they never count a departure from a place in front of `firstPlace`.
  const [nodes, lines] = await Promise.all([
    session.query<{ lineId: string; node: number; departures: number }>(
      `SELECT line_id AS lineId, node, departures FROM line_departures WHERE ${wanted.join(' OR ')}`,
    ),
    readLinesById(session, [...byLine.keys()]),
  ]);
  const nodesByLine = groupBy(nodes, ({ lineId }) => lineId);
  return new Map(
    lines.flatMap((line) => {
      const tree = new Map(nodesByLine.get(line.id)?.map(({ node, departures }) => [node, departures]));
      return (byLine.get(line.id) ?? []).map(({ id, place }) => [id, positionOf(place, line, tree)] as const);
    }),
  );
}
