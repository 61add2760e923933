import type { OrderSums, RefundSums, SaleHistory } from '../src/domain/campaign-report.ts';
import type { Session } from './session.ts';

export function sumOrdersOfCampaign(session: Session, name: string): Promise<OrderSums[]> {
  return session.query(
    `SELECT sale_id AS saleId, status, o.currency, SUM(o.quantity) AS units, SUM(o.quantity * unit_price) AS total,
       MIN(o.created_at) AS firstAt, MAX(o.created_at) AS lastAt
     FROM sales s STRAIGHT_JOIN orders o FORCE INDEX (orders_of_sale) ON sale_id = s.id WHERE campaign = ?
     GROUP BY sale_id, status, o.currency`,
    [name],
  );
}

/** It starts from the refunds, which are far fewer than the orders. */
export function sumRefundsOfCampaign(session: Session, name: string): Promise<RefundSums[]> {
  return session.query(
    `SELECT sale_id AS saleId, refund AS status, p.currency, SUM(amount) AS total
     FROM payments p FORCE INDEX (refunds) STRAIGHT_JOIN orders o ON o.id = order_id STRAIGHT_JOIN sales s ON s.id = sale_id
     WHERE refund IN ('due', 'refunded') AND campaign = ? AND p.currency IS NOT NULL GROUP BY sale_id, refund, p.currency`,
    [name],
  );
}

export function readSellOuts(session: Session, name: string): Promise<SaleHistory[]> {
  return session.query('SELECT id AS saleId, sold_out_at AS soldOutAt FROM sales WHERE campaign = ?', [name]);
}
