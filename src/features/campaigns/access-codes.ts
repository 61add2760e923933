import { createHash } from 'node:crypto';
import { v7 } from 'uuid';
import { insertCodes, readCodes, saveCode } from '../../../db/access-codes.ts';
import { recordActions } from '../../../db/actions.ts';
import type { Database } from '../../../db/database.ts';
import { withLocks } from '../../../db/locks.ts';
import { type AccessCode, normaliseCode } from '../../domain/access-code.ts';
import type { Act } from '../../domain/action.ts';
import { changeOf } from '../../domain/action.ts';
import { Refusal } from '../../domain/refusal.ts';
import type { Pseudonymise } from '../../infra/pseudonyms.ts';
import { createOnce } from '../catalog/create-once.ts';
import { withCampaign } from './campaigns.ts';

/** 32 characters, without 0, O, 1 and I, which are easily confused. */
const ALPHABET = '23456789ABCDEFGHJKLMNPQRSTUVWXYZ';
/** Five bits each, so a code is one of 2^80. */
const LENGTH = 16;
const NO_SUCH_CODE = Refusal.missing('code');

export type NewCodes = { uses: number } & ({ codes: string[] } | { count: number });

/** The same secret gives the same codes, so a repeated request can be answered without a record of which were its own. */
function generateCodes(secret: string, count: number): string[] {
  const bytes = createHash('shake256', { outputLength: count * LENGTH })
    .update(secret)
    .digest();
  return Array.from({ length: count }, (_, index) => {
    const own = bytes.subarray(index * LENGTH, (index + 1) * LENGTH);
    return Array.from(own, (byte, at) => (at > 0 && at % 4 === 0 ? '-' : '') + ALPHABET[byte % ALPHABET.length]).join(
      '',
    );
  });
}

/** By normalised code. Of two spellings of one code, the first is kept. */
function distinct(spellings: string[]): Map<string, string> {
  const codes = new Map<string, string>();
  for (const spelling of spellings) {
    const code = normaliseCode(spelling);
    if (!codes.has(code)) codes.set(code, spelling);
  }
  return codes;
}

/** A code that exists already with the same `uses` is left as it is. No lock is taken, so a rush does not wait for this. */
export function addCodes(
  { database, pseudonymise }: { database: Database; pseudonymise: Pseudonymise },
  act: Act,
  typed: string,
  wanted: NewCodes,
  key = '',
): Promise<AccessCode[] | Refusal> {
  const codesOf = (id: string): Map<string, string> =>
    distinct('codes' in wanted ? wanted.codes : generateCodes(pseudonymise('codes', id), wanted.count));
  return withCampaign(database, typed, async (session, { name }) => {
    let codes: Map<string, string> | undefined;
    const id = await createOnce(session, { kind: 'codes', key }, { name, wanted }, async () => {
      const newId = v7();
      codes = codesOf(newId);
      const stored = await readCodes(session, name, [...codes.keys()]);
      const other = [...stored.values()].find(({ uses }) => uses !== wanted.uses);
      if (other)
        return new Refusal(
          'already_exists',
          `The code ${other.code} exists already, with ${other.uses} uses. Change it with PATCH.`,
        );
      const missing = [...codes].filter(([code]) => !stored.has(code));
      await insertCodes(
        session,
        name,
        missing.map(([, code]) => ({ code, uses: wanted.uses })),
      );
      if (missing.length > 0)
        await recordActions(session, changeOf(act, name, null, { codes: missing.length, uses: wanted.uses }));
      return newId;
    });
    if (id instanceof Refusal) return id;
    const all = [...(codes ?? codesOf(id)).keys()];
    const stored = await readCodes(session, name, all);
    return all.flatMap((code) => stored.get(code) ?? []);
  });
}

export function changeCode(
  database: Database,
  act: Act,
  typed: { name: string; code: string },
  changes: Partial<Pick<AccessCode, 'uses' | 'revoked'>>,
): Promise<AccessCode | Refusal> {
  return withCampaign(database, typed.name, async (session, { name }) => {
    const found = await withLocks(session, { campaigns: [name] }, () =>
      readCodes(session, name, [normaliseCode(typed.code)]),
    );
    const [stored] = found.values();
    if (!stored) return NO_SUCH_CODE;
    const code = { ...stored, ...changes };
    if (code.uses < code.used) {
      return Refusal.invalid({
        field: 'uses',
        message: `must be at least ${code.used}, as so many are used. To stop the code, revoke it`,
      });
    }
    // Those who may read the log may not read the codes, so it has only enough to tell them apart.
    const hint = `${code.code.slice(0, Math.floor(code.code.length / 4))}…`;
    const logged = changeOf(act, name, stored, code).map((change) => ({
      ...change,
      after: { code: hint, ...change.after },
    }));
    await Promise.all([saveCode(session, name, code), recordActions(session, logged)]);
    return code;
  });
}
