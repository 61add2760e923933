import mysql from 'mysql2';
import { type AccessCode, type CodeId, codeIdOf, normaliseCode, partsOf } from '../src/domain/access-code.ts';
import { addTo } from '../src/domain/maps.ts';
import type { CodeUse } from '../src/domain/new-orders.ts';
import { keysByValue, type Page, type PageRequest, type Session } from './session.ts';

const COLUMNS = 'spelling AS code, uses, used, revoked';
/** Qualified, since the list's own column of that name is the spelling. */
const KEY = 'access_codes.code';

type CodeRow = Omit<AccessCode, 'revoked'> & { revoked: 0 | 1 };

function toAccessCode(row: CodeRow): AccessCode {
  return { ...row, revoked: Boolean(row.revoked) };
}

/** A condition for these codes, with one list for each campaign, which both servers read straight from the primary key. */
function isAmong(ids: Iterable<CodeId>): string {
  const byCampaign = keysByValue(Array.from(ids, (id) => partsOf(id).reverse() as [string, string]));
  return byCampaign.map((values) => mysql.format('campaign = ? AND code IN (?)', values)).join(' OR ');
}

/** A revoked code has no use left, even if some come back. */
export async function readUsesLeft(session: Session, ids: ReadonlySet<CodeId>): Promise<Map<CodeId, number>> {
  if (ids.size === 0) return new Map();
  const rows = await session.query<{ campaign: string; code: string; usesLeft: number }>(
    `SELECT campaign, code, IF(revoked, -uses, uses - used) AS usesLeft FROM access_codes WHERE ${isAmong(ids)}`,
  );
  return new Map(rows.map(({ campaign, code, usesLeft }) => [codeIdOf(campaign, code), usesLeft]));
}

/** By normalised code. */
export async function readCodes(session: Session, campaign: string, codes: string[]): Promise<Map<string, AccessCode>> {
  const rows = await session.query<CodeRow>(`SELECT ${COLUMNS} FROM access_codes WHERE campaign = ? AND code IN (?)`, [
    campaign,
    codes,
  ]);
  return new Map(rows.map((row) => [normaliseCode(row.code), toAccessCode(row)]));
}

export async function listCodes(
  session: Session,
  filters: { campaign: string; code: string | undefined },
  page: PageRequest,
): Promise<Page<AccessCode>> {
  const source = {
    table: 'access_codes',
    columns: COLUMNS,
    key: KEY,
    keyOf: ({ code }: CodeRow) => normaliseCode(code),
  };
  const { data, next } = await session.page(source, filters, page);
  return { data: data.map(toAccessCode), next };
}

export async function insertCodes(
  session: Session,
  campaign: string,
  codes: Pick<AccessCode, 'code' | 'uses'>[],
): Promise<void> {
  if (codes.length === 0) return;
  await session.execute('INSERT INTO access_codes (campaign, code, spelling, uses) VALUES ?', [
    codes.map(({ code, uses }) => [campaign, normaliseCode(code), code, uses]),
  ]);
}

/** The caller holds the campaign's lock. */
export async function saveCode(session: Session, campaign: string, { code, uses, revoked }: AccessCode): Promise<void> {
  await session.execute('UPDATE access_codes SET uses = ?, revoked = ? WHERE campaign = ? AND code = ?', [
    uses,
    revoked,
    campaign,
    normaliseCode(code),
  ]);
}

/** Adds to each code's `used`. The caller holds the locks of their campaigns. */
export function moveCodeUses(session: Session, usesByCode: ReadonlyMap<CodeId, number>): Promise<unknown> {
  const groups = keysByValue(usesByCode).filter(([uses]) => uses !== 0);
  return Promise.all(
    groups.map(([uses, ids]) =>
      session.execute(`UPDATE access_codes SET used = used + ${uses} WHERE ${isAmong(ids as CodeId[])}`),
    ),
  );
}

export async function insertCodeUses(session: Session, uses: CodeUse[]): Promise<void> {
  if (uses.length === 0) return;
  const counts = new Map<CodeId, number>();
  for (const { code } of uses) addTo(counts, code, 1);
  await Promise.all([
    session.execute('INSERT INTO code_uses (purchase_id, campaign, code) VALUES ?', [
      uses.map(({ purchaseId, code }) => [purchaseId, ...partsOf(code)]),
    ]),
    moveCodeUses(session, counts),
  ]);
}

/** By the id of the cart or order, the code that it was made with. */
export async function readCodesOfPurchases(session: Session, ids: string[]): Promise<Map<string, CodeId>> {
  if (ids.length === 0) return new Map();
  const rows = await session.query<{ id: string; campaign: string; code: string }>(
    'SELECT purchase_id AS id, campaign, code FROM code_uses WHERE purchase_id IN (?)',
    [ids],
  );
  return new Map(rows.map(({ id, campaign, code }) => [id, codeIdOf(campaign, code)]));
}
