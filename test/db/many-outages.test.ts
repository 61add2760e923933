import { expect } from 'chai';
import { findProblems } from '../../db/audit.ts';
import { Database } from '../../db/database.ts';
import { readOverdueOrderIds } from '../../db/orders.ts';
import { readExemption, recordOutages } from '../../db/outages.ts';
import type { Session } from '../../db/session.ts';
import { useDeployment } from '../support/deployment.ts';
import { withRowsRead } from '../support/rows-read.ts';
import { atOnce } from '../support/wait.ts';

const DELAYED = 300;

describe('overdue orders, many of whose payments were held up', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 0 });
  let database: Database;
  let [saleId, unexcused] = ['', ''];

  before(async () => {
    const instance = await shop.start();
    const sale = await shop.sale({ quantity: DELAYED + 1 });
    const [first, ...ids] = (await atOnce(DELAYED + 1, () => shop.buy(sale))).map(({ id }) => id);
    await instance.stop();
    [saleId, unexcused] = [sale.id, first];
    await shop.sql('UPDATE orders SET pay_by = pay_by - INTERVAL 1 DAY');
    await shop.sql('DELETE FROM outages');
    database = new Database(shop.settings.DATABASE_URL!, 1);
    const outages = ids.map((subject) => ({ kind: 'payment' as const, subject }));
    await database.use((session) => recordOutages(session, outages));
  });
  after(() => database.close());

  /** Reading every outage for each order would take 150 rows an order, or more. */
  function expectFewReads<T>(rowsPerOrder: number, work: (session: Session) => Promise<T>) {
    return database.use(async (session) => {
      const counters = ['Handler_read_next', 'Handler_read_rnd_next'];
      const { result, rowsRead } = await withRowsRead(session, counters, () => work(session));
      expect(rowsRead).to.be.below(rowsPerOrder * DELAYED);
      return result;
    }, 60_000);
  }

  it('cost expiry a few rows each', async () => {
    const overdue = await expectFewReads(10, async (session) =>
      readOverdueOrderIds(session, await readExemption(session, { sale: [], order: [] }), 1000),
    );
    expect(overdue).to.deep.equal([unexcused]);
  });

  it('cost the audit a few rows for each of its checks', async () => {
    const problems = await expectFewReads(60, (session) => findProblems(session, { saleId, stuckSeconds: 600 }));
    expect(problems.map(({ kind, detail }) => [kind, detail.includes(unexcused)])).to.deep.equal([
      ['not_expired', true],
    ]);
  });
});
