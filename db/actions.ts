import mysql from 'mysql2';
import type { LoggedChange } from '../src/domain/action.ts';
import { fromJsonColumn, toJsonColumn } from './json-column.ts';
import type { Page, PageRequest, Session } from './session.ts';

export interface LoggedAction extends LoggedChange {
  id: string;
  at: Date;
}

const NOW = mysql.raw('NOW(3)');
const COLUMNS =
  'CAST(id AS CHAR) AS id, created_at AS at, actor, action, target, old_fields AS `before`, new_fields AS `after`';

function parsed(row: LoggedAction): LoggedAction {
  return { ...row, before: fromJsonColumn(row.before), after: fromJsonColumn(row.after) };
}

/** Call it in the transaction that makes the changes. */
export async function recordActions(session: Session, changes: LoggedChange[]): Promise<void> {
  if (changes.length === 0) return;
  const rows = changes.map(({ actor, action, target, before, after }) => [
    NOW,
    actor,
    action,
    target,
    toJsonColumn(before),
    toJsonColumn(after),
  ]);
  await session.execute(
    `INSERT INTO actions (created_at, actor, action, target, old_fields, new_fields) VALUES ${mysql.escape(rows)}`,
  );
}

export async function listActions(
  session: Session,
  { target, actor }: { target?: string | undefined; actor?: string | undefined },
  page: PageRequest,
): Promise<Page<LoggedAction>> {
  const source = { table: 'actions', columns: COLUMNS, key: 'actions.id', keyOf: ({ id }: LoggedAction): string => id };
  const { data, next } = await session.page(source, { target, actor }, page);
  return { data: data.map(parsed), next };
}

export async function readActionsOn(session: Session, targets: string[]): Promise<LoggedAction[]> {
  if (targets.length === 0) return [];
  return (
    await session.query<LoggedAction>(`SELECT ${COLUMNS} FROM actions WHERE target IN (?) ORDER BY actions.id`, [
      targets,
    ])
  ).map(parsed);
}

/** Only erasure changes the log. */
export function rewriteAction(session: Session, { id, before, after }: LoggedAction): Promise<unknown> {
  return session.execute('UPDATE actions SET old_fields = ?, new_fields = ? WHERE id = ?', [
    toJsonColumn(before),
    toJsonColumn(after),
    Number(id),
  ]);
}
