// The audit's checks of payments and refunds. audit.ts explains their form.

const OF_SCOPE = '(@all OR p.order_id IN (SELECT id FROM orders WHERE @sale(sale_id)))';

export const MONEY_CHECKS: Record<string, string> = {
  money_untracked: `SELECT sale_id, CONCAT('order ', id, ' is ', status, ' with ', kept, ' kept of a total of ', total)
    FROM (SELECT o.sale_id, o.id, o.status, o.quantity * o.unit_price AS total,
        (SELECT COALESCE(SUM(amount - adjustment_total), 0) FROM payments
         WHERE order_id = o.id AND accepted AND refund_reason IS NULL AND (refund IS NULL OR amount_refunded = amount)
           AND (amount > 0 OR o.status <> 'cancelled')) AS kept
      FROM orders o WHERE @sale(sale_id)) o
    WHERE kept <> IF(status IN ('paid', 'shipped', 'received', 'refunded'), total, 0)`,
  payment_reused: `SELECT o.sale_id, CONCAT('payment ', p.payment_id, ' is recorded for orders ', o.id, ' and ', other.order_id)
    FROM orders o STRAIGHT_JOIN payments p ON p.order_id = o.id AND p.exclusive
    STRAIGHT_JOIN payments other ON other.payment_id = p.payment_id AND other.id <> p.id
    WHERE @sale(o.sale_id) AND (other.cart_id = p.cart_id AND other.accepted) IS NOT TRUE`,
  payment_without_order: `SELECT p.id, CONCAT('payment ', payment_id, ' is kept for order ', order_id, ', which does not exist')
    FROM payments p LEFT JOIN orders o ON o.id = order_id WHERE @all AND accepted AND refund IS NULL AND o.id IS NULL`,
  refunds_miscounted: `SELECT p.id, CONCAT('payment ', p.payment_id, ' of ', p.amount, ' counts ', amount_refunded,
      ' as refunded, and has refunds of ', COALESCE(made, 0))
    FROM payments p LEFT JOIN (SELECT payment_row, SUM(amount) AS made, SUM(IF(status = 'refunded', 0, amount)) AS pending
      FROM refunds WHERE status <> 'reversed' GROUP BY payment_row) r ON payment_row = p.id
    WHERE ${OF_SCOPE} AND (amount_refunded <> COALESCE(made, 0) OR amount_pending <> COALESCE(pending, 0)
      OR (refund_reason IS NOT NULL AND amount_refunded <> p.amount))`,
  returns_miscounted: `SELECT sale_id, CONCAT('order ', id, ' is ', status, ' and counts ', refunded_quantity, ' of ', quantity,
      ' units as refunded, its refunds ', COALESCE(returned, 0))
    FROM orders LEFT JOIN (SELECT order_id, SUM(quantity) AS returned FROM refunds GROUP BY order_id) r ON order_id = id
    WHERE @sale(sale_id) AND (refunded_quantity <> COALESCE(returned, 0) OR (status = 'refunded') <> (refunded_quantity >= quantity))`,
};
