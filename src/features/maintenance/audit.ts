import pLimit from 'p-limit';
import { type AuditProblem, findProblems, isSettled } from '../../../db/audit.ts';
import type { Database } from '../../../db/database.ts';
import { readSales } from '../../../db/sales.ts';

const AUDIT_MS = 10 * 60_000;
/** How long the sweeper may take to repair a stock log before the audit calls it stuck. */
const SWEEP_GRACE_SECONDS = 30;

/** An audit keeps a connection for long, and several would take the pool from the orders. */
const oneAtATime = pLimit(1);

export interface AuditReport {
  ok: boolean;
  /** Nothing is in flight: every stock log is decided, and applied by both consumers. */
  settled: boolean;
  problems: AuditProblem[];
}

/**
 * Checks the promises against MySQL, for one sale or all. Resolves to undefined if there is no such sale.
 * Redis is not asked: its counts and holds expire within seconds.
 */
export function audit(
  database: Database,
  saleId: string | undefined,
  sweepAfterSeconds: number,
): Promise<AuditReport | undefined> {
  const scope = { saleId, stuckSeconds: sweepAfterSeconds + SWEEP_GRACE_SECONDS };
  return oneAtATime(() =>
    database.snapshot(async (session) => {
      if (saleId && (await readSales(session, [saleId])).length === 0) return undefined;
      const problems = await findProblems(session, scope);
      return { ok: problems.length === 0, settled: await isSettled(session, scope), problems };
    }, AUDIT_MS),
  );
}
