import { fillOrders } from '../fill.ts';
import type { Scenario } from '../scenario.ts';
import type { Stack } from '../stack.ts';
import { peakDuring, residentMegabytes } from '../usage.ts';

const ORDERS = 1_000_000;
const LINE_FEED = 10;

async function download(stack: Stack, rows: number): Promise<{ seconds: number; megabytes: number }> {
  const saleId = await fillOrders(stack, rows);
  const began = performance.now();
  const reading = (async (): Promise<void> => {
    const response = await fetch(new URL(`/v1/admin/orders?saleId=${saleId}`, stack.service.url), {
      headers: { Authorization: `Bearer ${stack.adminToken}`, Accept: 'text/csv' },
    });
    let lines = 0;
    for await (const chunk of response.body ?? []) {
      for (let at = chunk.indexOf(LINE_FEED); at >= 0; at = chunk.indexOf(LINE_FEED, at + 1)) lines++;
    }
    if (lines !== rows + 1) throw new Error(`The export has ${lines} lines, for ${rows} orders`);
  })();
  const megabytes = await peakDuring(reading, 100, () => residentMegabytes(stack.service.pid));
  return { seconds: (performance.now() - began) / 1000, megabytes };
}

export const csvExport: Scenario = {
  title: `${ORDERS.toLocaleString('en')} orders as CSV`,
  once: true,
  targets: [{ figure: 'Peak RSS of the service, MB', atMost: 300 }],
  async round(bench) {
    const tenth = await download(bench, ORDERS / 10);
    const whole = await download(bench, ORDERS);
    return {
      'Time, s': whole.seconds,
      'Peak RSS of the service, MB': whole.megabytes,
      'The same for a tenth of the orders, MB': tenth.megabytes,
    };
  },
};
