import type { EntryChanges } from '../src/domain/entry-changes.ts';
import { moveCodeUses } from './access-codes.ts';
import { insertLeavers } from './draws.ts';
import { endEntries, insertEntries } from './entries.ts';
import { addEntryCounts } from './entry-counts.ts';
import { recordEvents } from './events.ts';
import { addDemand, insertPlaces, vacatePlaces } from './line-places.ts';
import { saveEntryFigures } from './line-sales.ts';
import { saveLines } from './lines.ts';
import type { Session } from './session.ts';

/** Writes what a transaction has done to entries, with their counts and their events, in one packet. */
export async function writeEntryChanges(session: Session, changes: EntryChanges): Promise<void> {
  const { added, ended } = changes;
  const sales = [...changes.sales.values()];
  const now = new Date(changes.nowText);
  await Promise.all([
    saveEntryFigures(session, sales),
    insertEntries(session, added),
    endEntries(session, ended),
    insertPlaces(session, changes.places),
    vacatePlaces(
      session,
      ended.filter(({ place }) => place !== null).map(({ id }) => id),
    ),
    insertLeavers(
      session,
      ended.filter(({ place, inDraw }) => place === null && inDraw),
    ),
    addDemand(session, changes.demandChanges()),
    saveLines(session, [...changes.lines.values()]),
    addEntryCounts(session, sales, now.getTime()),
    moveCodeUses(session, changes.codeUses),
    ...Array.from(changes.events, ([type, ids]) => recordEvents(session, type, ids, now)),
  ]);
}
