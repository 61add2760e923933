// A draw's seed is read only here, and is never part of a `Sale`.
import { randomBytes } from 'node:crypto';
import type { DrawStatus } from '../src/domain/draw.ts';
import type { Entry } from '../src/domain/entry.ts';
import type { Sale } from '../src/domain/sale.ts';
import type { Session } from './session.ts';

const SEED_BYTES = 32;

export interface StoredDraw {
  saleId: string;
  seed: Buffer;
  closesAt: Date;
  status: DrawStatus;
  entries: number;
  /** These two are null until it is `placing`. */
  firstPlace: number | null;
  nextPlace: number | null;
}

/** A sale keeps its first seed for ever. A draw that has closed stays published, even if it is removed from the terms. */
export function saveDraw(session: Session, { id, draw }: Pick<Sale, 'id' | 'draw'>): Promise<unknown> {
  return Promise.all([
    session.execute("UPDATE sales SET draw_closes_at = ? WHERE id = ? AND draw_status = 'open'", [
      draw?.closesAt ?? null,
      id,
    ]),
    draw &&
      session.execute('INSERT INTO draws (sale_id, seed) VALUES (?, UNHEX(?)) ON DUPLICATE KEY UPDATE seed = seed', [
        id,
        randomBytes(SEED_BYTES).toString('hex'),
      ]),
  ]);
}

export async function readDraws(session: Session, saleIds: string[]): Promise<StoredDraw[]> {
  if (saleIds.length === 0) return [];
  return session.query(
    `SELECT id AS saleId, seed, draw_closes_at AS closesAt, draw_status AS status, draw_entries AS entries,
       first_place AS firstPlace, next_place AS nextPlace
     FROM draws STRAIGHT_JOIN sales ON id = sale_id WHERE sale_id IN (?) AND draw_closes_at IS NOT NULL ORDER BY sale_id`,
    [saleIds],
  );
}

/** The caller holds the sales' locks. */
export function saveDrawProgress(
  session: Session,
  saleIds: string[],
  firstPlace: number,
  nextPlace: number,
): Promise<unknown> {
  return session.execute('UPDATE draws SET first_place = ?, next_place = ? WHERE sale_id IN (?)', [
    firstPlace,
    nextPlace,
    saleIds,
  ]);
}

/**
 * Resolves to whether the lease was taken or renewed. It only spares workers the same work: two that make one draw
 * write the same places, and each of them once.
 */
export async function leaseDraw(
  session: Session,
  saleId: string,
  seconds: number,
  isRenewal: boolean,
): Promise<boolean> {
  // A lease that is too far ahead was taken before the clock stepped back.
  const found = await session.execute(
    `UPDATE draws SET leased_until = NOW(3) + INTERVAL ? SECOND WHERE sale_id = ?
       AND (? OR (leased_until BETWEEN NOW(3) AND NOW(3) + INTERVAL ? SECOND) IS NOT TRUE)`,
    [seconds, saleId, isRenewal, seconds],
  );
  return found > 0;
}

/** The next of the entries that take part in a sale's draw, in the order of their ids. */
export function readParticipants(
  session: Session,
  saleId: string,
  after: string,
  limit: number,
): Promise<Pick<Entry, 'id' | 'quantity'>[]> {
  return session.query(
    'SELECT id, quantity FROM entries FORCE INDEX (entries_of_sale) WHERE sale_id = ? AND id > ? AND in_draw ORDER BY id LIMIT ?',
    [saleId, after, limit],
  );
}

export async function insertLeavers(session: Session, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  await session.execute('INSERT INTO draw_leavers (sale_id, entry_id) VALUES ?', [
    entries.map(({ saleId, id }) => [saleId, id]),
  ]);
}

/** The ids of the entries that ended before their draws had given them a place. */
export async function readLeavers(session: Session, saleIds: string[]): Promise<Set<string>> {
  const rows = await session.query<{ id: string }>('SELECT entry_id AS id FROM draw_leavers WHERE sale_id IN (?)', [
    saleIds,
  ]);
  return new Set(rows.map(({ id }) => id));
}

export function deleteLeavers(session: Session, saleIds: string[]): Promise<unknown> {
  return session.execute('DELETE FROM draw_leavers WHERE sale_id IN (?)', [saleIds]);
}
