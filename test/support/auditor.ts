// Judges a sale from the buyers' history and MySQL's rows. It imports nothing from the product.
import { expect } from 'chai';
import type { Sale } from './client.ts';
import type { Deployment } from './deployment.ts';
import { violationsInNotices, violationsInTotals } from './money.ts';
import {
  LIVE,
  liveUnits,
  type SaleRows,
  violationsInAnswers,
  violationsInCampaign,
  violationsInRows,
} from './violations.ts';
import { atOnce, eventually, secondsFromNow } from './wait.ts';

interface Allowances {
  /** Whether the sweeper or the check-back may have had to finish something. In a healthy run they have not. */
  repairs?: ('sweeper' | 'check_back')[];
}

/**
 * Waits for the sale to settle and checks the promises, then buys every unit that is left and checks them again.
 * Gives the units that were in live orders before it bought any.
 */
export async function audit(shop: Deployment, sale: Sale, { repairs = [] }: Allowances = {}) {
  const rows = await inspect(shop, sale, repairs);
  const units = liveUnits(rows.orders);
  // Just after an outage, a connection that was begun during it can still fail a request.
  await eventually(() => reopen(shop, sale));
  await buyAll(shop, sale, sale.quantity - units, rows.sale.limit_per_buyer);
  await eventually(async () => {
    const { attempt } = await shop.order(sale);
    expect(await shop.outcome(attempt), 'one buyer too many').to.include({ code: 'sold_out' });
  });
  const { orders } = await inspect(shop, sale, repairs);
  expect(liveUnits(orders), 'units sold in the end').to.equal(sale.quantity);
  return units;
}

/** Waits until no stock log of the item is pending, or committed but not applied. */
export async function settled(shop: Deployment, { sku }: Sale) {
  await eventually(async () => {
    const open = await shop.sql(
      `SELECT id, status, stock_applied_by, sales_applied_by FROM stock_logs WHERE sku = ? AND (status = 'pending'
         OR status = 'committed' AND (stock_applied_by IS NULL OR sales_applied_by IS NULL))`,
      sku,
    );
    expect(open, `unsettled stock logs ${JSON.stringify(open.slice(0, 3))}`).to.be.empty;
  }, 30_000);
}

/** An order that expired during the audit would change the rows under it. */
async function nothingFallsDue(shop: Deployment, { sku }: Sale) {
  await eventually(async () => {
    const due = await shop.sql(
      "SELECT id FROM orders WHERE sku = ? AND status = 'unpaid' AND pay_by < UTC_TIMESTAMP(3) + INTERVAL 20 SECOND",
      sku,
    );
    // This spares the test the minute of grace that an outage gives its orders.
    if (due.length > 0) await shop.sql('DELETE FROM outages');
    expect(due, 'orders that should have expired').to.be.empty;
  }, 30_000);
}

async function inspect(shop: Deployment, sale: Sale, repairs: string[]) {
  const attempts = shop.history.filter((attempt) => attempt.saleId === sale.id);
  for (const attempt of attempts) await shop.outcome(attempt);
  await nothingFallsDue(shop, sale);
  await settled(shop, sale);
  const rows = await readSaleRows(shop, sale);
  const [payments, campaignOrders] = await Promise.all([
    shop.sql('SELECT * FROM payments'),
    shop.sql(
      'SELECT o.*, s.limit_per_buyer FROM sales s JOIN orders o ON o.sale_id = s.id WHERE s.campaign = ?',
      rows.sale.campaign,
    ),
  ]);
  const violations = [
    ...violationsInRows(rows, sale.quantity),
    ...violationsInAnswers(rows.orders, attempts),
    ...violationsInTotals(rows.orders, payments),
    ...violationsInNotices(noticesAbout(shop, rows.orders), payments),
    ...violationsInCampaign(campaignOrders),
  ];
  for (const log of rows.logs) {
    const finishers = [log.decided_by, log.stock_applied_by, log.sales_applied_by];
    const repairer = finishers.find((who) => ['sweeper', 'check_back'].includes(who) && !repairs.includes(who));
    if (repairer) violations.push(`stock log ${log.id} was repaired by the ${repairer}`);
  }
  expect(violations, violations.slice(0, 10).join('; ')).to.be.empty;
  return rows;
}

/** All the notices of each payment that was reported for one of `orders`, or for an order that does not exist. */
function noticesAbout({ notices }: Deployment, orders: any[]) {
  const orderIds = new Set(orders.map(({ id }) => id));
  const own = notices.filter(({ orderId, answer }) => orderIds.has(orderId) || answer === 'not_found');
  const paymentIds = new Set(own.map(({ paymentId }) => paymentId));
  return notices.filter(({ paymentId }) => paymentIds.has(paymentId));
}

async function readSaleRows(shop: Deployment, { id, sku }: Sale): Promise<SaleRows> {
  const [[sale], [item], orders, logs, [{ itemUnits }]] = await Promise.all([
    shop.sql('SELECT * FROM sales WHERE id = ?', id),
    shop.sql('SELECT * FROM items WHERE sku = ?', sku),
    shop.sql('SELECT * FROM orders WHERE sale_id = ?', id),
    shop.sql('SELECT * FROM stock_logs WHERE sale_id = ?', id),
    shop.sql(
      'SELECT COALESCE(SUM(quantity - refunded_quantity), 0) AS itemUnits FROM orders WHERE sku = ? AND status IN (?)',
      sku,
      LIVE,
    ),
  ]);
  return { sale, item, orders, logs, itemUnits };
}

async function reopen(shop: Deployment, sale: Sale) {
  const { state, payWithinSeconds, requireClaims } = await shop.read(`/sales/${sale.id}`);
  if (payWithinSeconds < 900 || requireClaims) await shop.change(sale, { payWithinSeconds: 900, requireClaims: null });
  if (state === 'open' || state === 'sold_out') return;
  await shop.change(sale, { paused: false, startsAt: secondsFromNow(-60), endsAt: secondsFromNow(3600) });
}

/** A unit may take a few seconds to come back, as when a dead instance holds it, but no longer. */
async function buyAll(shop: Deployment, sale: Sale, units: number, limit: number) {
  await atOnce(Math.ceil(units / limit), (index) =>
    eventually(async () => {
      const { attempt } = await shop.order(sale, { quantity: Math.min(limit, units - index * limit) });
      const outcome = await shop.outcome(attempt);
      expect(outcome.status, `stranded stock: ${outcome.code}`).to.equal('ordered');
    }, 10_000),
  );
}
