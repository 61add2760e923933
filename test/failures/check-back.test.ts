import { expect } from 'chai';
import { audit, settled } from '../support/auditor.ts';
import { type Deployment, withDeployment } from '../support/deployment.ts';
import { type Aim, ORDER_COMMIT } from '../support/fault-proxy.ts';
import { sharedRocketMq } from '../support/servers.ts';

const NO_SWEEPER = { settings: { SWEEP_AFTER_SECONDS: '3600' } };
const PURCHASE = { buyer: 'A', key: 'first' };

/** It runs no consumer: the broker would hand a message to a dead one's long poll, and hide it for 15 s. */
async function startProducer(shop: Deployment) {
  const mysql = await shop.proxy('DATABASE_URL');
  return { mysql, producer: await shop.start({ role: 'api', DATABASE_URL: mysql.url }) };
}

/** Kills the only instance while its order's COMMIT, or MySQL's reply to it, is held on the wire. */
async function killProducerAtCommit(shop: Deployment, on: Aim['on']) {
  const { mysql, producer } = await startProducer(shop);
  const sale = await shop.sale({ quantity: 3 });
  const held = mysql.strike({ at: ORDER_COMMIT, on, fault: 'stall' });
  const answer = shop.order(sale, PURCHASE).catch((error) => error);
  const link = await held;
  await producer.kill();
  link.suffer('cut');
  expect(await answer, 'the buyer heard nothing').to.be.an('error');
  return sale;
}

function stockLogs(shop: Deployment) {
  return shop.sql(
    'SELECT status, decided_by AS decidedBy, stock_applied_by AS stock, sales_applied_by AS sales FROM stock_logs',
  );
}

describe("RocketMQ's check-back, with the sweeper out of the way", () => {
  it(
    'delivers the message of a producer that died between the MySQL commit and the message commit',
    withDeployment(NO_SWEEPER, async (shop) => {
      const sale = await killProducerAtCommit(shop, 'reply');
      // MySQL has committed, and the producer died without knowing it, so it cannot have committed the message.
      const committed = { status: 'committed', decidedBy: 'producer' };
      expect(await stockLogs(shop)).to.deep.equal([{ ...committed, stock: null, sales: null }]);
      const [order] = await shop.sql('SELECT id FROM orders');

      await shop.start();
      await settled(shop, sale);
      expect(await stockLogs(shop)).to.deep.equal([{ ...committed, stock: 'consumer', sales: 'consumer' }]);
      expect(await shop.read(`/items/${sale.sku}`)).to.include({ stock: 2, sold: 1 });
      expect((await shop.buy(sale, PURCHASE)).id).to.equal(order.id);
      expect(await audit(shop, sale)).to.equal(1);
    }),
  );

  it(
    'rolls back the stock log of a producer that died before the MySQL commit',
    withDeployment(NO_SWEEPER, async (shop) => {
      const sale = await killProducerAtCommit(shop, 'request');
      const unapplied = { stock: null, sales: null };
      expect(await stockLogs(shop)).to.deep.equal([{ status: 'pending', decidedBy: null, ...unapplied }]);

      await shop.start();
      await settled(shop, sale);
      expect(await stockLogs(shop)).to.deep.equal([{ status: 'rolled_back', decidedBy: 'check_back', ...unapplied }]);
      expect(await audit(shop, sale, { repairs: ['check_back'] })).to.equal(0);
    }),
  );

  it(
    'delivers a message whose commit was lost on the way to the broker',
    withDeployment(NO_SWEEPER, async (shop) => {
      const { mysql, producer } = await startProducer(shop);
      const { proxy: broker } = await sharedRocketMq();
      const sale = await shop.sale();
      // gRPC hides which call is the commit, so the broker's links go silent just before it can be sent.
      const held = mysql.strike({ at: ORDER_COMMIT, on: 'reply', fault: 'stall' });
      const order = shop.buy(sale, PURCHASE);
      await held;
      broker.breakAll('swallow');
      mysql.heal();
      await order.finally(async () => {
        await producer.kill();
        broker.breakAll('cut');
        broker.heal();
      });
      expect((await stockLogs(shop))[0]).to.include({ status: 'committed', stock: null, sales: null });

      await shop.start();
      expect(await audit(shop, sale)).to.equal(1);
    }),
  );
});
