import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { bodyOf, expectProblem, tally } from '../../support/http.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';

describe("a cart's transitions", () => {
  const { shop, campaigns } = useCampaigns();

  /** A cart of 2 × 100, a free line, and 1 × 333. */
  async function place(terms = {}) {
    const campaign = await campaigns.open({ capacity: 4, ...terms }, { price: 100 }, { price: 0 }, { price: 333 });
    const { sales } = campaign;
    return { ...campaign, cart: await campaigns.buyCart([[sales[0], 2], sales[1], sales[2]]) };
  }

  const statusesOf = async ({ id }) => (await shop.read(`/carts/${id}`)).orders.map(({ status }) => status).join();
  const paymentsOf = async ({ id }) =>
    (await shop.read(`/payments?cartId=${id}`)).data.map(({ amount, status }) => `${amount} ${status}`);

  it('splits one payment over its orders, however often it is reported', async () => {
    const { cart } = await place();
    const paymentId = randomUUID();
    for (const answer of await atOnce(6, () => campaigns.pay(cart, { paymentId }))) {
      expect(bodyOf(answer).orders.map((order) => [order.status, order.paymentId])).to.deep.equal([
        ['paid', paymentId],
        ['paid', null],
        ['paid', paymentId],
      ]);
    }
    expect(await paymentsOf(cart)).to.have.members(['200 accepted', '333 accepted']);
    const other = await place();
    expectProblem(await campaigns.pay(other.cart, { paymentId }), 409, 'payment_reused');
    expectProblem(await shop.pay(await shop.buy(await shop.sale()), { paymentId }), 409, 'payment_reused');
  });

  it('lets a paymentId that is sent for two carts at once pay one', async () => {
    await atOnce(5, async () => {
      const [paymentId, both] = [randomUUID(), await atOnce(2, () => place())];
      expect(tally(await atOnce(2, (index) => campaigns.pay(both[index].cart, { paymentId })))).to.deep.equal({
        200: 1,
        payment_reused: 1,
      });
    });
  });

  it('records a wrong amount as unmatched until the right one follows, and a second payment as one refund', async () => {
    const { cart } = await place();
    const paymentId = randomUUID();
    expectProblem(await campaigns.pay(cart, { paymentId, amount: 200 }), 422, 'wrong_amount');
    expect(await paymentsOf(cart)).to.deep.equal(['200 unmatched']);
    bodyOf(await campaigns.pay(cart, { paymentId }));
    expectProblem(await campaigns.pay(cart), 409, 'refund_due');
    expect(await paymentsOf(cart)).to.have.members(['200 accepted', '333 accepted', '533 refund_due']);
  });

  it('keeps a payment for a cart that does not exist', async () => {
    const unknown = { id: randomUUID(), total: 5 };
    expectProblem(await campaigns.pay(unknown), 404, 'not_found');
    expect(await paymentsOf(unknown)).to.deep.equal(['5 unmatched']);
  });

  it('lets no order change by itself before it is paid, and keeps such a payment as unmatched', async () => {
    const { cart } = await place();
    const [order, free] = cart.orders;
    const answers = [
      await shop.pay(order),
      await shop.pay(free),
      await shop.cancel(order),
      await shop.transition('cancel', order),
      await shop.transition('extend', order, { payBy: secondsFromNow(3600) }),
    ];
    for (const answer of answers) expectProblem(answer, 409, 'wrong_status');
    expect(answers[0].body.detail).to.include(cart.id);
    expect(await statusesOf(cart)).to.equal('unpaid,unpaid,unpaid');
    expect(await paymentsOf(cart)).to.deep.equal(['200 unmatched']);
  });

  it('ships and refunds each order on its own once it is paid', async () => {
    const { cart, path } = await place();
    const paymentId = randomUUID();
    bodyOf(await campaigns.pay(cart, { paymentId }));
    expectProblem(await campaigns.cancel(cart), 409, 'wrong_status');
    bodyOf(await shop.transition('cancel', cart.orders[0]));
    bodyOf(await shop.transition('ship', cart.orders[2]));
    expectProblem(await campaigns.transition('cancel', cart), 409, 'wrong_status');
    expect(await statusesOf(cart)).to.equal('cancelled,paid,shipped');
    expect(await paymentsOf(cart)).to.have.members(['200 refund_due', '333 accepted']);
    expect(bodyOf(await campaigns.pay(cart, { paymentId })).status).to.equal('paid');
    expect(await shop.read(path)).to.include({ remaining: 2, unpaid: 0 });
  });

  it('is cancelled whole by an operator who expects its status, also on a repeat', async () => {
    const { cart } = await place();
    bodyOf(await campaigns.pay(cart));
    expectProblem(await campaigns.transition('cancel', cart, { expectedStatus: 'unpaid' }), 409, 'wrong_status');
    for (const metadata of [{ a: 1 }, { b: 2 }])
      bodyOf(await campaigns.transition('cancel', cart, { expectedStatus: 'paid', metadata }));
    expect((await shop.read(`/carts/${cart.id}`)).orders[2]).to.deep.include({
      status: 'cancelled',
      shopMetadata: { a: 1, b: 2 },
    });
    expect(await paymentsOf(cart)).to.have.members(['200 refund_due', '333 refund_due']);
  });

  it('is extended together, and cancelled together by its buyer', async () => {
    const { cart, sales } = await place();
    const payBy = secondsFromNow(3600);
    expect(
      bodyOf(await campaigns.transition('extend', cart, { payBy })).orders.map((order) => order.payBy),
    ).to.deep.equal([payBy, payBy, payBy]);
    for (const answer of await atOnce(2, () => campaigns.cancel(cart)))
      expect(bodyOf(answer).status).to.equal('cancelled');
    expect(await campaigns.remaining(...sales)).to.deep.equal([4, 4, 4]);
    expectProblem(await campaigns.pay(cart), 409, 'refund_due');
    expect(await paymentsOf(cart)).to.deep.equal(['533 refund_due']);
  });

  it('takes all of its units again for a late payment, or none', async () => {
    const { cart, sales } = await place();
    await campaigns.expire(cart);
    const rival = await shop.buy(sales[0]);
    expectProblem(await campaigns.pay(cart), 409, 'refund_due');
    expect(await statusesOf(cart)).to.equal('expired,expired,expired');
    bodyOf(await shop.cancel(rival));
    bodyOf(await campaigns.pay(cart));
    expect(await campaigns.remaining(...sales)).to.deep.equal([0, 0, 0]);
  });

  it("judges a late payment after the end by the items' supplies", async () => {
    const { cart, sales, path } = await place();
    await campaigns.expire(cart);
    bodyOf(await shop.admin('POST', `${path}/end`));
    const leftovers = await shop.sale({ sku: sales[2].sku, quantity: 10 });
    expectProblem(await campaigns.pay(cart), 409, 'refund_due');
    bodyOf(await shop.restock(`/sales/${leftovers.id}`, -1));
    bodyOf(await campaigns.pay(cart));
  });

  it('does not expire while an outage excuses any of its orders, or its payment', async () => {
    for (const excuse of [
      ({ orders }) => ['sale', orders[2].saleId],
      ({ orders }) => ['order', orders[1].id],
      ({ id }) => ['payment', id],
    ] as any[]) {
      const [{ cart }, other] = await atOnce(2, () => place());
      await shop.sql('INSERT INTO outages VALUES (?, UTC_TIMESTAMP(3), UTC_TIMESTAMP(3))', excuse(cart));
      await shop.fallDue(...cart.orders);
      await campaigns.expire(other.cart);
      expect(await statusesOf(cart)).to.equal('unpaid,unpaid,unpaid');
      await shop.sql('DELETE FROM outages');
      await eventually(async () => expect(await statusesOf(cart)).to.equal('expired,expired,expired'));
    }
  });
});
