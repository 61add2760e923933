import mysql from 'mysql2';
import type { StandingEntry } from '../src/domain/decide-entries.ts';
import type { Entry, EntryStatus } from '../src/domain/entry.ts';
import { groupBy } from '../src/domain/maps.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import { IS_LIVE } from './orders.ts';
import type { Page, PageRequest, Session } from './session.ts';
import { isoTimeColumn, sqlTime } from './time-column.ts';

const COLUMNS = `entries.id, entries.sale_id AS saleId, buyer_id AS buyerId, entries.quantity, unit_price AS unitPrice,
  entries.currency, metadata, status, reason, order_id AS orderId, person, code, in_draw AS inDraw, number, place,
  ${isoTimeColumn(['createdAt', 'entries.created_at'])}, ${isoTimeColumn(['endedAt', 'ended_at'])}`;
const WITH_PLACES = 'LEFT JOIN line_places FORCE INDEX (place_of_entry) ON entry_id = entries.id';

export interface EntryFilters {
  saleId?: string | undefined;
  buyerId?: string | undefined;
  status?: EntryStatus | undefined;
  /** Else those of a rehearsal are listed only by `saleId`. */
  withRehearsals?: boolean;
}

function toEntry<Row extends Entry>(row: Row): Row {
  row.metadata = fromJsonColumn(row.metadata);
  row.inDraw = Boolean(row.inDraw);
  return row;
}

export async function insertEntries(session: Session, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  const rows = entries.map(
    ({ id, saleId, buyerId, person, code, quantity, unitPrice, currency, metadata, inDraw, createdAt }) => {
      const texts = mysql.escape([buyerId, person, code, currency, toJsonColumn(metadata)]);
      return `('${id}','${saleId}',${texts},${quantity},${unitPrice},${Number(inDraw)},'${sqlTime(createdAt)}')`;
    },
  );
  await session.execute(
    `INSERT INTO entries (id, sale_id, buyer_id, person, code, currency, metadata, quantity, unit_price, in_draw, created_at)
     VALUES ${rows.join()}`,
  );
}

/** The caller holds the locks of their sales, so an entry that no longer waits is a bug, and fails the transaction. */
export async function endEntries(session: Session, entries: Entry[]): Promise<void> {
  const alike = groupBy(entries, ({ status, reason, inDraw }) => `${status} ${reason} ${inDraw}`);
  await Promise.all(
    Array.from(alike.values(), async (group) => {
      const [{ status, reason, inDraw, endedAt }] = group;
      const ids = group.map(({ id }) => id);
      const orderId =
        status === 'won' ? mysql.format('ELT(FIELD(id, ?), ?)', [ids, group.map((entry) => entry.orderId)]) : 'NULL';
      const found = await session.execute(
        `UPDATE entries FORCE INDEX (PRIMARY) SET status = ?, reason = ?, in_draw = ?, ended_at = ?, order_id = ${orderId}
         WHERE id IN (?) AND status = 'waiting'`,
        [status, reason, inDraw, sqlTime(endedAt as string), ids],
      );
      if (found !== ids.length) throw new Error(`${ids.length - found} entries are no longer waiting`);
    }),
  );
}

export async function readEntries(session: Session, ids: string[]): Promise<Entry[]> {
  if (ids.length === 0) return [];
  const rows = await session.query<Entry>(
    `SELECT ${COLUMNS} FROM entries FORCE INDEX (PRIMARY) ${WITH_PLACES} WHERE id IN (?)`,
    [ids],
  );
  return rows.map(toEntry);
}

/**
 * Of these buyers or persons, in any sale. Withdrawn and lost entries are skipped in the index, so a long history costs
 * nothing. An order that is free is paid at once, and so counts for as long as it is live.
 */
export async function readStandingEntries(
  session: Session,
  holder: 'buyer' | 'person',
  keys: string[],
): Promise<StandingEntry[]> {
  if (keys.length === 0) return [];
  const rows = await session.query<StandingEntry>(
    `SELECT ${COLUMNS}, campaign FROM entries FORCE INDEX (entries_of_${holder})
     STRAIGHT_JOIN sales ON sales.id = entries.sale_id ${WITH_PLACES}
     WHERE ${holder === 'buyer' ? 'buyer_id' : 'person'} IN (?) AND status IN ('waiting', 'won', 'rejected')
       AND (status = 'waiting' OR reason = 'operator' OR (SELECT o.status = 'unpaid' OR (o.unit_price = 0 AND o.paid_at = o.created_at AND o.${IS_LIVE})
         FROM orders o WHERE o.id = order_id))`,
    [keys],
  );
  return rows.map(toEntry);
}

export async function listEntries(
  session: Session,
  { saleId, buyerId, status, withRehearsals }: EntryFilters,
  page: PageRequest,
): Promise<Page<Entry>> {
  const ofSale = status ? 'entries_in_status' : 'entries_of_sale';
  const index = buyerId !== undefined ? 'entries_of_buyer' : saleId ? ofSale : 'PRIMARY';
  const source = {
    table: `entries FORCE INDEX (${index})`,
    columns: 'id',
    key: 'id',
    keyOf: ({ id }: { id: string }) => id,
    ...(!saleId && !withRehearsals && { condition: '(SELECT NOT rehearsal FROM sales WHERE sales.id = sale_id)' }),
  };
  const { data, next } = await session.page(source, { sale_id: saleId, buyer_id: buyerId, status }, page);
  const entries = new Map(
    (
      await readEntries(
        session,
        data.map(({ id }) => id),
      )
    ).map((entry) => [entry.id, entry]),
  );
  return { data: data.flatMap(({ id }) => entries.get(id) ?? []), next };
}

export async function readWaitingEntryIds(session: Session, saleId: string, limit: number): Promise<string[]> {
  const rows = await session.query<{ id: string }>(
    "SELECT id FROM entries FORCE INDEX (entries_in_status) WHERE sale_id = ? AND status = 'waiting' LIMIT ?",
    [saleId, limit],
  );
  return rows.map(({ id }) => id);
}
