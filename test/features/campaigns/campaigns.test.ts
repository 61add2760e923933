import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { bodyOf, expectInvalid, expectProblem, tally } from '../../support/http.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';

describe('campaigns', () => {
  const { shop, campaigns } = useCampaigns();
  const patch = (path: string, json: object) => shop.admin('PATCH', path, json);

  /** Three tiers that each offer all ten seats of one item. */
  async function concert() {
    const { sku } = await shop.item({ stock: 10 });
    return { sku, ...(await campaigns.open({ capacity: 10 }, { sku }, { sku }, { sku })) };
  }

  describe('as records', () => {
    it('are created once for a key, read under any spacing, listed and changed', async () => {
      const json = { name: ' Über/drop ', title: 'The drop', capacity: 5 };
      const create = (key: string, body = json) =>
        shop.admin('POST', '/campaigns', body, { headers: { 'idempotency-key': key } });
      const [first, repeat] = (await atOnce(2, () => create('k'))).map((answer) => bodyOf(answer, 201));
      expect(first)
        .to.deep.equal(repeat)
        .and.include({ name: 'Über/drop', limitBy: null, saleCount: 0, state: 'upcoming' });
      expectProblem(await create('k', { ...json, capacity: 6 }), 422, 'key_reused');
      expectProblem(await create('other'), 409, 'already_exists');

      const path = `/campaigns/${encodeURIComponent('Über/drop ')}`;
      const changed = bodyOf(await patch(path, { ...first, title: 'New' }));
      expect(changed).to.deep.equal({ ...first, title: 'New' });
      expect((await shop.read('/campaigns')).data).to.deep.include(changed);
      expectInvalid(await patch(path, { name: 'other' }), 'name');
      expectInvalid(await patch(path, { claimed: 1 }), 'claimed');
      expectProblem(await shop.admin('GET', '/campaigns/none'), 404, 'not_found');
    });

    it('are created by a sale that names them, unless that sale is refused', async () => {
      const [name, refused] = [randomUUID(), randomUUID()];
      const sales = await atOnce(4, () => shop.sale({ campaign: name, quantity: 3 }));
      await shop.buy(sales[0]);
      expect(await shop.read(`/campaigns/${name}`)).to.include({
        saleCount: 4,
        quantity: 12,
        claimed: 1,
        unpaid: 1,
        remaining: 11,
        state: 'open',
      });
      expectProblem(await shop.offer({ campaign: refused, sku: sales[0].sku }), 409, 'not_enough_stock');
      expectProblem(await shop.admin('GET', `/campaigns/${refused}`), 404, 'not_found');
    });

    it('are public with their listed sales, and hidden while they have none', async () => {
      const early = {
        startsAt: secondsFromNow(600),
        earlyAccess: [{ startsAt: secondsFromNow(60), requireClaims: { tier: 'secret' } }],
      };
      const { name, sales } = await campaigns.open(
        { title: 'Soon', capacity: 4, limitBy: 'phone' },
        { listed: false, ...early, options: { Size: 42, Colour: ' Black ' } },
        { listed: false },
      );
      const read = () => shop.call('GET', `/v1/campaigns/${name}`);
      expectProblem(await read(), 404, 'not_found');
      await shop.change(sales[0], { listed: true });
      const shown = await eventually(async () => bodyOf(await read()));
      expect(shown).to.include({ name, title: 'Soon', capacity: 4 });
      expect(shown.sales).to.have.length(1);
      expect(shown.sales[0]).to.deep.include({
        remaining: 4,
        campaignTitle: 'Soon',
        options: { Size: '42', Colour: 'Black' },
        capacity: { total: 4, remaining: 4 },
      });
      expect(JSON.stringify(shown)).not.to.match(/secret|phone/);
      await patch(`/campaigns/${name}`, { title: 'Now' });
      await eventually(async () => expect(bodyOf(await read()).title).to.equal('Now'));
    });

    it('refuse options that are no short texts', async () => {
      const many = Object.fromEntries(Array.from({ length: 11 }, (_, index) => [`n${index}`, 'v']));
      for (const options of [['42'], 'Size', many]) expectInvalid(await shop.offer({ options }), 'options');
      for (const Size of [' ', true, 'x'.repeat(65)])
        expectInvalid(await shop.offer({ options: { Size } }), 'options.Size');
    });
  });

  describe('with a capacity', () => {
    it('sell exactly that many units over all their sales, to a crowd on two instances', async () => {
      const { sales, path, sku } = await concert();
      const answers = await atOnce(90, (index) => shop.order(sales[index % 3]));
      expect(tally(answers)).to.deep.equal({ 201: 10, sold_out: 80 });
      expect(await campaigns.remaining(...sales)).to.deep.equal([0, 0, 0]);
      expect(await shop.read(path)).to.include({ claimed: 10, remaining: 0, quantity: 10, state: 'sold_out' });
      await eventually(async () => expect(await shop.read(`/items/${sku}`)).to.include({ stock: 0, sold: 10 }));
    });

    it('sell a returned seat in any tier, on every instance at once', async () => {
      const {
        sales: [cheap, dear],
      } = await concert();
      let order = await shop.buy(cheap, { quantity: 10 });
      for (const via of shop.instances) {
        expectProblem(await shop.order(dear, { via }), 409, 'sold_out');
        await eventually(async () =>
          expect(bodyOf(await shop.call('GET', `/v1/sales/${dear.id}`))).to.include({ returnable: 10 }),
        );
        bodyOf(await shop.cancel(order));
        order = await shop.buy(dear, { via, quantity: 10 });
      }
    });

    it('give a late payment its seats only while they are free', async () => {
      const {
        sales: [cheap, dear],
        path,
      } = await concert();
      const [first, second] = await atOnce(2, () => shop.buy(cheap, { quantity: 4 }));
      await Promise.all([shop.expire(first), shop.expire(second)]);
      await shop.buy(dear, { quantity: 5 });
      bodyOf(await shop.pay(first));
      expectProblem(await shop.pay(second), 409, 'refund_due');
      expect(await shop.read(path)).to.include({ claimed: 9, unpaid: 5, remaining: 1 });
    });

    it('refuse one below what is sold, with the number, and count what was sold before it was set', async () => {
      const { sales, path } = await campaigns.open({}, {}, {});
      await campaigns.buyCart([
        [sales[0], 4],
        [sales[1], 3],
      ]);
      const refused = await patch(path, { capacity: 6 });
      expectProblem(refused, 409, 'not_enough_stock');
      expect(refused.body.detail).to.include('7 units');
      expect(bodyOf(await patch(path, { capacity: 8 }))).to.include({ remaining: 1 });
      expectProblem(await shop.order(sales[0], { quantity: 2 }), 409, 'not_enough_stock');
      bodyOf(await patch(path, { capacity: null }));
      await shop.buy(sales[0], { quantity: 2 });
    });

    it("check the item's supply again when it is raised or removed, or a sale leaves", async () => {
      const { sales, path, sku } = await concert();
      for (const capacity of [11, null]) expectProblem(await patch(path, { capacity }), 409, 'not_enough_stock');
      expectProblem(await patch(`/sales/${sales[0].id}`, { campaign: null }), 409, 'not_enough_stock');
      expectProblem(await shop.offer({ sku, quantity: 1 }), 409, 'not_enough_stock');
      expectProblem(await shop.restock(`/items/${sku}`, -1), 409, 'not_enough_stock');
      bodyOf(await shop.restock(`/items/${sku}`, 1));
      bodyOf(await patch(path, { capacity: 11 }));
    });

    it('never promise more than the supply when a sale joins as it is raised', async () => {
      await atOnce(8, async () => {
        const [{ name, path }, { sku }] = await Promise.all([campaigns.open({ capacity: 5 }), shop.item({ stock: 5 })]);
        const answers = await Promise.all([
          shop.offer({ sku, campaign: name, quantity: 10 }),
          patch(path, { capacity: 10 }),
        ]);
        expect(tally(answers).not_enough_stock).to.equal(1);
      });
    });

    it("take a sale's units along when it moves from one to another", async () => {
      const [from, to] = await Promise.all([
        campaigns.open({ capacity: 5 }, {}, {}),
        campaigns.open({ capacity: 3 }, {}),
      ]);
      const order = await shop.buy(from.sales[0], { quantity: 4 });
      expectProblem(await patch(`/sales/${order.saleId}`, { campaign: to.name }), 409, 'not_enough_stock');
      bodyOf(await patch(to.path, { capacity: 6 }));
      expect(await shop.change(from.sales[0], { campaign: to.name })).to.include({ remaining: 2 });
      expect(await campaigns.remaining(from.sales[1], to.sales[0])).to.deep.equal([5, 2]);
      bodyOf(await shop.cancel(order));
      expect(await campaigns.remaining(from.sales[1], to.sales[0])).to.deep.equal([5, 6]);
    });
  });

  describe('in one call', () => {
    it('pause and change the sales that have not ended', async () => {
      const { sales, path } = await campaigns.open({}, {}, {}, {});
      bodyOf(await shop.admin('POST', `/sales/${sales[2].id}/end`));
      const { data } = bodyOf(await patch(`${path}/sales`, { paused: true, price: 5 }));
      expect(data.map(({ id, state, price }) => [id, state, price])).to.deep.equal(
        [0, 1].map((at) => [sales[at].id, 'paused', 5]),
      );
      expectProblem(await shop.order(sales[1]), 409, 'paused');
      expect(await shop.read(`/sales/${sales[2].id}`)).to.include({ price: 1999, paused: false });
      expect(await shop.read(path)).to.include({ state: 'paused', pausedCount: 2 });
      expectInvalid(await patch(`${path}/sales`, { quantity: 3 }), 'quantity');
    });

    it('change no sale if one is refused, and name it', async () => {
      const { sales, path } = await campaigns.open({}, {}, { startsAt: secondsFromNow(600) });
      const refused = await patch(`${path}/sales`, { price: 1, endsAt: secondsFromNow(300) });
      expectInvalid(refused, 'endsAt');
      expect(refused.body.saleId).to.equal(sales[1].id);
      expect(await shop.read(`/sales/${sales[0].id}`)).to.include({ price: 1999, endsAt: null });
    });

    it('end every sale, even one that has not started, and keep the orders payable', async () => {
      const { sales, path } = await campaigns.open({}, {}, { startsAt: secondsFromNow(600) });
      const order = await shop.buy(sales[0]);
      expect(bodyOf(await shop.admin('POST', `${path}/end`))).to.include({ state: 'ended', remaining: 0 });
      for (const sale of sales) expectProblem(await shop.order(sale), 409, 'ended');
      const { endsAt } = await shop.read(`/sales/${sales[1].id}`);
      expect(bodyOf(await shop.admin('POST', `/sales/${sales[1].id}/end`))).to.include({ endsAt, state: 'ended' });
      await shop.change(sales[1], { listed: false });
      bodyOf(await shop.pay(order));
    });
  });
});
