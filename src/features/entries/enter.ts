import { readStandingEntries } from '../../../db/entries.ts';
import { writeEntryChanges } from '../../../db/entry-writes.ts';
import { readAliases } from '../../../db/erased-buyers.ts';
import { readLines, readPositions } from '../../../db/lines.ts';
import { readOrderSnapshot } from '../../../db/order-snapshot.ts';
import type { Session } from '../../../db/session.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import type { EntryRequest } from '../../domain/decide-entries.ts';
import { decideEntries } from '../../domain/decide-entries.ts';
import type { ShownEntry } from '../../domain/entry.ts';
import { toShownEntry } from '../../domain/entry.ts';
import { EntryChanges } from '../../domain/entry-changes.ts';
import { linesOf } from '../../domain/order-request.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import { Refusal } from '../../domain/refusal.ts';
import { PLAIN } from '../../http/problem.ts';
import type { Pseudonymise } from '../../infra/pseudonyms.ts';
import { batchedUnderLocks, type LockingServices } from './sale-batches.ts';

export type Enter = (request: EntryRequest) => Promise<ShownEntry | Refusal>;

async function enterGroup(
  session: Session,
  requests: EntryRequest[],
  pseudonymise: Pseudonymise,
): Promise<(ShownEntry | Refusal)[]> {
  const buyerIds = requests.map(({ buyerId }) => buyerId);
  const [snapshot, ofBuyers, aliases] = await Promise.all([
    readOrderSnapshot(session, requests, { pseudonymise, isLocked: true }),
    readStandingEntries(session, 'buyer', buyerIds),
    readAliases(session, buyerIds, saleIdsOf(linesOf(requests))),
  ]);
  const [ofPersons, ofAliases, lines] = await Promise.all([
    readStandingEntries(session, 'person', [...snapshot.persons.values()]),
    readStandingEntries(session, 'buyer', [...aliases.keys()]),
    readLines(session, snapshot.sales),
  ]);
  // A buyer whose entry was rejected stays out, even after being erased.
  const rejected = ofAliases
    .filter(({ status }) => status === 'rejected')
    .map((entry) => ({ ...entry, buyerId: aliases.get(entry.buyerId) as string }));
  const changes = new EntryChanges(lines, snapshot.now);
  const decisions = decideEntries(requests, snapshot, [...ofBuyers, ...rejected, ...ofPersons], changes);
  const repeated = decisions.flatMap((each) =>
    typeof each === 'object' && 'entry' in each && each.position === undefined ? each.entry : [],
  );
  const [, positions] = await Promise.all([writeEntryChanges(session, changes), readPositions(session, repeated)]);
  return decisions.map((decision) => {
    if (typeof decision === 'string') return PLAIN[decision];
    if (decision instanceof Refusal) return decision;
    return toShownEntry(decision.entry, decision.position ?? positions.get(decision.entry.id) ?? null);
  });
}

/** Entries are taken in groups, each in one MySQL transaction. They need neither Redis nor the broker. */
export function createEnter(services: LockingServices & Pick<Pipeline, 'pseudonymise'>): Enter {
  return batchedUnderLocks(
    services,
    ({ lines }: EntryRequest) => lines[0].saleId,
    (session, requests) => enterGroup(session, requests, services.pseudonymise),
  );
}
