import type { OrderSums, RefundSums, SaleHistory } from '../src/domain/campaign-report.ts';
import type { Session } from './session.ts';

export function sumOrdersOfCampaign(session: Session, name: string): Promise<OrderSums[]> {
  return session.query(
    `SELECT sale_id AS saleId, status, o.currency, SUM(o.quantity) AS units, SUM(refunded_quantity) AS refundedUnits,
       COALESCE(SUM(IF(paid_at IS NULL, 0, (SELECT amount - amount_refunded FROM payments WHERE order_id = o.id AND accepted))), 0) AS total,
       MIN(o.created_at) AS firstAt, MAX(o.created_at) AS lastAt
     FROM sales s STRAIGHT_JOIN orders o FORCE INDEX (orders_of_sale) ON sale_id = s.id WHERE campaign = ?
     GROUP BY sale_id, status, o.currency`,
    [name],
  );
}

/** It starts from the refunds, which are far fewer than the orders. */
export function sumRefundsOfCampaign(session: Session, name: string): Promise<RefundSums[]> {
  return session.query(
    `SELECT sale_id AS saleId, r.status, r.currency, SUM(amount) AS total
     FROM refunds r STRAIGHT_JOIN orders o ON o.id = order_id STRAIGHT_JOIN sales s ON s.id = sale_id
     WHERE r.status <> 'reversed' AND campaign = ? AND r.currency IS NOT NULL GROUP BY sale_id, r.status, r.currency`,
    [name],
  );
}

export function readSellOuts(session: Session, name: string): Promise<SaleHistory[]> {
  return session.query('SELECT id AS saleId, sold_out_at AS soldOutAt FROM sales WHERE campaign = ?', [name]);
}
