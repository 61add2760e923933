import type { Session } from './session.ts';

export interface CreationKey {
  kind: 'item' | 'sale' | 'campaign' | 'codes';
  key: string;
}

export interface Creation {
  requestHash: string;
  /** The item's sku, the sale's id, the campaign's name, or the id from which codes were generated. */
  recordId: string;
}

export async function readCreation(session: Session, { kind, key }: CreationKey): Promise<Creation | undefined> {
  const [creation] = await session.query<Creation>(
    'SELECT request_hash AS requestHash, record_id AS recordId FROM creation_keys WHERE kind = ? AND idempotency_key = ?',
    [kind, key],
  );
  return creation;
}

export async function insertCreation(session: Session, creation: CreationKey & Creation): Promise<void> {
  await session.execute('INSERT INTO creation_keys (kind, idempotency_key, request_hash, record_id) VALUES (?)', [
    [creation.kind, creation.key, creation.requestHash, creation.recordId],
  ]);
}
