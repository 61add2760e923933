import { expect } from 'chai';
import { createConnection } from 'mysql2/promise';
import { audit } from '../support/auditor.ts';
import { withDeployment } from '../support/deployment.ts';
import { bodyOf } from '../support/http.ts';
import { atOnce } from '../support/wait.ts';
import { countOrders, NO_SWEEPER, SALE_LOCK, startBehindProxies, stockLogs } from './scene.ts';

describe('contention in MySQL', () => {
  it(
    'retries the whole order transaction when it is the victim of a deadlock',
    withDeployment(NO_SWEEPER, async (shop) => {
      const { mysql } = await startBehindProxies(shop);
      const sale = await shop.sale();
      await shop.sql('CREATE TABLE ballast (id INT PRIMARY KEY)');
      const rival = await createConnection(shop.settings.DATABASE_URL!);
      try {
        // InnoDB undoes the transaction that has written less.
        await rival.query('BEGIN');
        await rival.query('INSERT INTO ballast VALUES ?', [Array.from({ length: 200 }, (_, id) => [id])]);
        const locked = mysql.strike({ at: SALE_LOCK, on: 'reply', fault: 'stall' });
        const answer = shop.order(sale);
        await locked;
        const [log] = await stockLogs(shop, sale);
        await rival.query('SELECT id FROM stock_logs WHERE id = ? FOR UPDATE', [log.id]);
        mysql.heal();
        await rival.query('SELECT id FROM sales WHERE id = ? FOR UPDATE', [sale.id]);

        const [{ Status }] = await shop.sql('SHOW ENGINE INNODB STATUS');
        expect(/LATEST DETECTED DEADLOCK[^]*WE ROLL BACK/.exec(Status)?.[0]).to.include(log.id);
        expect(await countOrders(shop, sale)).to.equal(0);
        await rival.query('ROLLBACK');
        bodyOf(await answer, 201);
        expect(
          (await stockLogs(shop, sale)).map(({ id }) => id),
          'the same group made it',
        ).to.deep.equal([log.id]);
      } finally {
        await rival.end();
      }
      expect(await audit(shop, sale)).to.equal(1);
    }),
  );

  it(
    'serves orders, polls, restocks, edits and audits at once from a pool of two connections',
    withDeployment(NO_SWEEPER, async (shop) => {
      const user = `${shop.settings.NAMESPACE}_of_two`;
      const url = new URL(shop.settings.DATABASE_URL!);
      // The server refuses a third connection, so the pool is known to have had no more.
      await shop.sql("CREATE USER ?@'%' IDENTIFIED BY 'two' WITH MAX_USER_CONNECTIONS 2", user);
      await shop.sql("GRANT ALL ON ??.* TO ?@'%'", shop.settings.NAMESPACE, user);
      Object.assign(url, { username: user, password: 'two' });
      const instance = await shop.start({ DATABASE_URL: url.href, DATABASE_POOL_SIZE: '2' });
      const { sku } = await shop.item({ stock: 1000 });
      const sales = await atOnce(3, () => shop.sale({ sku, quantity: 50, limitPerBuyer: 10 }));

      await atOnce(60, async (index) => {
        const sale = sales[index % sales.length]!;
        const [, polled, restocked] = await Promise.all([
          shop.buy(sale),
          shop.enqueue(sale).then((attempt) => shop.outcome(attempt)),
          shop.restock(`/sales/${sale.id}`, 1),
          shop.change(sale, { price: 1000 + index }),
          shop.read(index % 10 === 0 ? `/sales/${sale.id}/audit` : `/orders?saleId=${sale.id}`),
        ]);
        expect(polled).to.include({ status: 'ordered' });
        bodyOf(restocked);
      });
      for (const sale of sales) expect(await audit(shop, { ...sale, quantity: 70 })).to.equal(40);
      expect(instance.stdout).not.to.include('"level":"warn"');
    }),
  );
});
