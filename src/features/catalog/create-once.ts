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
  async function findEarlier(): Promise<string | Refusal | undefined> {
    const earlier = await readCreation(session, creationKey);
    return earlier && (earlier.requestHash === requestHash ? earlier.recordId : new Refusal('key_reused'));
  }
  const earlier = await findEarlier();
  if (earlier) return earlier;
  const recordId = await create();
  // The record that stands in the way may be that of a repeat, which has committed since the key was looked up.
  if (recordId instanceof Refusal) return (await findEarlier()) ?? recordId;
  await insertCreation(session, { ...creationKey, requestHash, recordId });
  return recordId;
}
