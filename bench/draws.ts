import { setTimeout as sleep } from 'node:timers/promises';
import type { RowDataPacket } from 'mysql2';
import type { Bench } from './scenario.ts';

const GIVE_UP_MS = 600_000;

/** Resolves to the seconds until the sale's row meets the condition. */
export async function secondsUntil(
  { database }: Bench,
  saleId: string,
  condition: string,
  everyMs = 50,
): Promise<number> {
  const began = performance.now();
  for (;;) {
    const [rows] = await database.query<RowDataPacket[]>(`SELECT 1 FROM sales WHERE id = ? AND ${condition}`, [saleId]);
    if (rows.length > 0) return (performance.now() - began) / 1000;
    if (performance.now() - began > GIVE_UP_MS) throw new Error(`Sale ${saleId} never had ${condition}`);
    await sleep(everyMs);
  }
}

/** Closes a draw now. It resolves to the seconds until all its units are in orders, and until all its entries have places. */
export async function timeDraw(bench: Bench, saleId: string): Promise<{ orders: number; list: number }> {
  await bench.database.query('UPDATE sales SET draw_closes_at = UTC_TIMESTAMP(3) WHERE id = ?', [saleId]);
  const [orders, list] = await Promise.all([
    secondsUntil(bench, saleId, 'claimed = quantity'),
    secondsUntil(bench, saleId, "draw_status = 'drawn'"),
  ]);
  return { orders, list };
}
