import { median } from 'simple-statistics';
import { WORK_TREE } from '../builds.ts';
import { fillOrders } from '../fill.ts';
import { ordersPerSecond, prepareRush, rushBareKoa } from '../measure.ts';
import type { Bench, Figures, Scenario } from '../scenario.ts';
import { timeFeatureRoutes } from '../time-feature-routes.ts';
import { timeRoutes } from '../time-routes.ts';

const ORDERS = 5_000_000;
const RUSHES = 3;

/** Minutes pass between the two readings, so each is taken against bare Koa. */
async function shareOfBareKoa(bench: Bench): Promise<number> {
  const shares: number[] = [];
  for (let rush = 0; rush < RUSHES; rush++) {
    const crowd = await prepareRush(bench);
    const { perSecond } = await rushBareKoa(bench, crowd.requests);
    shares.push((100 * (await ordersPerSecond(bench, crowd))) / perSecond);
  }
  return median(shares);
}

/** Another commit may lack the features. */
async function timeAllRoutes(bench: Bench): Promise<Figures> {
  return { ...(await timeRoutes(bench)), ...(bench.build === WORK_TREE && (await timeFeatureRoutes(bench))) };
}

export const bigTable: Scenario = {
  title: `Before and after ${ORDERS.toLocaleString('en')} old orders are added`,
  once: true,
  targets: [{ figure: 'Share of the rate before, %', atLeast: 80 }],
  async round(bench) {
    const [routesBefore, before] = [await timeAllRoutes(bench), await shareOfBareKoa(bench)];
    await fillOrders(bench, ORDERS);
    const [routesAfter, after] = [await timeAllRoutes(bench), await shareOfBareKoa(bench)];
    const figures: Figures = { 'Share of the rate before, %': (100 * after) / before };
    for (const name of Object.keys(routesBefore)) {
      figures[name] = Number(routesBefore[name]);
      figures[`${name} (after)`] = Number(routesAfter[name]);
    }
    return figures;
  },
};
