// An outage is a time in which payments could not be recorded. The orders that it touched must outlive it, so that
// the shop's retries find them still unpaid.
import mysql from 'mysql2';
import type { Session } from './session.ts';

/** An order that an outage touched does not expire until this long after its end. */
export const GRACE_SECONDS = 60;
/** A longer gap between two heartbeats is an outage of the whole service. */
const LONGEST_GAP_SECONDS = 3;
/** A payment that failed may have been sent this long before the outage was noticed. */
const MARGIN_SECONDS = 5;

export const LOCK_KINDS = ['sale', 'order', 'item'] as const;
export type LockKind = (typeof LOCK_KINDS)[number];

/** A row that stays locked, or with `payment` an order or a cart whose payment was held up. */
export interface Outage {
  kind: LockKind | 'payment';
  subject: string;
  /** How long ago it was noticed. */
  ageMs?: number;
}

export interface LockedRow {
  kind: LockKind;
  id: string;
  since: Date;
}

const HEARTBEAT_IS_OVERDUE = `beat_at < NOW(3) - INTERVAL ${LONGEST_GAP_SECONDS} SECOND`;
/** The end is written up to one heartbeat early, hence the extra second. */
const IN_GRACE = `ended_at > NOW(3) - INTERVAL ${GRACE_SECONDS + 1} SECOND`;
/** An outage that follows another within its grace counts as the same, so the first one's orders get their full time. */
const PROLONG = `ON DUPLICATE KEY UPDATE began_at = IF(${IN_GRACE}, began_at, VALUES(began_at)), ended_at = NOW(3)`;

/** Records that an instance can take payments now, and that none could if the last heartbeat is overdue. */
export async function recordHeartbeat(session: Session): Promise<void> {
  await Promise.all([
    session.execute(
      `INSERT INTO outages SELECT 'service', '', beat_at, NOW(3) FROM heartbeat WHERE ${HEARTBEAT_IS_OVERDUE} ${PROLONG}`,
    ),
    // MySQL can stall between the two statements. That gap must stay open for the next heartbeat to record.
    session.execute(
      `UPDATE heartbeat SET beat_at = NOW(3)
       WHERE NOT (${HEARTBEAT_IS_OVERDUE}) OR beat_at < (SELECT MAX(ended_at) FROM outages WHERE kind = 'service')`,
    ),
  ]);
}

/** Records that these outages last until now. */
export async function recordOutages(session: Session, outages: Outage[]): Promise<void> {
  if (outages.length === 0) return;
  const rows = outages.map(({ kind, subject, ageMs = 0 }) =>
    mysql.format('(?, ?, NOW(3) - INTERVAL ? MICROSECOND, NOW(3))', [kind, subject, Math.round(ageMs * 1000)]),
  );
  await session.execute(`INSERT INTO outages VALUES ${rows.join()} ${PROLONG}`);
}

/** Also removes any that ended in the future, as they seem to after MySQL's clock was set back. */
export function pruneOutages(session: Session): Promise<number> {
  return session.execute(
    'DELETE FROM outages WHERE ended_at NOT BETWEEN NOW(3) - INTERVAL 1 HOUR AND NOW(3) + INTERVAL 1 MINUTE LIMIT 10000',
  );
}

export function readLockedRows(session: Session): Promise<LockedRow[]> {
  return session.query(
    `SELECT kind, subject AS id, began_at AS since FROM outages
     WHERE kind IN (?) AND ended_at > NOW(3) - INTERVAL 2 SECOND ORDER BY began_at, subject LIMIT 100`,
    [LOCK_KINDS],
  );
}

/** It names one kind, so that it is one look-up. With a list of kinds MariaDB reads all their rows for every order. */
function hasOutage(kind: Outage['kind'], column: string, condition: string): string {
  return `EXISTS (SELECT 1 FROM outages WHERE kind = '${kind}' AND subject = CONVERT(${column} USING utf8mb4) AND ${condition})`;
}

/** A condition on an order's row: it was locked, or its payment was held up, in an outage that meets `condition`. */
export function hasOwnOutage(condition: string): string {
  return `(${hasOutage('order', 'id', condition)} OR ${hasOutage('payment', 'id', condition)})`;
}

/**
 * A condition on an order's row: an outage has touched it, or its sale or itself is among the `locked`. The few outages
 * that touch many orders are written into it as constants, so that a scan by `pay_by` can skip their ranges.
 */
export async function readExemption(session: Session, locked: Record<'sale' | 'order', string[]>): Promise<string> {
  const outages = await session.query<{ saleId: string; beganAt: Date; endedAt: Date }>(
    `SELECT subject AS saleId, began_at AS beganAt, ended_at AS endedAt FROM outages
     WHERE kind IN ('service', 'sale') AND ${IN_GRACE}
     UNION ALL SELECT '', COALESCE((SELECT began_at FROM outages WHERE kind = 'service' AND ${IN_GRACE}), beat_at), NOW(3)
     FROM heartbeat WHERE ${HEARTBEAT_IS_OVERDUE}`,
  );
  const escape = (value: Date | string | string[]): string => mysql.escape(value, true, 'Z');
  const conditions = outages.map(({ saleId, beganAt, endedAt }) => {
    const from = escape(new Date(beganAt.getTime() - MARGIN_SECONDS * 1000));
    const touched = `pay_by >= ${from} AND (pay_by <= ${escape(endedAt)} OR created_at <= ${escape(endedAt)})`;
    return saleId ? `sale_id = ${escape(saleId)} AND ${touched}` : touched;
  });
  if (locked.sale.length > 0) conditions.push(`sale_id IN (${escape(locked.sale)})`);
  if (locked.order.length > 0) conditions.push(`id IN (${escape(locked.order)})`);
  conditions.push(hasOwnOutage(IN_GRACE), hasOutage('payment', 'orders.cart_id', IN_GRACE));
  return conditions.join(' OR ');
}
