import { CAMPAIGN_CHECKS } from './audit-campaigns.ts';
import { ENTRY_CHECKS } from './audit-entries.ts';
import { MONEY_CHECKS } from './audit-money.ts';
import { IS_LIVE, UNITS } from './orders.ts';
import { GRACE_SECONDS, hasOwnOutage } from './outages.ts';
import type { Session } from './session.ts';

export interface AuditProblem {
  kind: string;
  /** The id of the sale or the payment, the sku of the item, or the name of the campaign. */
  subject: string;
  detail: string;
}

export interface AuditScope {
  /** Every sale if left out. */
  saleId: string | undefined;
  /** A stock log that is unsettled after this long is stuck. */
  stuckSeconds: number;
}

const PROBLEMS_OF_A_KIND = 20;
/** An outage that ended so late explains why an order has not expired. */
const EXCUSES = `ended_at > NOW(3) - INTERVAL (${GRACE_SECONDS} + @stuck) SECOND AND ended_at >= created_at`;

/**
 * Each query gives a row for each problem of its kind. `@sale` stands for the scope's condition on a sale's id, and
 * `@all` is true only in an audit of all sales.
 */
const CHECKS: Record<string, string> = {
  // These two come first, while the clock still agrees with the snapshot.
  stuck: `SELECT sale_id, CONCAT('stock log ', id, ' has been ', IF(status = 'pending', 'pending', 'unapplied'), ' since ',
      created_at, ' UTC; check that a worker runs')
    FROM stock_logs WHERE unsettled = 1 AND created_at < NOW(3) - INTERVAL @stuck SECOND AND @sale(sale_id)`,
  not_expired: `SELECT sale_id, CONCAT('order ', id, ' is unpaid, and was due at ', pay_by, ' UTC; check that a worker runs')
    FROM orders WHERE status = 'unpaid' AND pay_by < NOW(3) - INTERVAL @stuck SECOND AND @sale(sale_id)
      AND NOT EXISTS (SELECT 1 FROM outages WHERE kind IN ('service', 'sale') AND subject IN ('', sale_id) AND ${EXCUSES})
      AND NOT ${hasOwnOutage(EXCUSES)}
      AND (cart_id IS NULL OR NOT EXISTS (SELECT 1 FROM (SELECT MAX(ended_at) AS ended_at FROM outages) latest WHERE ${EXCUSES}))`,
  oversold: `SELECT id, CONCAT(live, ' units are in live orders, of a quantity of ', quantity)
    FROM @figures WHERE live > quantity`,
  stranded: `SELECT id, CONCAT(claimed, ' units are claimed, but only ', live, ' are in live orders')
    FROM @figures WHERE claimed > live`,
  miscounted: `SELECT id, CONCAT('the sale counts ', claimed, ' claimed and ', unpaid, ' unpaid units, its orders ', live,
      ' and ', live_unpaid)
    FROM @figures WHERE claimed < live OR (claimed = live AND unpaid <> live_unpaid)`,
  unlogged: `SELECT id, CONCAT('committed stock logs add up to ', logged, ' units, live orders to ', live)
    FROM @figures WHERE logged <> live`,
  order_without_log: `SELECT o.sale_id, CONCAT('stock log ', o.stock_log_id, ' has orders for ', o.units, ' units, but ',
      COALESCE(CONCAT('is ', l.status, ' with ', l.quantity), 'does not exist'))
    FROM (SELECT sale_id, stock_log_id, SUM(quantity) AS units FROM orders WHERE @sale(sale_id) GROUP BY 1, 2) o
    LEFT JOIN stock_logs l ON l.id = o.stock_log_id
    LEFT JOIN pruned_stock_logs p ON p.sale_id = o.sale_id AND o.stock_log_id <= p.last_id
    WHERE (l.id IS NULL AND p.sale_id IS NULL) OR l.status <> 'committed' OR l.quantity <> o.units`,
  duplicate_key: `SELECT SQL_BIG_RESULT sale_id, CONCAT('buyer ', buyer_id, ' has ', COUNT(*), ' orders with key ', idempotency_key)
    FROM @orders WHERE @sale(sale_id) GROUP BY buyer_id, sale_id, idempotency_key HAVING COUNT(*) > 1`,
  over_limit: `SELECT s.id, CONCAT('buyer ', o.buyer_id, ' holds ', o.units, ' units, over a limit of ', s.highest_limit)
    FROM (SELECT SQL_BIG_RESULT buyer_id, sale_id, SUM(${UNITS}) AS units FROM @orders WHERE ${IS_LIVE} AND @sale(sale_id)
          GROUP BY buyer_id, sale_id HAVING units > 1) o
    JOIN sales s ON s.id = o.sale_id WHERE o.units > s.highest_limit`,
  over_campaign_limit: `SELECT MIN(s.id), CONCAT('buyer ', buyer_id, ' holds ', SUM(o.${UNITS}), ' units of campaign ',
      s.campaign, ', over a limit of ', MAX(s.highest_limit))
    FROM sales s JOIN orders o ON o.sale_id = s.id AND o.created_at > s.campaign_since AND ${IS_LIVE}
    WHERE s.campaign IN (SELECT campaign FROM sales WHERE @sale(id))
    GROUP BY s.campaign, buyer_id HAVING COUNT(DISTINCT s.id) > 1 AND SUM(o.${UNITS}) > MAX(s.highest_limit)`,
  ...CAMPAIGN_CHECKS,
  ...ENTRY_CHECKS,
  ...MONEY_CHECKS,
  wrong_stock: `SELECT sku, CONCAT('stock is ', stock, ', but the applied stock logs leave ', supplied - decreased)
    FROM @items WHERE stock <> supplied - decreased`,
  wrong_sold: `SELECT sku, CONCAT('sold is ', sold, ', but the applied stock logs add up to ', increased)
    FROM @items WHERE sold <> increased`,
  over_promised: `SELECT sku, CONCAT('sales have sold or promised ', promised, ' units, of a supply of ', supplied)
    FROM @items WHERE promised > supplied`,
};

