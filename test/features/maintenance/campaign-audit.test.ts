import { expect } from 'chai';
import { Campaigns } from '../../support/campaigns.ts';
import { useDeployment } from '../../support/deployment.ts';

describe("the product's audit of a campaign", () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  const campaigns = new Campaigns(shop);

  const OF_CAMPAIGN = 'IN (SELECT id FROM sales WHERE campaign = ?)';
  const OF_ITS_ORDERS = `IN (SELECT id FROM orders WHERE sale_id ${OF_CAMPAIGN})`;
  const planted = [
    ['over_capacity', 'more units than the capacity', 'UPDATE campaigns SET capacity = 3, claimed = 3 WHERE name = ?'],
    ['capacity_miscounted', 'a seat that could be sold again', 'UPDATE campaigns SET claimed = 3 WHERE name = ?'],
    ['over_promised', 'a capacity above the supply', 'UPDATE campaigns SET capacity = 11 WHERE name = ?'],
    [
      'over_person_limit',
      'a person over the limit',
      `UPDATE order_persons SET person = 'one' WHERE order_id ${OF_ITS_ORDERS}`,
    ],
    [
      'person_miscounted',
      'units that count for nobody',
      `UPDATE order_persons SET units = 0 WHERE order_id ${OF_ITS_ORDERS}`,
    ],
    ['code_miscounted', 'a use that could be taken again', 'UPDATE access_codes SET used = 1 WHERE campaign = ?'],
    ['code_miscounted', 'a use that no order holds', 'UPDATE access_codes SET used = 3 WHERE campaign = ?'],
    ['split_cart', 'a cart with a line missing', `DELETE FROM orders WHERE sale_id ${OF_CAMPAIGN} LIMIT 1`],
    [
      'split_cart',
      'a cart with two deadlines',
      `UPDATE orders SET pay_by = pay_by + INTERVAL 1 SECOND WHERE sale_id ${OF_CAMPAIGN} LIMIT 1`,
    ],
    [
      'split_cart',
      'a half cancelled cart',
      `UPDATE orders SET status = 'cancelled' WHERE sale_id ${OF_CAMPAIGN} LIMIT 1`,
    ],
  ];
  for (const [kind, fault, statement] of planted) {
    it(`finds ${fault}`, async () => {
      const { sku } = await shop.item({ stock: 10 });
      const terms = { sku, limitPerBuyer: 2, requireCode: true };
      const campaign = await campaigns.open({ capacity: 10, limitBy: 'phone' }, terms, terms);
      await campaigns.addCodes(campaign, { codes: ['SECRET-CODE'], uses: 5 });
      for (const phone of [1, 2]) await campaigns.buyCart(campaign.sales, { code: 'secret code', claims: { phone } });
      const audit = async () =>
        (await Promise.all(campaign.sales.map(({ id }) => shop.read(`/sales/${id}/audit`)))).flatMap(
          ({ problems }) => problems,
        );
      expect(await audit()).to.deep.equal([]);
      await shop.sql(statement, campaign.name);
      const problems = await audit();
      expect(problems.map((problem) => problem.kind)).to.include(kind);
      expect(JSON.stringify(problems)).not.to.include('SECRET');
    });
  }

  it('names the same kinds in an audit of all sales', async () => {
    const { stdout } = await shop.run(['audit']);
    for (const [kind] of planted) expect(stdout).to.match(new RegExp(`^${kind}: `, 'm'));
  });
});
