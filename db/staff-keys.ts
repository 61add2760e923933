import type { Staff } from '../src/domain/roles.ts';
import type { Page, PageRequest, Session } from './session.ts';

export interface StaffKey extends Staff {
  id: string;
  createdAt: Date;
  expiresAt: Date | null;
  revokedAt: Date | null;
}

export type HashedKey = StaffKey & { tokenHash: string };

const COLUMNS = 'id, name, role, created_at AS createdAt, expires_at AS expiresAt, revoked_at AS revokedAt';

/** Fails with a duplicate key if one that is not revoked has this name. */
export function insertKey(
  session: Session,
  { id, name, role, tokenHash, createdAt, expiresAt }: HashedKey,
): Promise<unknown> {
  return session.execute('INSERT INTO staff_keys (id, name, role, token_hash, created_at, expires_at) VALUES (?)', [
    [id, name, role, tokenHash, createdAt, expiresAt],
  ]);
}

/** Those that are not revoked. */
export function readCurrentKeys(session: Session): Promise<HashedKey[]> {
  return session.query(`SELECT ${COLUMNS}, token_hash AS tokenHash FROM staff_keys WHERE is_current = TRUE`);
}

export async function lockKey(session: Session, id: string): Promise<StaffKey | undefined> {
  const [key] = await session.query<StaffKey>(`SELECT ${COLUMNS} FROM staff_keys WHERE id = ? FOR UPDATE`, [id]);
  return key;
}

export function markRevoked(session: Session, id: string, at: Date): Promise<unknown> {
  return session.execute('UPDATE staff_keys SET revoked_at = ?, is_current = NULL WHERE id = ?', [at, id]);
}

export function listKeys(session: Session, page: PageRequest): Promise<Page<StaffKey>> {
  return session.page<StaffKey>({ table: 'staff_keys', columns: COLUMNS, key: 'id', keyOf: ({ id }) => id }, {}, page);
}
