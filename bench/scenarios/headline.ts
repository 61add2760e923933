import { checkStoredOrders, cpuPer, newBuyers, rushBareKoa, rushService, UNTIMED_SECONDS } from '../measure.ts';
import type { Scenario } from '../scenario.ts';

const BUYERS = 100_000;
const UNITS = 20;

export const headline: Scenario = {
  title: `${BUYERS.toLocaleString('en')} buyers rush ${UNITS} units`,
  targets: [{ figure: 'Share of bare Koa, %', atLeast: 80 }],
  async round(bench) {
    const untimed = { ...bench, seconds: UNTIMED_SECONDS };
    const saleId = await bench.operator.openSale(UNITS);
    const requests = newBuyers(bench, saleId, BUYERS);
    const baseline = await rushBareKoa(untimed, requests);
    const measured = await rushService(untimed, requests);
    const checked = await checkStoredOrders(bench, saleId, measured);
    if (measured.answered !== BUYERS) throw new Error(`Only ${measured.answered} of ${BUYERS} buyers were answered`);
    if (checked.stored !== UNITS) throw new Error(`${checked.stored} orders are stored for ${UNITS} units`);

    const perSecond = checked.refused / measured.seconds;
    return {
      'Time to answer all, s': measured.seconds,
      'Refusals/s': perSecond,
      'Share of bare Koa, %': (100 * perSecond) / baseline.perSecond,
      ...measured.figures,
      ...checked.figures,
      ...cpuPer('answer', measured.answered, measured.cpuMicros),
      ...baseline.figures,
    };
  },
};
