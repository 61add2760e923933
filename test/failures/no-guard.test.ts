import { expect } from 'chai';
import { audit } from '../support/auditor.ts';
import { type Deployment, useDeployment } from '../support/deployment.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import { eventually } from '../support/wait.ts';

/** Sells both units of a sale, puts Redis back to when one was left, and sends a third buyer. */
async function orderAfterRollingRedisBack(shop: Deployment) {
  const sale = await shop.sale({ quantity: 2 });
  const key = `{${shop.settings.NAMESPACE}}:sale:${sale.id}`;
  const [first, second] = shop.instances;
  const redisCounts = (units: number) =>
    eventually(async () => expect(await shop.redis.hvals(key)).to.match(new RegExp(`^${units} \\d+ \\d+$`)));

  await shop.buy(sale, { via: first });
  await redisCounts(1);
  const snapshot = await shop.redis.dumpBuffer(key);
  await shop.buy(sale, { via: second });
  await eventually(async () => expect(await shop.redis.dumpBuffer(key)).not.to.deep.equal(snapshot));
  await shop.redis.restore(key, 0, snapshot, 'REPLACE');
  await redisCounts(1);
  // The first instance has not seen the last unit go, so only MySQL stands in the way.
  return { sale, answer: await shop.order(sale, { via: first }) };
}

describe('Redis rolled back after a sell-out', () => {
  const shop = useDeployment();

  it("oversells nothing with MySQL's guard in place", async () => {
    const { sale, answer } = await orderAfterRollingRedisBack(shop);
    expectProblem(answer, 409, 'sold_out');
    expect(await audit(shop, sale)).to.equal(2);
  });

  it('oversells with the guard taken away, and both auditors say so', async () => {
    await shop.sql('ALTER TABLE sales DROP CONSTRAINT no_oversell');
    await shop.sql('CREATE TRIGGER forget_claims BEFORE UPDATE ON sales FOR EACH ROW SET NEW.claimed = 0');
    const { sale, answer } = await orderAfterRollingRedisBack(shop);
    bodyOf(answer, 201);
    expect(await audit(shop, sale).catch(String)).to.include('oversold: 3 units in live orders, of 2');
    expect(await shop.run(['audit', sale.id])).to.include({ code: 1 });
  });
});
