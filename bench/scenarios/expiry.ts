import { setTimeout as sleep } from 'node:timers/promises';
import { sellOut } from '../measure.ts';
import type { Scenario } from '../scenario.ts';

const ORDERS = 100_000;
/** Time enough to move every order's deadline. */
const NOTICE_MS = 5000;
const GIVE_UP_MS = 120_000;

export const expiry: Scenario = {
  title: `${ORDERS.toLocaleString('en')} orders fall due together`,
  once: true,
  targets: [{ figure: 'All back on sale after, s', atMost: 30 }],
  async round(bench) {
    const saleId = await sellOut(bench, ORDERS);
    const due = Date.now() + NOTICE_MS;
    await bench.database.query("UPDATE orders SET pay_by = '1970-01-01' + INTERVAL ? MICROSECOND WHERE sale_id = ?", [
      due * 1000,
      saleId,
    ]);
    while ((await bench.operator.call<{ remaining: number }>('GET', `/sales/${saleId}`)).remaining < ORDERS) {
      if (Date.now() > due + GIVE_UP_MS) throw new Error('The units did not come back');
      await sleep(100);
    }
    const seconds = (Date.now() - due) / 1000;
    await bench.operator.audit(saleId);
    return { 'All back on sale after, s': seconds };
  },
};
