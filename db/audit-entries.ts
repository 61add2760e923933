// The audit's checks of entries, lines and draws. audit.ts explains their form.

/**
 * By sale and quantity, the first entry that never got its turn, and the time through which it surely waited.
 * An entry that has no place yet has no number.
 */
const PASSED_OVER = `(SELECT e.sale_id, quantity, MIN(number) AS number, MIN(created_at) AS since,
    COALESCE(MIN(ended_at), '9999-01-01') AS until
  FROM entries e LEFT JOIN line_places ON entry_id = id WHERE status IN ('waiting', 'lost') AND @sale(e.sale_id)
  GROUP BY e.sale_id, quantity, status) passed`;

const WINNERS = `entries won FORCE INDEX (entries_in_status) ON won.sale_id = passed.sale_id AND won.status = 'won'`;

export const ENTRY_CHECKS: Record<string, string> = {
  not_drawn: `SELECT id, CONCAT('its draw closed at ', draw_closes_at, ' UTC, and is not being made; check that a worker runs')
    FROM sales JOIN draws ON sale_id = id WHERE has_line = 1 AND draw_status <> 'drawn' AND @sale(id)
      AND GREATEST(draw_closes_at, COALESCE(leased_until, draw_closes_at)) < NOW(3) - INTERVAL @stuck SECOND`,
  line_jumped: `SELECT passed.sale_id, CONCAT('entry ', won.id, ' won ', won.quantity, ' units as number ', p.number,
      ', while number ', passed.number, ' waited for ', passed.quantity)
    FROM ${PASSED_OVER} STRAIGHT_JOIN ${WINNERS} STRAIGHT_JOIN line_places p ON p.entry_id = won.id
    WHERE p.number > passed.number AND won.quantity >= passed.quantity AND won.ended_at < until`,
  order_jumped_line: `SELECT passed.sale_id, CONCAT('order ', o.id, ' took ', o.quantity, ' units while an entry waited for ',
      passed.quantity)
    FROM ${PASSED_OVER} STRAIGHT_JOIN orders o FORCE INDEX (orders_of_sale) ON o.sale_id = passed.sale_id
    JOIN sales s ON s.id = o.sale_id
    WHERE o.quantity >= passed.quantity AND (
      (o.created_at > since AND o.created_at < until AND NOT EXISTS (SELECT 1 FROM entries e FORCE INDEX (entries_of_buyer)
        WHERE e.buyer_id = o.buyer_id AND e.status = 'won' AND e.order_id = o.id))
      OR (o.expired_at IS NOT NULL AND o.paid_at > since AND o.paid_at < LEAST(until, COALESCE(s.ends_at, until))))`,
  winner_without_order: `SELECT e.sale_id, CONCAT('entry ', e.id, ' has won, but its order does not exist or does not match it')
    FROM entries e LEFT JOIN orders o ON o.id = order_id WHERE e.status = 'won' AND @sale(e.sale_id)
      AND (o.sale_id = e.sale_id AND o.buyer_id = e.buyer_id AND o.quantity = e.quantity AND o.unit_price <= e.unit_price) IS NOT TRUE`,
  duplicate_entry: `SELECT SQL_BIG_RESULT MIN(s.id), CONCAT('buyer ', buyer_id, ' has ', COUNT(*), ' waiting entries')
    FROM sales s JOIN entries e ON e.sale_id = s.id AND status = 'waiting'
    WHERE @sale(s.id) OR campaign IN (SELECT campaign FROM sales WHERE @sale(id))
    GROUP BY campaign, IF(campaign IS NULL, s.id, ''), buyer_id HAVING COUNT(*) > 1`,
  entries_miscounted: `SELECT id, CONCAT('the sale counts ', waiting_entries, ' waiting entries and has ', waiting, '; its line counts ',
      counted, ' and has ', placed)
    FROM (SELECT id, waiting_entries, draw_status = 'drawn' OR draw_entries = 0 AS all_placed,
        (SELECT COUNT(*) FROM entries WHERE sale_id = sales.id AND status = 'waiting') AS waiting,
        (SELECT COUNT(*) FROM line_places WHERE sale_id = sales.id AND wanted > 0) AS placed,
        (SELECT COALESCE(SUM(entries), 0) FROM line_demand WHERE sale_id = sales.id) AS counted
      FROM sales WHERE @sale(id)) counts
    WHERE waiting_entries <> waiting OR counted <> placed OR (all_placed AND placed <> waiting)`,
};
