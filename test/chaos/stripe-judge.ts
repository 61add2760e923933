// Holds the stand-in's ledger against MySQL's rows.
import { expect } from 'chai';
import type { StripeLedger } from '../support/stripe-ledger.ts';
import { groupBy } from '../support/violations.ts';
import { eventually } from '../support/wait.ts';
import { violationsInSales } from './campaign-auditor.ts';
import { type RunLog, STRIPE_CAMPAIGN } from './run-log.ts';

type Sql = (statement: string, ...values: unknown[]) => Promise<any[]>;

const CATCH_UP_MS = 120_000;
const sumOf = (rows: any[] = []) => rows.reduce((sum, { amount }) => sum + amount, 0);

function* differences(ledger: StripeLedger, payments: any[], refunds: any[]) {
  const [paid, repaid] = [payments, refunds.filter(({ status }) => status === 'refunded')].map((rows) =>
    groupBy(rows, (row) => row.payment_id),
  );
  for (const { id, status, amount } of ledger.intents.values()) {
    const [taken, ours] = [status === 'succeeded' ? amount : 0, sumOf(paid!.get(id))];
    if (taken !== ours) yield `Stripe took ${taken} with ${id}, and we have ${ours}`;
    if (ledger.repaid(id) !== sumOf(repaid!.get(id)))
      yield `Stripe gave back ${ledger.repaid(id)} of ${id}, and we have ${sumOf(repaid!.get(id))}`;
  }
  for (const { id, status } of refunds)
    if (status === 'sending' || status === 'due') yield `refund ${id} is still ${status}`;
  const sent = ledger.refunds.filter(({ metadata, status }) => metadata.doorbusterRefundId && status !== 'failed');
  for (const [id, made] of groupBy(sent, ({ metadata }) => metadata.doorbusterRefundId)) {
    if (made.length > 1) yield `refund ${id} was made ${made.length} times`;
  }
}

/** Waits until the two ledgers agree to the cent. It brings the jobs' next tries forward, which spares their pauses. */
export function awaitEqualLedgers(sql: Sql, ledger: StripeLedger, log: RunLog) {
  let hurriedAt = 0;
  return eventually(async () => {
    if (Date.now() > hurriedAt + 3000) {
      hurriedAt = Date.now();
      for (const [table, column] of Object.entries({
        checkouts: 'next_check_at',
        refunds: 'next_attempt_at',
        stripe_repayments: 'next_attempt_at',
        stripe_cursor: 'next_read_at',
      })) {
        await sql('UPDATE ?? SET ?? = UTC_TIMESTAMP(3) WHERE ?? > UTC_TIMESTAMP(3)', table, column, column);
      }
    }
    const [payments, refunds, pages] = await Promise.all([
      sql("SELECT payment_id, amount FROM payments WHERE provider = 'stripe'"),
      sql(
        "SELECT r.id, r.payment_id, r.amount, r.status FROM refunds r JOIN payments p ON p.id = payment_row WHERE provider = 'stripe'",
      ),
      sql("SELECT session_id FROM checkouts WHERE status <> 'creating'"),
    ]);
    const found = [
      ...differences(ledger, payments, refunds),
      ...pages.map((page) => `page ${page.session_id} has not ended`),
    ];
    expect(found, found.slice(0, 5).join('; ')).to.be.empty;
    log.stripeCents = { taken: sumOf(payments), repaid: sumOf(refunds.filter(({ status }) => status === 'refunded')) };
  }, CATCH_UP_MS);
}

export async function judgeStripeSales(sql: Sql, { stripeSaleIds }: RunLog) {
  if (stripeSaleIds.length === 0) return [];
  const orders = await sql('SELECT * FROM orders WHERE sale_id IN (?)', stripeSaleIds);
  return violationsInSales(sql, { name: STRIPE_CAMPAIGN }, orders);
}
