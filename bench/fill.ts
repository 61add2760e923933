import type { Stack } from './stack.ts';

const ROWS_PER_STATEMENT = 100_000;
const DIGIT = `(${Array.from({ length: 10 }, (_, digit) => `SELECT ${digit} AS d`).join(' UNION ALL ')})`;
const NUMBERS = `(SELECT ? + a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS n
  FROM ${DIGIT} a, ${DIGIT} b, ${DIGIT} c, ${DIGIT} d, ${DIGIT} e) numbers`;

/**
 * Writes old, expired orders of random buyers, or of `buyerId`, straight into MySQL, as ordering millions would take minutes.
 * They have no stock logs, so their sale is not for auditing. Resolves to its id.
 */
export async function fillOrders({ operator, database }: Stack, count: number, buyerId?: string): Promise<string> {
  const saleId = await operator.openSale(1);
  // An id that sorts before every real one, as old orders' do.
  const prefix = `00${saleId.slice(-6)}-0000-7000-8000-`;
  for (let start = 0; start < count; start += ROWS_PER_STATEMENT) {
    await database.query(
      `INSERT INTO orders (id, sale_id, stock_log_id, buyer_id, idempotency_key, sku, item_name, quantity, unit_price,
         currency, status, created_at, pay_by, expired_at)
       SELECT CONCAT(?, LPAD(n, 12, '0')), ?, ?, COALESCE(?, MD5(CONCAT(?, n))), MD5(n), 'old-stock', 'Old stock', 1, 1999,
         'USD', 'expired', NOW(3), NOW(3), NOW(3)
       FROM ${NUMBERS} WHERE n < ? ORDER BY n`,
      [prefix, saleId, saleId, buyerId ?? null, saleId, start, count],
    );
  }
  return saleId;
}

/** Opens a sale with a draw, and writes entries of random buyers straight into MySQL. Resolves to its id. */
export async function fillDraw({ operator, database }: Stack, entries: number, units: number): Promise<string> {
  const saleId = await operator.openSale(units, openDraw());
  const prefix = `${saleId.slice(0, 19)}8000-`;
  for (let start = 0; start < entries; start += ROWS_PER_STATEMENT) {
    await database.query(
      `INSERT INTO entries (id, sale_id, buyer_id, quantity, unit_price, currency, in_draw, created_at)
       SELECT CONCAT(?, LPAD(n, 12, '0')), ?, MD5(CONCAT(?, n)), 1, 1999, 'USD', TRUE, UTC_TIMESTAMP(3)
       FROM ${NUMBERS} WHERE n < ? ORDER BY n`,
      [prefix, saleId, saleId, start, entries],
    );
  }
  await database.query('UPDATE sales SET waiting_entries = ?, draw_entries = ? WHERE id = ?', [
    entries,
    entries,
    saleId,
  ]);
  return saleId;
}

/** The terms of a draw that stays open until a scenario closes it in MySQL. */
export function openDraw(): object {
  return { draw: { closesAt: new Date(Date.now() + 3_600_000) } };
}
