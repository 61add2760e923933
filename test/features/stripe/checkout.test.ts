import { expect } from 'chai';
import { Doorbuster } from '../../../src/client/index.ts';
import { bodyOf, expectInvalid, expectProblem } from '../../support/http.ts';
import { useStripe } from '../../support/stripe.ts';
import { signatureOf } from '../../support/stripe-stand-in.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually } from '../../support/wait.ts';

describe('Stripe Checkout', () => {
  const { shop, campaigns, stripe, ledger, checkOut, openPage, expectOrder, paidOrder, expectRefunds } = useStripe();
  const newOrder = async (terms = {}) => shop.buy(await shop.sale(terms));
  const moneyOf = async ({ id, buyerId }) =>
    bodyOf(await shop.call('GET', `/v1/orders/${id}/money`, { token: tokenFor(buyerId) }));
  const withoutWebhooks = () => Object.assign(stripe, { onEvent: () => {} });

  it('takes a payment with shipping and an address', async () => {
    const order = await paidOrder({ shippingRate: 495, shippingCountries: ['de', 'AT'] });
    expect(order).to.deep.include({ amountPaid: 6492, adjustments: [{ label: 'Shipping', amount: 495 }] });
    expect(order.shipping).to.include({ name: 'Buyer One', email: 'buyer@example.com' });
    expect(order.shipping.address).to.include({ postalCode: '01234', country: 'DE' });
    expect((await shop.read(`/payments?orderId=${order.id}`)).data[0]).to.include({
      provider: 'stripe',
      status: 'accepted',
    });
    expectProblem(await checkOut(order), 409, 'wrong_status');
  });

  it('gives all who press Pay for one order the same page, and other buyers none', async () => {
    const order = await newOrder();
    const before = ledger.sessions.size;
    const urls = await atOnce(8, async () => bodyOf(await checkOut(order)).url);
    const client = new Doorbuster({ url: shop.instances[1]!.url, token: tokenFor(order.buyerId) });
    expect(new Set([...urls, await client.checkout(order.id)]).size).to.equal(1);
    expect(ledger.sessions.size).to.equal(before + 1);
    expectProblem(await checkOut({ ...order, buyerId: 'another' }), 404, 'not_found');
  });

  it('charges a cart once, with its highest shipping rate and the countries of all its sales', async () => {
    const { sales } = await campaigns.open(
      {},
      { price: 1000, shippingRate: 300, shippingCountries: ['US', 'CA'], options: { Size: '42' } },
      { price: 3000, shippingRate: 400, shippingCountries: ['CA'] },
      { shippingCountries: ['JP'] },
    );
    expectProblem(await checkOut(await campaigns.buyCart(sales)), 409, 'not_payable');
    const cart = await campaigns.buyCart(sales.slice(0, 2));
    expectProblem(await checkOut(cart.orders[0]), 409, 'wrong_status');
    const page = await openPage(cart);
    expect(page.request.line_items[0].price_data.product_data.name).to.equal('Kettle (42)');
    ledger.pay(page.id);
    await expectOrder(cart.orders[0], { status: 'paid', amountPaid: 1100 });
    expect((await expectOrder(cart.orders[1], { amountPaid: 3300 })).shipping.address.country).to.equal('CA');
  });

  it("sends the buyer back only to the shop's own pages", async () => {
    const order = await newOrder();
    expectInvalid(await checkOut(order, { returnUrl: 'https://elsewhere.example/' }), 'returnUrl');
    const { request } = await openPage(order, { returnUrl: '/thanks?a=1' });
    expect(request.success_url).to.equal(`${shop.settings.PUBLIC_URL}/thanks?a=1&paid=${order.id}`);
  });

  it('ends the page when its order expires or is cancelled', async () => {
    const orders = [await newOrder(), await newOrder()];
    const pages = await Promise.all(orders.map((order) => openPage(order)));
    await shop.expire(orders[0]);
    bodyOf(await shop.cancel(orders[1]));
    await eventually(() => expect(pages.map(({ status }) => status)).to.deep.equal(['expired', 'expired']), 5000);
  });

  it('holds no stock for a payment that settles later, and treats it as late', async () => {
    const sale = await shop.sale({ quantity: 1 });
    const order = await shop.buy(sale);
    const page = await openPage(order);
    const paymentId = ledger.pay(page.id, { later: true });
    await eventually(async () => expect((await moneyOf(order)).paymentPending).to.equal(true));
    expectProblem(await checkOut(order), 409, 'payment_pending');
    await shop.expire(order);
    await eventually(() => shop.buy(sale));
    ledger.settle(page.id, true);
    await expectRefunds(order, [['expired', 'refunded', 1999]]);
    expect(ledger.repaid(paymentId)).to.equal(1999);
    expect(await moneyOf(order)).to.include({ paymentPending: false });
    expect((await shop.eventsOf(order)).map(({ type }) => type)).to.deep.equal([
      'order.created',
      'order.expired',
      'payment.refunded',
    ]);
  });

  it('offers a new page after a payment has failed to settle, whatever order the webhooks come in', async () => {
    const order = await newOrder();
    const page = await openPage(order);
    withoutWebhooks();
    ledger.pay(page.id, { later: true });
    ledger.settle(page.id, false);
    for (const event of ledger.events.slice(-2).reverse()) bodyOf(await stripe.deliver(event));
    expect((await openPage(order)).id).not.to.equal(page.id);
  });

  it('records a payment once, however often its webhook comes', async () => {
    const order = await newOrder();
    const page = await openPage(order);
    withoutWebhooks();
    ledger.pay(page.id);
    const event = ledger.events.at(-1);
    (await atOnce(6, () => stripe.deliver(event))).map((answer) => bodyOf(answer));
    expect((await shop.read(`/payments?orderId=${order.id}`)).data).to.have.length(1);
    expect((await shop.eventsOf(order)).map(({ type }) => type)).to.deep.equal(['order.created', 'order.paid']);
  });

  it('finds a payment whose webhook never came', async () => {
    const order = await newOrder();
    withoutWebhooks();
    ledger.pay((await openPage(order)).id);
    await shop.sql('UPDATE checkouts SET next_check_at = UTC_TIMESTAMP(3) WHERE purchase_id = ?', order.id);
    await expectOrder(order, { status: 'paid' });
  });

  it('refuses a bad signature, and ignores what is not ours', async () => {
    const order = await newOrder();
    const page = {
      ...(await openPage(order)),
      status: 'complete',
      payment_status: 'paid',
      payment_intent: 'pi_forged',
    };
    const eventOf = (object) => ({ type: 'checkout.session.completed', data: { object } });
    const raw = JSON.stringify(eventOf(page));
    const post = (body, signature) =>
      shop.call('POST', '/v1/stripe/events', { raw: body, headers: { 'stripe-signature': signature } });
    for (const signature of [
      undefined,
      'nonsense',
      signatureOf(raw, { secret: 'other' }),
      signatureOf(raw, { at: Date.now() - 400_000 }),
      signatureOf(`${raw} `),
    ]) {
      expectInvalid(await post(raw, signature), 'Stripe-Signature');
    }
    for (const object of [
      { ...page, metadata: { ...page.metadata, doorbuster: 'another' } },
      { ...page, metadata: null },
      { object: 'invoice', lines: 'x'.repeat(100_000) },
    ]) {
      bodyOf(await stripe.deliver(eventOf(object)));
    }
    expect(await shop.read(`/orders/${order.id}`)).to.include({ status: 'unpaid' });
    expect((await shop.read('/payments?paymentId=pi_forged')).data).to.be.empty;
  });

  it("follows Stripe's minor units and minimum amounts", async () => {
    for (const [currency, price, atStripe] of [
      ['ISK', 500, 150_000],
      ['MGA', 500_000, 15_000],
      ['JPY', 500, 1500],
    ] as const) {
      const order = await paidOrder({ currency, price });
      expect([order.amountPaid, ledger.intents.get(order.paymentId).amount]).to.deep.equal([3 * price, atStripe]);
      bodyOf(await shop.refund(order, { amount: price }), 201);
      await eventually(() => expect(ledger.repaid(order.paymentId)).to.equal(atStripe / 3));
    }
    expectInvalid(await shop.refund(await paidOrder({ currency: 'KWD', price: 5120 }), { amount: 5 }), 'amount');
    for (const [terms, words] of [
      [{ currency: 'KWD', price: 5125 }, 'multiples of 10'],
      [{ price: 20 }, 'below the smallest'],
    ] as const) {
      const answer = await checkOut(await newOrder(terms));
      expectProblem(answer, 409, 'not_payable');
      expect(answer.body.detail).to.include(words);
    }
  });

  it('says to try again while Stripe fails or limits us, and then gives a page', async () => {
    const order = await newOrder();
    for (const [fault, code] of [
      [500, 'unavailable'],
      ['lost', 'unavailable'],
      [429, 'overloaded'],
    ] as const) {
      stripe.faultOf = () => fault;
      expectProblem(await checkOut(order), 503, code);
      await newOrder();
    }
    stripe.faultOf = () => undefined;
    ledger.pay((await openPage(order)).id);
    await expectOrder(order, { status: 'paid' });
  });

  it('needs no page once the shipping rate of a free order has been removed', async () => {
    const sale = await shop.sale({ price: 0, shippingRate: 495 });
    const order = await shop.buy(sale);
    await shop.change(sale, { shippingRate: 0 });
    expect(bodyOf(await checkOut(order)).url).to.equal(`${shop.settings.PUBLIC_URL}/#/orders`);
    await expectOrder(order, { status: 'paid', amountPaid: 0 });
  });
});
