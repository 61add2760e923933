import { hash } from 'node:crypto';
import { type CreationKey, insertCreation, readCreation } from '../../../db/creation-keys.ts';
import type { Session } from '../../../db/session.ts';
import { Refusal } from '../../domain/refusal.ts';

/**
 * Calls `create` once for each key, or every time if the key is empty, and resolves to the id of the record.
 * A repeat that runs at the same time fails on the duplicate key. Its transaction then runs again, and finds the key.
 */
export async function createOnce(
  session: Session,
  creationKey: CreationKey,
  request: object,
  create: () => Promise<string | Refusal>,
): Promise<string | Refusal> {
  if (creationKey.key === '') return create();
  const requestHash = hash('sha256', JSON.stringify(request));
  const earlier = await readCreation(session, creationKey);
  if (earlier) return earlier.requestHash === requestHash ? earlier.recordId : new Refusal('key_reused');
  const recordId = await create();
  if (typeof recordId === 'string') await insertCreation(session, { ...creationKey, requestHash, recordId });
  return recordId;
}
