import type { Session } from './session.ts';

/** Long enough for one call to Stripe. */
const SHORTEST_PAUSE_SECONDS = 10;
const LONGEST_PAUSE_SECONDS = 3600;

/** A table whose rows are worked on again and again, until their `dueAt` is cleared or they are deleted. */
export interface DueRows {
  table: string;
  key: string;
  dueAt: string;
  /** The column from which a row's age counts. */
  since: string;
  shortestPauseSeconds?: number;
}

/**
 * Takes the rows that are longest due, and puts each off by half of its age. So another worker leaves them alone, and work
 * that fails or is cut short is tried again, less and less often.
 */
export async function claimDue<Row>(
  session: Session,
  { table, key, dueAt, since, shortestPauseSeconds = SHORTEST_PAUSE_SECONDS }: DueRows,
  limit: number,
  read: (keys: string[]) => Promise<Row[]>,
): Promise<Row[]> {
  const due = await session.query<{ id: string }>(
    `SELECT ${key} AS id FROM ${table} WHERE ${dueAt} <= NOW(3) ORDER BY ${dueAt} LIMIT ?`,
    [limit],
  );
  const claims = due.map(async ({ id }) => {
    const found = await session.execute(
      `UPDATE ${table} SET ${dueAt} = NOW(3) + INTERVAL LEAST(GREATEST(TIMESTAMPDIFF(SECOND, ${since}, NOW(3)) DIV 2, ?), ?) SECOND
       WHERE ${key} = ? AND ${dueAt} <= NOW(3)`,
      [shortestPauseSeconds, LONGEST_PAUSE_SECONDS, id],
    );
    return found > 0 ? [id] : [];
  });
  const claimed = (await Promise.all(claims)).flat();
  return claimed.length > 0 ? read(claimed) : [];
}
