// The limit over all the accounts of one person. Only a pseudonym is stored, never the claim's value.
import type { PersonUnits } from '../src/domain/new-orders.ts';
import { keysByValue, type Session } from './session.ts';

/** Orders that have ended are skipped in the index, so a person's long history costs nothing. */
export async function readPersonUnits(session: Session, persons: string[]): Promise<Map<string, number>> {
  if (persons.length === 0) return new Map();
  const rows = await session.query<{ person: string; units: number }>(
    `SELECT person, SUM(units) AS units FROM order_persons FORCE INDEX (units_of_person)
     WHERE person IN (?) AND units > 0 GROUP BY person`,
    [persons],
  );
  return new Map(rows.map(({ person, units }) => [person, units]));
}

/** By order. */
export async function readPersonsOfOrders(session: Session, orderIds: string[]): Promise<Map<string, string>> {
  if (orderIds.length === 0) return new Map();
  const rows = await session.query<Pick<PersonUnits, 'orderId' | 'person'>>(
    'SELECT order_id AS orderId, person FROM order_persons FORCE INDEX (PRIMARY) WHERE order_id IN (?)',
    [orderIds],
  );
  return new Map(rows.map(({ orderId, person }) => [orderId, person]));
}

export async function insertPersonUnits(session: Session, rows: PersonUnits[]): Promise<void> {
  if (rows.length === 0) return;
  await session.execute('INSERT INTO order_persons (order_id, person, units) VALUES ?', [
    rows.map(({ orderId, person, units }) => [orderId, person, units]),
  ]);
}

export function updatePersonUnits(session: Session, unitsByOrder: ReadonlyMap<string, number>): Promise<unknown> {
  return Promise.all(
    keysByValue(unitsByOrder).map((values) =>
      session.execute('UPDATE order_persons FORCE INDEX (PRIMARY) SET units = ? WHERE order_id IN (?)', values),
    ),
  );
}
