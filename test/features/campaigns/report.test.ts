import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { bodyOf } from '../../support/http.ts';
import { tokenFor } from '../../support/tokens.ts';

describe("a campaign's report", () => {
  const { shop, campaigns } = useCampaigns({ instances: 1 });
  const NONE = { unpaid: 0, paid: 0, shipped: 0, received: 0, cancelled: 0, expired: 0, refunded: 0 };

  it('counts units, revenue and refunds, for each sale and in all', async () => {
    const { sales, path } = await campaigns.open(
      {},
      { price: 100, options: { Size: '42' } },
      { price: 250 },
      { price: 7, currency: 'JPY' },
    );
    const [small, large, abroad] = sales;
    const cart = await campaigns.buyCart([[small, 2], large]);
    bodyOf(await campaigns.pay(cart));
    bodyOf(await shop.transition('ship', cart.orders[0]));
    bodyOf(await shop.transition('cancel', cart.orders[1]));
    await shop.expire(await shop.buy(small, { quantity: 3 }));
    await shop.buy(large);
    const yen = await shop.buy(abroad);
    await Promise.all([shop.pay(yen), shop.pay(yen), shop.pay(yen, { amount: 1 })]);
    bodyOf(await shop.admin('POST', `/refunds/${(await shop.read(`/refunds?orderId=${yen.id}`)).data[0].id}/complete`));

    const report = await shop.read(`${path}/report`);
    expect(report.sales[0]).to.deep.include({
      saleId: small.id,
      options: { Size: '42' },
      units: { ...NONE, shipped: 2, expired: 3 },
      revenue: { USD: 200 },
      refunds: {},
    });
    expect(report.sales[1]).to.deep.include({
      units: { ...NONE, unpaid: 1, cancelled: 1 },
      revenue: {},
      refunds: { USD: 250 },
    });
    expect(report.total).to.deep.include({
      quantity: 30,
      units: { ...NONE, unpaid: 1, paid: 1, shipped: 2, cancelled: 1, expired: 3 },
      revenue: { USD: 200, JPY: 7 },
      refunds: { USD: 250, JPY: 7 },
      refundsDue: { USD: 250 },
      soldOutAt: null,
      secondsToSellOut: null,
      lastOrderAt: yen.createdAt,
    });
  });

  it('tells when each sale first sold out, by its own units or by the capacity', async () => {
    const { sales, path } = await campaigns.open({ capacity: 5 }, { quantity: 2 }, {});
    const first = await shop.buy(sales[0], { quantity: 2 });
    const before = await shop.read(`${path}/report`);
    expect([before.sales[1].soldOutAt, before.total.soldOutAt]).to.deep.equal([null, null]);
    const { soldOutAt, openedAt, secondsToSellOut } = before.sales[0];
    expect(openedAt).to.equal(sales[0].startsAt);
    expect(soldOutAt >= first.createdAt).to.equal(true);
    expect(secondsToSellOut).to.equal((Date.parse(soldOutAt) - Date.parse(openedAt)) / 1000);

    bodyOf(await shop.cancel(first));
    const last = await campaigns.buyCart([
      [sales[0], 2],
      [sales[1], 3],
    ]);
    const after = await shop.read(`${path}/report`);
    expect(after.sales[0].soldOutAt).to.equal(soldOutAt);
    expect(after.total.soldOutAt).to.equal(after.sales[1].soldOutAt);
    expect(after.total.soldOutAt >= last.createdAt).to.equal(true);
  });

  it('is empty for a campaign with no sales', async () => {
    const { path } = await campaigns.open({});
    expect(await shop.read(`${path}/report`)).to.deep.nested.include({
      sales: [],
      'total.units': NONE,
      'total.openedAt': null,
    });
  });

  it('has its orders listed by campaign, cart and time, as JSON and CSV', async () => {
    const { sales, name } = await campaigns.open({}, {}, {}, {});
    const first = await shop.buy(sales[1], { buyer: 'ann' });
    await shop.buy(await shop.sale(), { buyer: 'ann' });
    const cart = await campaigns.buyCart([sales[0], sales[1]]);
    const inCart = cart.orders.map(({ id }) => id);
    const ids = async (query: string) => (await shop.read(`/orders?${query}`)).data.map(({ id }) => id);
    expect(await ids(`campaign=${name}`)).to.have.members([first.id, ...inCart]);
    expect(await ids(`campaign=${name}&sort=newest&status=unpaid`)).to.deep.equal(
      (await ids(`campaign=${name}`)).reverse(),
    );
    expect(await ids(`cartId=${cart.id}`)).to.have.members(inCart);
    expect(await ids(`campaign=${name}&createdAfter=${first.createdAt}`)).to.have.members(inCart);
    expect(await ids(`campaign=${name}&createdBefore=${cart.createdAt}`)).to.deep.equal([first.id]);
    for (const query of [
      'campaign=none',
      `cartId=${first.id}`,
      'createdBefore=1970-01-01T00:00Z',
      'createdAfter=9999-01-01T00:00Z',
    ]) {
      expect(await ids(query), query).to.deep.equal([]);
    }
    const own = bodyOf(await shop.call('GET', `/v1/orders?campaign=${name}`, { token: tokenFor('ann') }));
    expect(own.data).to.deep.equal([first]);
    const csv = bodyOf(
      await shop.admin('GET', `/orders?campaign=${name}`, undefined, { headers: { accept: 'text/csv' } }),
    );
    expect(
      csv
        .trim()
        .split('\r\n')
        .map((row) => row.split(',')[21]),
    ).to.deep.equal(['"cartId"', '', `"${cart.id}"`, `"${cart.id}"`]);
  });
});
