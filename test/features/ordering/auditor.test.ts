import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { audit, settled } from '../../support/auditor.ts';
import { useDeployment } from '../../support/deployment.ts';

describe("the tests' own auditor", () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });

  const planted = {
    oversold: 'UPDATE orders SET quantity = 9 WHERE sku = ?',
    'over the limit': "UPDATE orders SET buyer_id = 'A' WHERE sku = ?",
    'not stored as it was told': 'DELETE FROM orders WHERE sku = ?',
    'was only refused': "UPDATE orders SET idempotency_key = 'refused' WHERE sku = ?",
    'the sale claims 3': 'UPDATE sales SET claimed = 3 WHERE sku = ?',
    "the item's stock": 'UPDATE items SET stock = stock - 1 WHERE sku = ?',
    "the item's sold": 'UPDATE items SET sold = sold + 1 WHERE sku = ?',
    'no committed stock log': "UPDATE stock_logs SET status = 'rolled_back' WHERE sku = ?",
    'repaired by the sweeper': "UPDATE stock_logs SET stock_applied_by = 'sweeper' WHERE sku = ?",
  };
  for (const [finding, statement] of Object.entries(planted)) {
    it(`reports "${finding}"`, async () => {
      const sale = await shop.sale();
      await shop.buy(sale, { buyer: 'A' });
      await shop.buy(sale, { buyer: 'B' });
      await shop.order(sale, { buyer: 'A', key: 'refused' });
      await settled(shop, sale);
      await shop.sql(statement, sale.sku);
      expect(await audit(shop, sale).catch((error) => error.message)).to.include(finding);
    });
  }

  // Each statement changes the payment whose id begins with the name before it.
  const plantedInMoney = [
    ['is stored 0 times', 'second', 'DELETE FROM payments'],
    ['is stored 0 times', 'short', 'DELETE FROM payments'],
    ['is not due for refund', 'second', 'UPDATE payments SET refund = NULL'],
    ['keeps 0 of', 'first', "UPDATE payments SET refund = 'due'"],
    ['paid, yet is due for refund', 'first', "UPDATE payments SET refund = 'due'"],
    ['has another amount', 'second', 'UPDATE payments SET amount = 1, amount_refunded = 1'],
    ['is of nothing', 'second', 'UPDATE payments SET amount = 0, amount_refunded = 0'],
    ['was refused, yet paid', 'short', 'UPDATE payments SET accepted = TRUE'],
    ['did not pay order', 'first', 'UPDATE payments SET accepted = FALSE'],
    ['belongs to no other order', 'first', 'UPDATE payments SET accepted = FALSE'],
    [
      'is stored 2 times',
      'first',
      `INSERT INTO payments (id, order_id, payment_id, amount, accepted)
       SELECT UUID(), UUID(), payment_id, amount, accepted FROM payments`,
    ],
  ];

  async function saleWithEveryPayment() {
    const sale = await shop.sale();
    const [order, other] = [await shop.buy(sale), await shop.buy(sale)];
    await shop.pay(order, { paymentId: `short-${sale.id}`, amount: 1 });
    for (const name of ['first', 'second']) await shop.pay(order, { paymentId: `${name}-${sale.id}` });
    await shop.pay(other, { paymentId: `first-${sale.id}` });
    await shop.pay(order, { paymentId: `moved-${sale.id}`, amount: 1 });
    await shop.pay(other, { paymentId: `moved-${sale.id}` });
    return sale;
  }

  it('accepts payments that are kept, due for refund, unmatched, replaced or reused', async () => {
    expect(await audit(shop, await saleWithEveryPayment())).to.equal(2);
  });

  for (const [finding, name, statement] of plantedInMoney) {
    it(`reports "${finding}" of the ${name} payment`, async () => {
      const sale = await saleWithEveryPayment();
      await shop.sql(`${statement} WHERE payment_id = ?`, `${name}-${sale.id}`);
      expect(await audit(shop, sale).catch((error) => error.message)).to.include(finding);
    });
  }

  it('reports a lost payment for an order that does not exist', async () => {
    await shop.pay({ id: randomUUID(), total: 5 }, { paymentId: 'stray' });
    await shop.sql("UPDATE payments SET payment_id = 'lost' WHERE payment_id = 'stray'");
    const finding = await audit(shop, await shop.sale()).catch((error) => error.message);
    await shop.sql("UPDATE payments SET payment_id = 'stray' WHERE payment_id = 'lost'");
    expect(finding).to.include('stray is stored 0 times');
  });

  it('accepts free orders, and reports one that was not paid at once', async () => {
    const sale = await shop.sale({ price: 0 });
    const order = await shop.buy(sale);
    await shop.pay(order);
    expect(await audit(shop, sale)).to.equal(1);
    await shop.sql('UPDATE orders SET paid_at = NULL WHERE id = ?', order.id);
    expect(await audit(shop, sale).catch((error) => error.message)).to.include('was not paid at once');
  });

  it("reports a buyer over a campaign's limit", async () => {
    const [small, large] = [await shop.sale({ campaign: 'shoe' }), await shop.sale({ campaign: 'shoe' })];
    await shop.buy(small, { buyer: 'A' });
    await shop.buy(large, { buyer: 'B' });
    await shop.sql("UPDATE orders SET buyer_id = 'A' WHERE sale_id = ?", large.id);
    expect(await audit(shop, small).catch((error) => error.message)).to.include("over the campaign's limit");
  });
});
