import mysql from 'mysql2';
import type { Session } from './session.ts';

/** Rows to lock, by primary key. They are locked in the order of these fields, and within a table by ascending key. */
export interface RowLocks {
  items?: string[];
  sales?: string[];
  /** The ids of sales, whose campaigns are locked. Whoever moves units needs this, for the limits, the capacity and the codes. */
  campaignsOfSales?: string[];
  /** By name. It is for work on a campaign itself, in place of `campaignsOfSales`. */
  campaigns?: string[];
  stockLogs?: string[];
  orders?: string[];
  /** The single row of the `feed` table. */
  feed?: boolean;
}

/** With COUNT(*), MySQL 8 may scan the whole primary key of a small table, and so wait for a row that is not named. */
function selectRows(table: string, key: string, values: string[] = []): string | false {
  return (
    values.length > 0 &&
    `SELECT MAX(created_at) FROM ${table} FORCE INDEX (PRIMARY) WHERE ${key} IN (${mysql.escape(values)})`
  );
}

/** Without the LIMIT the server would drop the sorting, and with it the order of the locks. */
function selectCampaigns(saleIds: string[] = []): string | false {
  return (
    saleIds.length > 0 &&
    `SELECT COUNT(*) FROM (SELECT DISTINCT campaign FROM sales WHERE id IN (${mysql.escape(saleIds)})
       AND campaign IS NOT NULL ORDER BY campaign LIMIT ${saleIds.length}) named
     STRAIGHT_JOIN campaigns ON campaigns.name = named.campaign`
  );
}

/** `NOWAIT` fails at once where a row is locked. The statements are queued before this function returns. */
export function lock(session: Session, locks: RowLocks, mode: '' | 'NOWAIT' = ''): Promise<unknown> {
  // Every transaction takes its locks in this order, so that no two wait for each other.
  const selects = [
    selectRows('items', 'sku', locks.items),
    selectRows('sales', 'id', locks.sales),
    selectCampaigns(locks.campaignsOfSales),
    selectRows('campaigns', 'name', locks.campaigns),
    selectRows('stock_logs', 'id', locks.stockLogs),
    selectRows('orders', 'id', locks.orders),
    locks.feed && 'SELECT head FROM feed',
  ];
  return Promise.all(selects.flatMap((select) => (select ? session.query(`${select} FOR UPDATE ${mode}`) : [])));
}

/**
 * Runs `work` under the locks, with no round trip in between: its first statements travel in the same packet, behind
 * the locks. They cannot get ahead, as the locks are queued before `work` is called.
 */
export async function withLocks<T>(session: Session, locks: RowLocks, work: () => Promise<T>): Promise<T> {
  const locking = lock(session, locks);
  const [, result] = await Promise.all([locking, work()]);
  return result;
}
