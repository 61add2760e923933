import { hash, randomBytes } from 'node:crypto';
import { v7 } from 'uuid';
import { recordActions } from '../../../db/actions.ts';
import { Database } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import type { StaffKey } from '../../../db/staff-keys.ts';
import { insertKey, lockKey, markRevoked, readCurrentKeys } from '../../../db/staff-keys.ts';
import type { Act } from '../../domain/action.ts';
import { changeOf } from '../../domain/action.ts';
import { Refusal } from '../../domain/refusal.ts';
import { ADMIN } from '../../domain/roles.ts';

const PREFIX = 'dbk_';
const TOKEN = /^dbk_[0-9a-f]{64}$/;
/** Every instance reads them all each second. */
const MOST_KEYS = 1000;

export function isKeyToken(token: string): boolean {
  return TOKEN.test(token);
}

/** A token is 256 random bits, so a fast hash is enough. */
export function hashOfToken(token: string): string {
  return hash('sha256', token);
}

export function createKey(
  database: Database,
  act: Act,
  wanted: Pick<StaffKey, 'name' | 'role' | 'expiresAt'>,
): Promise<(StaffKey & { token: string }) | Refusal> {
  return database.transaction(async (session) => {
    const [current, now] = await Promise.all([readCurrentKeys(session), readClock(session)]);
    if ([ADMIN, ...current].some(({ name }) => name === wanted.name)) {
      return new Refusal('already_exists', 'A key has this name already. If its token is lost, revoke it first.');
    }
    if (wanted.expiresAt && wanted.expiresAt.getTime() <= now)
      return Refusal.invalid({ field: 'expiresAt', message: 'must be in the future' });
    if (current.length >= MOST_KEYS)
      return new Refusal('invalid_request', `There are ${MOST_KEYS} keys already. Revoke some first.`);
    const token = PREFIX + randomBytes(32).toString('hex');
    const key = { ...wanted, id: v7(), createdAt: new Date(now), revokedAt: null };
    await Promise.all([
      insertKey(session, { ...key, tokenHash: hashOfToken(token) }),
      recordActions(session, changeOf(act, key.id, null, wanted)),
    ]);
    return { ...key, token };
  });
}

export function revokeKey(database: Database, act: Act, id: string): Promise<StaffKey | Refusal> {
  return database.transaction(async (session) => {
    const [key, now] = await Promise.all([lockKey(session, id), readClock(session)]);
    if (!key || key.revokedAt) return key ?? Refusal.missing('key');
    const revoked = { ...key, revokedAt: new Date(now) };
    await Promise.all([
      markRevoked(session, id, revoked.revokedAt),
      recordActions(session, changeOf(act, id, key, revoked)),
    ]);
    return revoked;
  });
}
