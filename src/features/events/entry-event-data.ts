// An entry changes only once, so its events need no snapshots.

import { readEntries } from '../../../db/entries.ts';
import type { StoredEvent } from '../../../db/events.ts';
import { readOrders } from '../../../db/orders.ts';
import { Session } from '../../../db/session.ts';
import type { EntryDetails } from '../../domain/entry.ts';
import { toEntryDetails } from '../../domain/entry.ts';

/** `payBy` is the deadline with which a winner's order was made, so that the shop can tell the winner. */
export type EntryEventData = EntryDetails & { payBy?: string | undefined };

export function isEntryEvent({ type }: StoredEvent): boolean {
  return type.startsWith('entry.');
}

/** By the position of each event. */
export async function readEntryEventData(
  session: Session,
  events: StoredEvent[],
): Promise<Map<number, EntryEventData>> {
  const entries = await readEntries(
    session,
    events.map(({ subject }) => subject),
  );
  const orders = await readOrders(
    session,
    entries.flatMap(({ orderId }) => orderId ?? []),
  );
  const deadlines = new Map<string | null, string>(
    orders.map(({ id, firstPayBy, payBy }) => [id, firstPayBy ?? payBy]),
  );
  const byId = new Map(entries.map((entry) => [entry.id, toEntryDetails(entry)]));
  const data = new Map<number, EntryEventData>();
  for (const { position, type, subject } of events) {
    const entry = byId.get(subject);
    if (!entry) continue;
    const asCreated = { status: 'waiting', reason: null, orderId: null, endedAt: null } as const;
    data.set(position, {
      ...entry,
      ...(type === 'entry.created' ? asCreated : { payBy: deadlines.get(entry.orderId) }),
    });
  }
  return data;
}
