import { Refusal } from './refusal.ts';

export const ENTRY_STATUSES = ['waiting', 'won', 'lost', 'withdrawn', 'rejected'] as const;
export type EntryStatus = (typeof ENTRY_STATUSES)[number];

export const REJECTION_REASONS = ['operator', 'limit_reached', 'too_many_abandoned'] as const;
export type RejectionReason = (typeof REJECTION_REASONS)[number];

/** What an event says of an entry. Times are ISO 8601 text, so that the entries of one group can share them. */
export interface EntryDetails {
  id: string;
  saleId: string;
  buyerId: string;
  quantity: number;
  /** The price when it was made, and so the most that it pays. */
  unitPrice: number;
  currency: string;
  metadata: unknown;
  status: EntryStatus;
  reason: RejectionReason | null;
  orderId: string | null;
  createdAt: string;
  endedAt: string | null;
}

/** All that the rules know of an entry. It is never sent as it is. */
export interface Entry extends EntryDetails {
  /** A pseudonym, where the campaign has `limitBy`. */
  person: string | null;
  /** The access code of which it took a use. */
  code: string | null;
  inDraw: boolean;
  /** These two are null until it has been drawn. The number counts in its sale, and the place in its line. */
  number: number | null;
  place: number | null;
}

export interface ShownEntry extends EntryDetails {
  position: number | null;
  drawPosition: number | null;
}

/** The one change that an entry ever has. */
export type EntryEnding =
  | { status: 'won'; orderId: string }
  | { status: 'rejected'; reason: RejectionReason }
  | { status: 'lost' | 'withdrawn' };

export const NO_SUCH_ENTRY = Refusal.missing('entry');

/** Each field is named, so that one which is added to `Entry` is not sent by accident. */
export function toEntryDetails(entry: EntryDetails): EntryDetails {
  const { id, saleId, buyerId, quantity, unitPrice, currency, metadata, status, reason, orderId } = entry;
  const { createdAt, endedAt } = entry;
  return { id, saleId, buyerId, quantity, unitPrice, currency, metadata, status, reason, orderId, createdAt, endedAt };
}

export function toShownEntry(entry: Entry, position: number | null): ShownEntry {
  return Object.assign(toEntryDetails(entry), { position, drawPosition: entry.inDraw ? entry.number : null });
}
