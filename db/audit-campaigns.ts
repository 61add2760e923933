// The audit's checks of capacities, persons, codes and carts. audit.ts explains their form.
import { IS_LIVE, UNITS } from './orders.ts';

const IN_SCOPE = 'IN (SELECT campaign FROM sales WHERE @sale(id))';

const CAPACITIES = `(SELECT name, capacity, c.claimed, c.unpaid, COALESCE(SUM(o.${UNITS}), 0) AS live,
    COALESCE(SUM(IF(status = 'unpaid', o.quantity, 0)), 0) AS live_unpaid
  FROM campaigns c LEFT JOIN sales s ON s.campaign = name LEFT JOIN orders o ON o.sale_id = s.id AND ${IS_LIVE}
  WHERE capacity IS NOT NULL AND (@all OR name ${IN_SCOPE}) GROUP BY name, capacity, c.claimed, c.unpaid) capacities`;

/** A code's use is held by a waiting entry, and by an order that is live or for which money was paid. */
const HOLDS_USE = `(${IS_LIVE} OR EXISTS (SELECT 1 FROM payments WHERE payments.order_id = orders.id AND accepted))`;

const HELD_USES = `(SELECT SQL_BIG_RESULT campaign, code, COUNT(*) AS held FROM (SELECT campaign, code FROM code_uses WHERE (@all OR campaign ${IN_SCOPE})
    AND (EXISTS (SELECT 1 FROM orders WHERE id = purchase_id AND ${HOLDS_USE})
      OR EXISTS (SELECT 1 FROM cart_lines l JOIN orders ON id = order_id WHERE l.cart_id = purchase_id AND ${HOLDS_USE}))
  UNION ALL SELECT campaign, code FROM sales JOIN entries ON sale_id = sales.id AND status = 'waiting' AND code IS NOT NULL
    WHERE @all OR campaign ${IN_SCOPE}) holders
  GROUP BY campaign, code)`;

export const CAMPAIGN_CHECKS: Record<string, string> = {
  over_capacity: `SELECT name, CONCAT(live, ' units are in live orders, of a capacity of ', capacity)
    FROM ${CAPACITIES} WHERE live > capacity`,
  capacity_miscounted: `SELECT name, CONCAT('the campaign counts ', claimed, ' claimed and ', unpaid, ' unpaid units, its orders ',
      live, ' and ', live_unpaid)
    FROM ${CAPACITIES} WHERE claimed <> live OR unpaid <> live_unpaid`,
  over_person_limit: `SELECT SQL_BIG_RESULT MIN(s.id), CONCAT('one person holds ', SUM(o.${UNITS}), ' units, in orders such as ', MIN(o.id),
      ', over a limit of ', MAX(s.highest_limit))
    FROM sales s JOIN orders o ON o.sale_id = s.id AND ${IS_LIVE} JOIN order_persons ON order_id = o.id
    WHERE @all OR s.campaign ${IN_SCOPE} GROUP BY person HAVING SUM(o.${UNITS}) > MAX(s.highest_limit)`,
  person_miscounted: `SELECT sale_id, CONCAT('order ', id, ' is ', status, ', and counts ', units, ' units against its person')
    FROM orders JOIN order_persons ON order_id = id WHERE @sale(sale_id) AND units <> IF(${IS_LIVE}, ${UNITS}, 0)`,
  // An audit's report may be logged, so it shows only the end of a code.
  code_miscounted: `SELECT c.campaign, CONCAT('the code that ends in ', RIGHT(c.code, 3), ' counts ', used, ' of ', uses,
      ' uses, its orders and entries ', COALESCE(held, 0))
    FROM access_codes c LEFT JOIN ${HELD_USES} h ON h.campaign = c.campaign AND h.code = c.code
    WHERE (@all OR c.campaign ${IN_SCOPE}) AND (used <> COALESCE(held, 0) OR held > uses)`,
  split_cart: `SELECT SQL_BIG_RESULT MIN(o.sale_id), CONCAT('the orders of cart ', o.cart_id, ' are not all there, or were not paid, extended or ended together')
    FROM orders o LEFT JOIN cart_lines l ON l.cart_id = o.cart_id LEFT JOIN orders other ON other.id = l.order_id
    WHERE o.cart_id IS NOT NULL AND @sale(o.sale_id) AND (other.cart_id = o.cart_id AND other.pay_by = o.pay_by
      AND other.paid_at <=> o.paid_at AND other.expired_at <=> o.expired_at AND (o.paid_at IS NOT NULL OR other.status = o.status)) IS NOT TRUE
    GROUP BY o.cart_id`,
};
