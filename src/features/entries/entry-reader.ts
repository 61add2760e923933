import { Database } from '../../../db/database.ts';
import { type EntryFilters, listEntries, readEntries } from '../../../db/entries.ts';
import { readPositions } from '../../../db/lines.ts';
import type { Page, PageRequest } from '../../../db/session.ts';
import { Session } from '../../../db/session.ts';
import type { Entry, ShownEntry } from '../../domain/entry.ts';
import { toShownEntry } from '../../domain/entry.ts';
import { batched } from '../../infra/batcher.ts';

const READ_AT_ONCE = 500;

async function withPositions(session: Session, entries: Entry[]): Promise<ShownEntry[]> {
  const positions = await readPositions(session, entries);
  return entries.map((entry) => toShownEntry(entry, positions.get(entry.id) ?? null));
}

/** Reads entries with their positions. A crowd that asks for them shares a few statements. */
export class EntryReader {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  readonly find = batched(READ_AT_ONCE, async (ids: string[]): Promise<(ShownEntry | undefined)[]> => {
    const shown = await this.#database.use(async (session) => withPositions(session, await readEntries(session, ids)));
    const byId = new Map(shown.map((entry) => [entry.id, entry]));
    return ids.map((id) => byId.get(id));
  });

  list(filters: EntryFilters, page: PageRequest): Promise<Page<ShownEntry>> {
    return this.#database.use(async (session) => {
      const { data, next } = await listEntries(session, filters, page);
      return { data: await withPositions(session, data), next };
    });
  }
}
