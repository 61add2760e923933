import { expect } from 'chai';
import { readUsage } from '../../../db/buyer-usage.ts';
import { Database } from '../../../db/database.ts';
import { readOrderSnapshot } from '../../../db/order-snapshot.ts';
import { audit } from '../../support/auditor.ts';
import type { Sale } from '../../support/client.ts';
import { useDeployment } from '../../support/deployment.ts';
import { bodyOf, expectInvalid, expectProblem, tally } from '../../support/http.ts';
import { withRowsRead } from '../../support/rows-read.ts';
import { atOnce } from '../../support/wait.ts';

describe('a buyer who abandons orders', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  const A = { buyer: 'A' };
  const abandon = async (sale: Sale, buyer = A) => bodyOf(await shop.cancel(await shop.buy(sale, buyer)));

  /** Copies a cancelled order, as if its buyer had made and cancelled that many. */
  async function multiply(order: { id: string }, copies: number) {
    const columns =
      'sale_id, stock_log_id, sku, item_name, buyer_id, quantity, unit_price, currency, status, created_at, pay_by, cancelled_at, cancelled_by';
    await shop.sql(
      `INSERT INTO orders (id, idempotency_key, ${columns})
       WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)
       SELECT UUID(), UUID(), ${columns} FROM orders, n one, n other WHERE id = ? LIMIT ?`,
      order.id,
      copies,
    );
  }

  it('is refused after three by default, whether they expired or were cancelled', async () => {
    const [sale, other] = [await shop.sale({ quantity: 1, campaign: 'shoe' }), await shop.sale({ campaign: 'shoe' })];
    expect(sale.maxAbandonedOrders).to.equal(3);
    await abandon(sale);
    await shop.expire(await shop.buy(sale, A));
    const third = await shop.buy(sale, { ...A, key: 'third' });
    bodyOf(await shop.cancel(third));
    expectProblem(await shop.order(sale, A), 409, 'too_many_abandoned');
    expect(await shop.buy(sale, { ...A, key: 'third' }), 'a repeat').to.include({ id: third.id });
    await shop.buy(other, A);
    expect(await audit(shop, sale)).to.equal(0);
  });

  it('may order again after 24 hours, or once the cap is raised or removed', async () => {
    const sale = await shop.sale({ maxAbandonedOrders: 1 });
    const old = await abandon(sale);
    await shop.sql('UPDATE orders SET cancelled_at = cancelled_at - INTERVAL 1439 MINUTE WHERE id = ?', old.id);
    expectProblem(await shop.order(sale, A), 409, 'too_many_abandoned');
    await shop.sql('UPDATE orders SET cancelled_at = cancelled_at - INTERVAL 1 MINUTE WHERE id = ?', old.id);
    await abandon(sale);
    for (const maxAbandonedOrders of [2, null]) {
      expectProblem(await shop.order(sale, A), 409, 'too_many_abandoned');
      await shop.change(sale, { maxAbandonedOrders });
      await abandon(sale);
    }
    for (const maxAbandonedOrders of [0, 101, 1.5])
      expectInvalid(await shop.offer({ maxAbandonedOrders }), 'maxAbandonedOrders');
  });

  it("is not blamed for the shop's cancellations, nor for an order that was paid late", async () => {
    const sale = await shop.sale({ maxAbandonedOrders: 1, limitPerBuyer: 2 });
    bodyOf(await shop.transition('cancel', await shop.buy(sale, A)));
    bodyOf(await shop.pay(await shop.expire(await shop.buy(sale, A))));
    await shop.buy(sale, A);
  });

  it('keeps their limit and their keys with thousands of cancelled orders, and so do those beside them', async () => {
    const [spoiled, sale] = [await shop.sale({ maxAbandonedOrders: 100 }), await shop.sale({ quantity: 50 })];
    for (const buyer of ['b', 'd']) await multiply(await abandon(spoiled, { buyer }), 3000);
    const buyers = ['a', 'b', 'c', 'd', 'e'];
    const orders = await Promise.all(buyers.map((buyer) => shop.buy(sale, { buyer, key: 'key' })));
    expect(await Promise.all(buyers.map((buyer) => shop.buy(sale, { buyer, key: 'key' })))).to.deep.equal(orders);
    expect(tally(await atOnce(20, (index) => shop.order(sale, { buyer: buyers[index % 5] })))).to.deep.equal({
      limit_reached: 20,
    });
    expectProblem(await shop.order(spoiled, { buyer: 'b' }), 409, 'too_many_abandoned');
  });

  it('has their units counted once among more buyers than one scan takes, wherever they stand', async () => {
    const [spoiled, sale] = [await shop.sale(), await shop.sale()];
    await multiply(await abandon(spoiled, { buyer: 'busy' }), 10_000);
    const holders = ['busy', 'Ünï 👟', 'last'];
    for (const buyer of holders) await shop.buy(sale, { buyer });
    const strangers = Array.from({ length: 5000 }, (_, index) => `stranger ${index}`);
    const database = new Database(shop.settings.DATABASE_URL!, 1);
    const lists = [
      [...holders, ...holders],
      [...strangers.slice(0, 4095), ...holders, 'busy', 'LAST', ...strangers],
    ];
    await database
      .use(async (session) => {
        for (const buyers of lists) {
          const usage = await readUsage(session, buyers, [sale.id]);
          expect(usage.map(({ buyerId, units }) => `${buyerId} ${units}`)).to.have.members(
            holders.map((id) => `${id} 1`),
          );
        }
      })
      .finally(() => database.close());
  });

  it('costs MySQL no more reads with 10,000 cancelled orders than a full scan of 1,000 would', async () => {
    const [spoiled, sale] = [await shop.sale(), await shop.sale()];
    await multiply(await abandon(spoiled, { buyer: 'hoarder' }), 10_000);
    const database = new Database(shop.settings.DATABASE_URL!, 1);
    const { rowsRead } = await database
      .use((session) =>
        withRowsRead(session, ['Handler_read_next', 'Handler_read_prev'], () =>
          readOrderSnapshot(
            session,
            [sale, spoiled].map(({ id }) => ({ lines: [{ saleId: id }], buyerId: 'hoarder', key: 'new' }) as any),
            { pseudonymise: String, isLocked: true },
          ),
        ),
      )
      .finally(() => database.close());
    expect(rowsRead).to.be.within(1, 1000);
  });
});
