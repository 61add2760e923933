import { Deployment, type Plan } from './deployment.ts';
import { INSTALL_MS } from './servers.ts';

/** What it returns, such as a time that it measured, is shown after its title. */
export type Case = (shop: Deployment) => Promise<string | void>;

/** For cases that mostly wait. They run at once, each on a deployment that begins with no instance. */
export function together(plan: Plan, cases: Record<string, Case>) {
  const runs = Object.entries(cases).map(([title, test]) => ({ title, test, shop: new Deployment() }));
  const results = new Map<string, Promise<string | void>>();

  before(async function () {
    this.timeout(INSTALL_MS);
    await Promise.all(runs.map(({ shop }) => shop.open({ instances: 0, ...plan })));
    for (const { title, test, shop } of runs) {
      const result = test(shop).finally(() => shop.close());
      // Its own `it` reports the failure, later.
      result.catch(() => {});
      results.set(title, result);
    }
  });

  for (const { title } of runs) {
    it(title, async function () {
      const note = await results.get(title);
      if (note) this.test!.title += ` (${note})`;
    });
  }

  after(() => Promise.allSettled(results.values()));
}
