import type {
  Applier,
  CommittedLog,
  Decider,
  StockLog,
  StockLogName,
  StockLogStatus,
} from '../src/domain/stock-log.ts';
import { insertRows } from './packed-rows.ts';
import { keysByValue, type Page, type PageRequest, type Session } from './session.ts';
import { sqlTime } from './time-column.ts';

/** The column in which a consumer marks the rows that it has applied. */
export type AppliedMark = 'stock_applied_by' | 'sales_applied_by';

export type StockChange = Pick<StockLog, 'id' | 'sku' | 'quantity'>;

const COLUMNS = `id, sale_id AS saleId, sku, kind, quantity, status, decided_by AS decidedBy,
  stock_applied_by AS stockAppliedBy, sales_applied_by AS salesAppliedBy, created_at AS createdAt, deadline`;

export function insertPendingLogs(session: Session, logs: StockLogName[], deadline: Date): Promise<void> {
  const until = sqlTime(deadline.toISOString());
  return insertRows(session, 'stock_logs', logs, {
    id: (log) => log.id,
    sale_id: (log) => log.saleId,
    sku: (log) => log.sku,
    kind: () => 'purchase',
    status: () => 'pending',
    deadline: () => until,
  });
}

/** For a change whose transaction needs no half message first. */
export async function insertCommittedLogs(session: Session, logs: CommittedLog[], now: Date): Promise<void> {
  if (logs.length === 0) return;
  await session.execute(
    'INSERT INTO stock_logs (id, sale_id, sku, kind, quantity, status, decided_by, deadline) VALUES ?',
    [
      logs.map(({ id, saleId, sku, kind, quantity }) => [
        id,
        saleId,
        sku,
        kind,
        quantity,
        'committed',
        'producer',
        now,
      ]),
    ],
  );
}

/** Resolves to false if a check-back rolled any of them back first. */
export async function commitLogs(session: Session, unitsByLog: Map<string, number>): Promise<boolean> {
  const counts = await Promise.all(
    keysByValue(unitsByLog).map((values) =>
      session.execute(
        `UPDATE stock_logs SET status = 'committed', decided_by = 'producer', quantity = ?
         WHERE id IN (?) AND status = 'pending'`,
        values,
      ),
    ),
  );
  return counts.reduce((sum, count) => sum + count, 0) === unitsByLog.size;
}

/** Only the producer may give up before the deadline. Resolves to the rows as they then are. */
export async function rollBackLogs(
  session: Session,
  ids: string[],
  decider: Decider,
): Promise<Pick<StockLog, 'id' | 'saleId' | 'status'>[]> {
  const [, logs] = await Promise.all([
    session.execute(
      `UPDATE stock_logs SET status = 'rolled_back', decided_by = ?
       WHERE id IN (?) AND status = 'pending' AND (? OR deadline <= NOW(3))`,
      [decider, ids, decider === 'producer'],
    ),
    session.query<StockLog>('SELECT id, sale_id AS saleId, status FROM stock_logs WHERE id IN (?)', [ids]),
  ]);
  return logs;
}

/** For logs that were written ahead, and that no group has taken. Without the index, a DELETE may wait for any locked row. */
export async function deleteUnusedLogs(session: Session, ids: string[]): Promise<void> {
  await session.execute(
    "DELETE stock_logs FROM stock_logs FORCE INDEX (PRIMARY) WHERE id IN (?) AND status = 'pending'",
    [ids],
  );
}

export function readUnapplied(session: Session, ids: string[], mark: AppliedMark): Promise<StockChange[]> {
  return session.query(
    `SELECT id, sku, quantity FROM stock_logs FORCE INDEX (PRIMARY)
     WHERE id IN (?) AND status = 'committed' AND ${mark} IS NULL`,
    [ids],
  );
}

export async function markApplied(session: Session, ids: string[], mark: AppliedMark, applier: Applier): Promise<void> {
  await session.execute(`UPDATE stock_logs SET ${mark} = ? WHERE id IN (?)`, [applier, ids]);
}

/** Rows that are still pending, or committed and not applied by every consumer, after `seconds`, but for those of `exceptSkus`. */
export function readUnsettled(
  session: Session,
  seconds: number,
  limit: number,
  exceptSkus: string[] = [],
): Promise<Pick<StockLog, 'id' | 'status'>[]> {
  return session.query(
    `SELECT id, status FROM stock_logs FORCE INDEX (unsettled_logs)
     WHERE unsettled = 1 AND created_at <= NOW(3) - INTERVAL ? SECOND AND sku NOT IN (?) ORDER BY id LIMIT ?`,
    // No SKU is empty, and SQL has no empty list.
    [seconds, ['', ...exceptSkus], limit],
  );
}

export async function readLag(session: Session, mark: AppliedMark): Promise<{ behind: number; lagMs: number }> {
  const [lag] = (await session.query(
    `SELECT COUNT(*) AS behind, COALESCE(TIMESTAMPDIFF(MICROSECOND, MIN(created_at), NOW(3)) DIV 1000, 0) AS lagMs
     FROM stock_logs FORCE INDEX (unsettled_logs) WHERE unsettled = 1 AND status = 'committed' AND ${mark} IS NULL`,
  )) as [{ behind: number; lagMs: number }];
  return lag;
}

export async function countStockLogs(session: Session, saleId: string): Promise<Record<StockLogStatus, number>> {
  const rows = await session.query<{ status: StockLogStatus; logs: number }>(
    'SELECT status, COUNT(*) AS logs FROM stock_logs WHERE sale_id = ? GROUP BY status',
    [saleId],
  );
  const counts = { pending: 0, committed: 0, rolled_back: 0 };
  for (const { status, logs } of rows) counts[status] = logs;
  return counts;
}

export function listStockLogs(
  session: Session,
  { saleId, status }: { saleId?: string | undefined; status?: StockLogStatus | undefined },
  page: PageRequest,
): Promise<Page<StockLog>> {
  return session.page<StockLog>(
    { table: 'stock_logs', columns: COLUMNS, key: 'id', keyOf: ({ id }) => id },
    { sale_id: saleId, status, unsettled: status === 'pending' || undefined },
    page,
  );
}