const FIGURES = `(SELECT id, quantity, claimed, unpaid, COALESCE(live, 0) AS live, COALESCE(live_unpaid, 0) AS live_unpaid,
    (SELECT COALESCE(SUM(quantity), 0) FROM stock_logs WHERE sale_id = sales.id AND status = 'committed') +
    (SELECT COALESCE(SUM(quantity), 0) FROM pruned_stock_logs WHERE sale_id = sales.id) AS logged
  FROM sales LEFT JOIN (SELECT sale_id, SUM(${UNITS}) AS live, SUM(IF(status = 'unpaid', quantity, 0)) AS live_unpaid
    FROM orders WHERE ${IS_LIVE} AND @sale(sale_id) GROUP BY sale_id) o ON o.sale_id = sales.id
  WHERE @sale(id)) figures`;

function applied(mark: string): string {
  return `(SELECT COALESCE(SUM(p.quantity), 0) FROM sales s JOIN pruned_stock_logs p ON p.sale_id = s.id
    WHERE s.sku = items.sku) +
    (SELECT COALESCE(SUM(l.quantity), 0) FROM sales s JOIN stock_logs l ON l.sale_id = s.id
    WHERE s.sku = items.sku AND l.${mark} IS NOT NULL)`;
}

const PROMISED_BY_CAMPAIGN = `SELECT sku, LEAST(SUM(IF(ends_at <= NOW(3), sales.claimed, quantity)), COALESCE(capacity, ~0 >> 1)) AS units
  FROM sales LEFT JOIN campaigns ON name = campaign WHERE sku IN (SELECT sku FROM sales WHERE @sale(id)) GROUP BY sku, campaign, capacity`;

const ITEMS = `(SELECT sku, supplied, stock, sold, ${applied('stock_applied_by')} AS decreased,
    ${applied('sales_applied_by')} AS increased,
    promised
  FROM items JOIN (SELECT sku, SUM(units) AS promised FROM (${PROMISED_BY_CAMPAIGN}) by_campaign GROUP BY sku) promises USING (sku)
  WHERE sku IN (SELECT sku FROM sales WHERE @sale(id))) item_figures`;

function scoped(sql: string, { saleId, stuckSeconds }: AuditScope): [sql: string, values: string[]] {
  const values: string[] = [];
  const text = sql
    .replace('@figures', FIGURES)
    .replace('@items', ITEMS)
    // To group by buyer, MySQL would rather walk every sale's orders in that order than sort one sale's.
    .replace('@orders', saleId ? 'orders FORCE INDEX (orders_of_sale)' : 'orders')
    .replaceAll('@stuck', String(stuckSeconds))
    .replaceAll('@all', saleId ? 'FALSE' : 'TRUE')
    .replaceAll(/@sale\(([\w.]+)\)/g, (_, column: string) =>
      saleId && values.push(saleId) ? `${column} = ?` : 'TRUE',
    );
  return [text, values];
}

/** The session must read one snapshot, or a rush would raise false alarms. */
export async function findProblems(session: Session, scope: AuditScope): Promise<AuditProblem[]> {
  const problems: AuditProblem[] = [];
  for (const [kind, sql] of Object.entries(CHECKS)) {
    const rows = await session.query<Omit<AuditProblem, 'kind'>>(
      ...scoped(`WITH found (subject, detail) AS (${sql}) SELECT * FROM found LIMIT ${PROBLEMS_OF_A_KIND}`, scope),
    );
    problems.push(...rows.map((row) => ({ kind, ...row })));
  }
  return problems;
}

export async function isSettled(session: Session, scope: AuditScope): Promise<boolean> {
  const rows = await session.query(
    ...scoped('SELECT 1 FROM stock_logs WHERE unsettled = 1 AND @sale(sale_id) LIMIT 1', scope),
  );
  return rows.length === 0;
}
