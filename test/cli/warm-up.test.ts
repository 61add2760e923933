import { expect } from 'chai';
import { killWhen } from '../failures/helpers.ts';
import { audit } from '../support/auditor.ts';
import { withDeployment } from '../support/deployment.ts';
import { Instance } from '../support/instance.ts';
import { eventually } from '../support/wait.ts';

const WARM = { WARM_UP: undefined };
const TABLES = ['items', 'sales', 'orders', 'stock_logs', 'events', 'actions'];

async function expectNoRows(shop) {
  for (const table of TABLES) expect(await shop.sql(`SELECT 1 FROM ${table} LIMIT 1`), table).to.be.empty;
}

describe('The warm-up', () => {
  it(
    'orders before the instance is ready, and leaves no row, count or key behind',
    withDeployment({}, async (shop) => {
      const instance = await shop.start(WARM);
      // A busy machine may cut it short.
      const [line] = await instance.printed(/^.*"orders":.*$/m);
      expect(JSON.parse(line).orders).to.be.above(0);
      await instance.printed(/"orders":[^]*"ready"/);

      await expectNoRows(shop);
      const counts = Object.entries(await instance.metrics()).filter(([name]) => /_(total|count)\b/.test(name));
      expect(counts).to.have.length.above(20);
      // The probes were refused meanwhile, and on a busy machine the broker may really have checked back.
      expect(counts.filter(([name, count]) => count > 0 && !/"unavailable"|check_backs/.test(name))).to.deep.equal([]);
      await eventually(async () => {
        const keys = await shop.redis.keys(`{${shop.settings.NAMESPACE}}:*`);
        expect(keys.filter((key) => /:(sale|pulse):[0-9a-f]{8}-/.test(key))).to.deep.equal([]);
      });

      const sale = await shop.sale();
      await shop.buy(sale);
      expect(await audit(shop, sale)).to.equal(1);
    }),
  );

  it(
    'leaves nothing if the instance is killed in the middle, and gives way if its link to MySQL is cut',
    withDeployment({ broker: 'embedded' }, async (shop) => {
      const mysql = await shop.proxy('DATABASE_URL');
      const atOrders = { at: [/INSERT INTO orders/], on: 'reply' } as const;
      const held = mysql.strike({ ...atOrders, fault: 'stall' });
      await killWhen(held, new Instance(['serve'], { ...shop.settings, ...WARM, DATABASE_URL: mysql.url }));
      mysql.heal();

      const cut = mysql.strike({ ...atOrders, fault: 'cut' });
      const instance = await shop.start({ ...WARM, DATABASE_URL: mysql.url });
      await cut;
      expect(instance.stdout).to.include('the warm-up was cut short');
      await expectNoRows(shop);
      await shop.buy(await shop.sale());
    }),
  );
});
