// Parsing a long VALUES or IN list costs MySQL a third as much as the rows themselves. So a group's values travel as one
// text for each column, which the server cuts into rows by joining it with the table `numbers`.

import mysql from 'mysql2';
import type { Session } from './session.ts';

export type Cell = string | number | null;

/** The table has the numbers from 0 to one less than this. */
export const MOST_PACKED_ROWS = 4096;
const NULL_LENGTH = '-1';

/** MySQL finds a place in bytes at once, but would count characters from the start for every row. */
function bytes(text: string): string {
  return `_binary${mysql.escape(text)}`;
}

function areAlike(values: readonly Cell[]): boolean {
  return values.every((value) => value === values[0]);
}

/** For texts that all take `width` bytes. The spaces keep the halves of a surrogate pair in two texts from joining. */
function ofEqualWidth(texts: readonly Cell[], width: number): string {
  return `SUBSTRING(${bytes(texts.join(' '))}, n * ${width + 1} + 1, ${width})`;
}

function ofNumbers(numbers: (number | string)[]): string {
  const texts = numbers.map(String);
  const width = Math.max(...texts.map(({ length }) => length));
  return ofEqualWidth(
    texts.map((text) => text.padStart(width)),
    width,
  );
}

/** An expression that gives the value at index `n`, as bytes of UTF-8. */
export function packedColumn(values: readonly Cell[]): string {
  const [first = null] = values;
  if (areAlike(values)) return typeof first === 'string' ? bytes(first) : mysql.escape(first);
  const lengths = values.map((value) => (value === null ? null : Buffer.byteLength(String(value))));
  if (areAlike(lengths)) return ofEqualWidth(values, lengths[0] as number);
  let next = 1;
  const starts = lengths.map((length) => {
    const start = next;
    next += (length ?? 0) + 1;
    return start;
  });
  const length = `NULLIF(${ofNumbers(lengths.map((each) => each ?? NULL_LENGTH))} + 0, ${NULL_LENGTH})`;
  return `SUBSTRING(${bytes(values.join(' '))}, ${ofNumbers(starts)} + 0, ${length})`;
}

/** `columns` gives each column's value for a row. The statement is queued before this returns. */
export async function insertRows<Row>(
  session: Session,
  table: string,
  rows: readonly Row[],
  columns: Record<string, (row: Row) => Cell>,
): Promise<void> {
  if (rows.length === 0) return;
  const values = Object.values(columns).map((valueOf) => packedColumn(rows.map(valueOf)));
  const inserted = await session.execute(
    `INSERT INTO ${table} (${Object.keys(columns).join()}) SELECT ${values.join()} FROM numbers WHERE n < ${rows.length}`,
  );
  if (inserted !== rows.length) throw new Error(`The table "numbers" gave ${inserted} of ${rows.length} rows`);
}
