import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../../db/database.ts';
import { readStored } from '../../../db/rehearsals.ts';
import { audit } from '../../features/maintenance/audit.ts';
import type { Buyers } from './buyers.ts';

const AUDIT_PAUSE_MS = 500;

/** Where the stored orders are not the `expected` number, or not those that the buyers were told of. */
export async function compareOrders(
  database: Database,
  saleIds: string[],
  buyers: Buyers,
  expected: number,
): Promise<{ stored: number; problems: string[] }> {
  let stored = 0;
  let matching = 0;
  for (const saleId of saleIds) {
    let after: string | undefined;
    do {
      const { data, next } = await database.use((session) => readStored(session, saleId, after));
      for (const { id, buyerId, idempotencyKey } of data) {
        const buyer = Number(idempotencyKey);
        if (buyers.toldIds.get(buyer)?.includes(id) && buyers.idOf(buyer) === buyerId) matching++;
      }
      stored += data.length;
      after = next ?? undefined;
    } while (after);
  }

  const problems: string[] = [];
  const told = buyers.told;
  if (stored !== expected) problems.push(`wrong_count: ${stored} orders are stored, not ${expected}`);
  if (told > matching) problems.push(`lost_order: ${told - matching} buyers' orders are not stored as they were told`);
  if (stored > matching)
    problems.push(`untold_order: ${stored - matching} stored orders were not told to their buyers`);
  return { stored, problems };
}

/** The wait ends, since the audit itself reports a stock log that stays unsettled. */
export async function auditOnceSettled(
  database: Database,
  saleId: string,
  sweepAfterSeconds: number,
  signal: AbortSignal,
): Promise<string[]> {
  for (;;) {
    const report = await audit(database, saleId, sweepAfterSeconds);
    if (!report) return ['no_sale: the sale was deleted during the rehearsal'];
    if (report.settled || !report.ok) return report.problems.map(({ kind, detail }) => `${kind}: ${detail}`);
    await sleep(AUDIT_PAUSE_MS, undefined, { signal });
  }
}
