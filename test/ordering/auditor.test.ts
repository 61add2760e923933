import { expect } from 'chai';
import { audit, settled } from '../support/auditor.ts';
import { useDeployment } from '../support/deployment.ts';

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

  const plantedInMoney = {
    'is stored 0 times': "DELETE FROM payments WHERE order_id = ? AND payment_id = 'second'",
    'is not owed back': 'UPDATE payments SET accepted = TRUE, refund = NULL WHERE order_id = ?',
    'keeps 0 of': "UPDATE payments SET refund = 'due' WHERE order_id = ?",
    'has another amount': "UPDATE payments SET amount = 1 WHERE order_id = ? AND payment_id = 'second'",
    'was refused, yet is stored': "UPDATE payments SET payment_id = 'short' WHERE order_id = ? AND NOT accepted",
  };
  for (const [finding, statement] of Object.entries(plantedInMoney)) {
    it(`reports "${finding}"`, async () => {
      const sale = await shop.sale();
      const order = await shop.buy(sale);
      await shop.pay(order, { paymentId: 'short', amount: 1 });
      for (const paymentId of ['first', 'second']) await shop.pay(order, { paymentId });
      await shop.sql(statement, order.id);
      expect(await audit(shop, sale).catch((error) => error.message)).to.include(finding);
    });
  }

  it("reports a buyer over a campaign's limit", async () => {
    const [small, large] = [await shop.sale({ campaign: 'shoe' }), await shop.sale({ campaign: 'shoe' })];
    await shop.buy(small, { buyer: 'A' });
    await shop.buy(large, { buyer: 'B' });
    await shop.sql("UPDATE orders SET buyer_id = 'A' WHERE sale_id = ?", large.id);
    expect(await audit(shop, small).catch((error) => error.message)).to.include("over the campaign's limit");
  });
});
