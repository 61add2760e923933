import { campaignLineId } from '../src/domain/line.ts';
import { Session } from './session.ts';

const ROWS_PER_BATCH = 1000;

/** Removes one batch of a stopped rehearsal's entries, and resolves to whether there may be more. */
export async function removeEntries(session: Session, saleId: string, campaign: string | null): Promise<boolean> {
  const lineIds = campaign === null ? [saleId] : [saleId, campaignLineId(campaign)];
  // The waiting ones go first. While they are there, a winner's order without its entry would seem to have jumped the line.
  const entries = await session.query<{ id: string; status: string }>(
    'SELECT id, status FROM entries FORCE INDEX (entries_in_status) WHERE sale_id = ? ORDER BY status LIMIT ?',
    [saleId, ROWS_PER_BATCH],
  );
  // No id is empty, and SQL has no empty list.
  const ids = ['', ...entries.map(({ id }) => id)];
  const [, , , nodes] = await Promise.all([
    session.execute('UPDATE sales SET waiting_entries = waiting_entries - ? WHERE id = ?', [
      entries.filter(({ status }) => status === 'waiting').length,
      saleId,
    ]),
    session.execute(
      `UPDATE line_demand SET entries = entries - (SELECT COUNT(*) FROM line_places FORCE INDEX (place_of_entry)
         WHERE entry_id IN (?) AND wanted = quantity) WHERE sale_id = ?`,
      [ids, saleId],
    ),
    session.execute('DELETE FROM line_places WHERE entry_id IN (?)', [ids]),
    session.execute('DELETE FROM line_departures WHERE line_id IN (?) LIMIT ?', [lineIds, ROWS_PER_BATCH]),
    session.execute('DELETE FROM entries WHERE id IN (?)', [ids]),
  ]);
  if (entries.length + nodes > 0) return true;
  await Promise.all([
    session.execute('DELETE FROM entry_lines WHERE id IN (?)', [lineIds]),
    ...['line_demand', 'entry_counts', 'draws', 'draw_leavers'].map((table) =>
      session.execute(`DELETE FROM ${table} WHERE sale_id = ?`, [saleId]),
    ),
  ]);
  return false;
}

/** A rehearsal cannot know beforehand when its crowd will be through. Only here does a draw with entries close early. */
export async function closeRehearsalDraws(session: Session, saleIds: string[]): Promise<void> {
  await session.execute(
    'UPDATE sales SET draw_closes_at = NOW(3), version = version + 1 WHERE id IN (?) AND rehearsal',
    [saleIds],
  );
}
