import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { bodyOf, expectInvalid, expectProblem, tally } from '../../support/http.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';

describe('placing a cart', () => {
  const { shop, campaigns } = useCampaigns({ broker: 'rocketmq' });

  function expectRefusedFor(answer, status: number, code: string, sale: { id: string }) {
    expectProblem(answer, status, code);
    expect(answer.body.saleId).to.equal(sale.id);
  }

  it('makes an order for each line through the pipeline, with one key and the shortest time to pay', async () => {
    const { sales } = await campaigns.open({}, { price: 100 }, { price: 0, payWithinSeconds: 300 });
    const cart = await campaigns.buyCart(
      [
        [sales[1], 3],
        [sales[0], 2],
      ],
      { buyer: 'ann', key: 'k', metadata: { gift: true } },
    );
    expect(cart).to.include({ status: 'unpaid', total: 200, currency: 'USD', buyerId: 'ann', idempotencyKey: 'k' });
    expect(Date.parse(cart.payBy) - Date.parse(cart.createdAt)).to.equal(300_000);
    expect(cart.orders.map(({ saleId, quantity }) => [saleId, quantity])).to.deep.equal([
      [sales[1].id, 3],
      [sales[0].id, 2],
    ]);
    for (const order of cart.orders) {
      expect(order).to.deep.include({ cartId: cart.id, status: 'unpaid', payBy: cart.payBy, metadata: { gift: true } });
      await eventually(async () => expect(await shop.read(`/items/${order.sku}`)).to.include({ sold: order.quantity }));
      expect((await shop.read(`/stock-logs?saleId=${order.saleId}`)).data[0]).to.include({
        quantity: order.quantity,
        salesAppliedBy: 'consumer',
      });
    }
    const { data } = await shop.read('/events?limit=1000');
    expect(data.filter((event) => event.data.cartId === cart.id).map((event) => event.data)).to.deep.equal(cart.orders);
  });

  it('shows a cart to its buyer alone', async () => {
    const { sales } = await campaigns.open({}, {}, {});
    const cart = await campaigns.buyCart(sales, { key: 'mine' });
    const read = (path: string, buyer = cart.buyerId) =>
      shop.call('GET', `/v1/carts${path}`, { token: tokenFor(buyer) });
    expect(bodyOf(await read(`/${cart.id}`))).to.deep.equal(cart);
    expect(bodyOf(await read('?idempotencyKey=mine')).data).to.deep.equal([cart]);
    expect(bodyOf(await read('?idempotencyKey=other')).data).to.deep.equal([]);
    expect(bodyOf(await read('?idempotencyKey=mine', 'eve')).data).to.deep.equal([]);
    expectProblem(await read(`/${cart.id}`, 'eve'), 404, 'not_found');
    expectProblem(await campaigns.cancel({ ...cart, buyerId: 'eve' }), 404, 'not_found');
  });

  it('gives one cart to a key, on any instance and in any order of its lines', async () => {
    const { sales } = await campaigns.open({ capacity: 2 }, {}, {});
    const answers = await atOnce(20, (index) =>
      campaigns.buyCart(index % 3 ? sales : sales.toReversed(), { buyer: 'bo', key: 'k' }),
    );
    for (const cart of answers) expect(cart).to.deep.equal(answers[0]);
  });

  it('refuses the same key with other lines, in any campaign, and between carts and single orders', async () => {
    const [{ sales }, other] = await Promise.all([campaigns.open({}, {}, {}, {}), campaigns.open({}, {})]);
    const same = { buyer: randomUUID(), key: 'k' };
    await campaigns.buyCart([sales[0], sales[1]], same);
    for (const lines of [[sales[0]], sales, [sales[0], [sales[1], 2]], [sales[2]], other.sales] as any) {
      expectProblem(await campaigns.cart(lines, same), 422, 'key_reused');
    }
    expectProblem(await shop.order(sales[0], same), 422, 'key_reused');
    await shop.buy(sales[0], { ...same, key: 'single' });
    expectProblem(await campaigns.cart([sales[2], sales[0]], { ...same, key: 'single' }), 422, 'key_reused');
  });

  it('lets one of two campaigns have a key that is sent to both at once', async () => {
    const both = await atOnce(2, () => campaigns.open({}, { quantity: 50 }));
    await atOnce(20, async () => {
      const same = { buyer: randomUUID(), key: 'k' };
      const answers = await atOnce(2, (index) =>
        campaigns.cart(both[index].sales, { ...same, via: shop.instances[index] }),
      );
      expect(tally(answers)).to.deep.equal({ 201: 1, key_reused: 1 });
    });
  });

  it('names the line that cannot be in the cart', async () => {
    const [{ sales }, other, lone] = await Promise.all([
      campaigns.open({}, {}, { currency: 'EUR' }, { rehearsal: true }),
      campaigns.open({}, {}),
      shop.sale(),
    ]);
    for (const second of [sales[0], sales[1], sales[2], other.sales[0], lone])
      expectInvalid(await campaigns.cart([sales[0], second]), 'lines.1.saleId');
    expectInvalid(await campaigns.cart([lone]), 'lines.0.saleId');
    expectInvalid(await campaigns.cart([sales[0], [sales[1], 0]]), 'lines.1.quantity');
    expectInvalid(await campaigns.cart([]), 'lines');
    expectInvalid(await campaigns.cart(Array.from({ length: 21 }, () => ({ id: randomUUID() }))), 'lines.20');
    const dear = await campaigns.open({}, ...[0, 1].map(() => ({ price: 2 ** 52, quantity: 1 })));
    expectInvalid(await campaigns.cart(dear.sales), 'lines.1.saleId');
    expect(await campaigns.remaining(...sales)).to.deep.equal([10, 10, 10]);
  });

  it('takes nothing if any line is refused, and names its sale', async () => {
    const { sales } = await campaigns.open(
      {},
      {},
      { quantity: 1 },
      { paused: true },
      { startsAt: secondsFromNow(600) },
      { requireClaims: { a: 1 } },
      { gate: {} },
    );
    const [plenty, scarce, paused, upcoming, members, gated] = sales;
    const missing = { id: randomUUID() };
    expectRefusedFor(await campaigns.cart([plenty, [scarce, 2]]), 409, 'not_enough_stock', scarce);
    expectRefusedFor(
      await campaigns.cart([plenty, [scarce, 1, { expectedPrice: 1998 }]]),
      409,
      'price_changed',
      scarce,
    );
    expectRefusedFor(await campaigns.cart([plenty, paused]), 409, 'paused', paused);
    expectRefusedFor(await campaigns.cart([plenty, upcoming]), 409, 'not_started', upcoming);
    expectRefusedFor(await campaigns.cart([plenty, members]), 403, 'not_eligible', members);
    expectRefusedFor(await campaigns.cart([plenty, gated]), 403, 'pass_required', gated);
    expectRefusedFor(await campaigns.cart([plenty, missing]), 404, 'not_found', missing);
    await shop.buy(scarce);
    expectRefusedFor(await campaigns.cart([plenty, scarce]), 409, 'sold_out', scarce);
    expect(await campaigns.remaining(plenty)).to.deep.equal([10]);
  });

  it('counts its lines together against the capacity, and against each limit from the strictest', async () => {
    const {
      sales: [vip, standard],
    } = await campaigns.open({ capacity: 7 }, { limitPerBuyer: 2 }, { limitPerBuyer: 6 });
    expectRefusedFor(
      await campaigns.cart([
        [standard, 5],
        [vip, 2],
      ]),
      409,
      'limit_reached',
      standard,
    );
    expectRefusedFor(await campaigns.cart([standard, [vip, 3]]), 409, 'limit_reached', vip);
    await campaigns.buyCart([
      [standard, 4],
      [vip, 2],
    ]);
    expectProblem(await campaigns.cart([standard, vip]), 409, 'not_enough_stock');
  });

  it('sells a crowd of overlapping carts and single orders exactly the capacity', async () => {
    const { sales, path } = await campaigns.open({ capacity: 25 }, {}, {}, {});
    const answers = await atOnce(120, (index) =>
      index % 4
        ? campaigns.cart([sales[index % 3], sales[(index + 1 + (index % 2)) % 3]])
        : shop.order(sales[index % 3]),
    );
    const won = answers.filter(({ status }) => status === 201).flatMap(({ body }) => body.orders ?? [body]);
    expect(['201', 'sold_out', 'not_enough_stock']).to.include.members(Object.keys(tally(answers)));
    expect((await shop.read(`/orders?campaign=${path.split('/')[2]}`)).data.map(({ id }) => id)).to.have.members(
      won.map(({ id }) => id),
    );
    for (const sale of sales) while ((await shop.order(sale)).status === 201) won.push(sale);
    expect(won).to.have.length(25);
  });

  it('is paid at once if it is free as a whole', async () => {
    const { sales } = await campaigns.open({}, { price: 0 }, { price: 0 });
    const cart = await campaigns.buyCart(sales);
    expect([cart, ...cart.orders].map(({ status }) => status)).to.deep.equal(['paid', 'paid', 'paid']);
    expect(bodyOf(await campaigns.pay(cart)).status).to.equal('paid');
  });

  it('answers a poll with the cart, or with the refusal and its sale', async () => {
    const { sales } = await campaigns.open({}, { limitPerBuyer: 2 }, { limitPerBuyer: 2 });
    async function poll() {
      const queued = await campaigns.cart(sales, {
        buyer: 'cy',
        headers: { prefer: 'respond-async' },
        via: shop.instances[0],
      });
      bodyOf(queued, 202);
      return eventually(async () => {
        const polled = bodyOf(
          await shop.call('GET', queued.headers.location!, { token: tokenFor('cy'), via: shop.instances[1] }),
        );
        expect(polled.status).not.to.equal('queued');
        return polled;
      });
    }
    expect((await poll()).cart.orders).to.have.length(2);
    expect(await poll()).to.deep.equal({ status: 'refused', code: 'limit_reached', saleId: sales[0].id });
  });

  it('sends the whole reply of twenty lines with the largest metadata', async () => {
    const { sales } = await campaigns.open({}, ...Array.from({ length: 20 }, () => ({ limitPerBuyer: 20 })));
    const metadata = 'é'.repeat(20).padEnd(4000, 'x');
    const { orders } = await campaigns.buyCart(sales, { metadata });
    expect(orders.map((order) => order.metadata)).to.deep.equal(sales.map(() => metadata));
  });
});
