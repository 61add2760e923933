// The place of each entry that is in line, and the sum of them by sale and quantity.
import mysql from 'mysql2';
import type { Place } from '../src/domain/entry-changes.ts';
import type { Demand } from '../src/domain/line-stock.ts';
import { type Sale, unsoldOf } from '../src/domain/sale.ts';
import type { DrawnEntry } from '../src/domain/verify-draw.ts';
import type { Session } from './session.ts';

export async function insertPlaces(session: Session, places: Place[]): Promise<void> {
  if (places.length === 0) return;
  // The ids are our own UUIDs, and need no escaping.
  const rows = places.map(
    ({ saleId, number, place, entryId, wanted }) => `('${saleId}',${number},${place},'${entryId}',${wanted})`,
  );
  await session.execute(`INSERT INTO line_places (sale_id, number, place, entry_id, wanted) VALUES ${rows.join()}`);
}

export async function vacatePlaces(session: Session, entryIds: string[]): Promise<void> {
  if (entryIds.length === 0) return;
  await session.execute('UPDATE line_places FORCE INDEX (place_of_entry) SET wanted = 0 WHERE entry_id IN (?)', [
    entryIds,
  ]);
}

/** The first `limit` places of each demand, of those before its `before`. */
export async function readFirstPlaces(
  session: Session,
  wanted: (Demand & { limit: number; before: number })[],
): Promise<Place[]> {
  const selects = wanted.map(({ saleId, quantity, limit, before }) =>
    mysql.format(
      `(SELECT sale_id AS saleId, number, place, entry_id AS entryId, wanted FROM line_places FORCE INDEX (first_that_fits)
        WHERE sale_id = ? AND wanted = ? AND place < ? ORDER BY place LIMIT ?)`,
      [saleId, quantity, before, limit],
    ),
  );
  return (await Promise.all(selects.map((select) => session.query<Place>(select)))).flat();
}

/** Some of a sale's waiting entries. They are neighbours in line, so their departures share most nodes of the tree. */
export async function readPlacedEntryIds(session: Session, saleId: string, limit: number): Promise<string[]> {
  const rows = await session.query<{ id: string }>(
    'SELECT entry_id AS id FROM line_places FORCE INDEX (first_that_fits) WHERE sale_id = ? AND wanted > 0 LIMIT ?',
    [saleId, limit],
  );
  return rows.map(({ id }) => id);
}

export function readDrawnEntries(session: Session, saleId: string, first: number, last: number): Promise<DrawnEntry[]> {
  return session.query(
    `SELECT entry_id AS id, number AS position FROM line_places FORCE INDEX (PRIMARY)
     WHERE sale_id = ? AND number BETWEEN ? AND ? ORDER BY number`,
    [saleId, first, last],
  );
}

/** It leaves out the quantities that are more than a sale has unsold. */
export async function readDemand(session: Session, sales: readonly Sale[]): Promise<Demand[]> {
  const conditions = sales
    .filter((sale) => sale.entries.waiting > 0 && unsoldOf(sale) > 0)
    .map((sale) => mysql.format('sale_id = ? AND quantity <= ?', [sale.id, unsoldOf(sale)]));
  if (conditions.length === 0) return [];
  return session.query(`SELECT sale_id AS saleId, quantity, entries FROM line_demand WHERE ${conditions.join(' OR ')}`);
}

export async function addDemand(session: Session, changes: Demand[]): Promise<void> {
  if (changes.length === 0) return;
  const lowered = changes.filter(({ entries }) => entries <= 0).map(({ saleId }) => saleId);
  await Promise.all([
    session.execute(
      'INSERT INTO line_demand (sale_id, quantity, entries) VALUES ? ON DUPLICATE KEY UPDATE entries = entries + VALUES(entries)',
      [changes.map(({ saleId, quantity, entries }) => [saleId, quantity, entries])],
    ),
    lowered.length > 0 && session.execute('DELETE FROM line_demand WHERE sale_id IN (?) AND entries = 0', [lowered]),
  ]);
}
