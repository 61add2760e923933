import { expect } from 'chai';
import { settled } from '../../support/auditor.ts';
import { useCampaigns } from '../../support/campaigns.ts';
import { bodyOf, expectInvalid, expectProblem, tally } from '../../support/http.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually } from '../../support/wait.ts';

const SHIPPING = { label: 'Shipping', amount: 495 };

describe('adjustments, refunds and returns', () => {
  const { shop, campaigns } = useCampaigns();
  const typesOf = async (order) => (await shop.eventsOf(order)).map(({ type }) => type).slice(2);
  const refundsOf = async ({ id }) => (await shop.read(`/refunds?status=any&orderId=${id}`)).data;

  /** Three units at 10.00, and shipping. */
  async function paidOrder(terms = {}) {
    const sale = await shop.sale({ price: 1000, quantity: 3, limitPerBuyer: 3, ...terms });
    const order = await shop.buy(sale, { quantity: 3 });
    return { sale, order: bodyOf(await shop.pay(order, { amount: 3495, adjustments: [SHIPPING] })) };
  }

  it('records what was really charged, and refunds all of it on a cancellation', async () => {
    const { order } = await paidOrder();
    expect(order).to.deep.include({ total: 3000, amountPaid: 3495, adjustments: [SHIPPING], amountRefunded: 0 });
    bodyOf(await shop.refund(order, { amount: 500, reason: 'goodwill' }), 201);
    expect(bodyOf(await shop.transition('cancel', order))).to.include({
      amountRefunded: 3495,
      amountRefundPending: 3495,
    });
    expect((await refundsOf(order)).map(({ amount }) => amount)).to.deep.equal([500, 2995]);
  });

  it('refuses adjustments that do not add up with the figures, and takes the corrected notice', async () => {
    const order = await shop.buy(await shop.sale({ price: 1000 }));
    const adjustments = [SHIPPING, { label: 'Voucher', amount: -200 }];
    const answer = await shop.pay(order, { paymentId: order.id, amount: 1495, adjustments });
    expectProblem(answer, 422, 'wrong_amount');
    expect(answer.body.detail).to.include('1295, not 1495');
    expect(await shop.read(`/orders/${order.id}`)).to.include({ status: 'unpaid', amountPaid: 0 });
    expect(bodyOf(await shop.pay(order, { paymentId: order.id, amount: 1295, adjustments }))).to.include({
      amountPaid: 1295,
    });
  });

  it("shares a cart's adjustments among its orders, to the cent", async () => {
    const { sales } = await campaigns.open({}, { price: 1000 }, { price: 2000 }, { price: 0 });
    const cart = await campaigns.buyCart(sales);
    const { orders } = bodyOf(await campaigns.pay(cart, { amount: 3100, adjustments: [{ ...SHIPPING, amount: 100 }] }));
    expect(orders.map(({ amountPaid }) => amountPaid)).to.deep.equal([1033, 2067, 0]);
    bodyOf(await shop.refund(orders[0], { amount: 1033, quantity: 1 }), 201);
    expect(bodyOf(await campaigns.transition('cancel', cart)).orders.map(({ status }) => status)).to.deep.equal([
      'refunded',
      'cancelled',
      'cancelled',
    ]);
    expect((await shop.read(`/refunds?cartId=${cart.id}`)).data.map(({ amount }) => amount)).to.deep.equal([
      1033, 2067,
    ]);
  });

  it('keeps a free order unpaid while there is shipping to pay', async () => {
    const order = await shop.buy(await shop.sale({ price: 0, shippingRate: 495 }));
    expect(order.status).to.equal('unpaid');
    expect(bodyOf(await shop.pay(order, { amount: 495, adjustments: [SHIPPING] }))).to.include({
      status: 'paid',
      amountPaid: 495,
    });
  });

  it("sells a restocked unit of a shipped order again, within its buyer's limit", async () => {
    const { sale, order } = await paidOrder();
    bodyOf(await shop.transition('ship', order));
    expectProblem(await shop.order(sale), 409, 'sold_out');
    const refund = bodyOf(await shop.refund(order, { amount: 1000, quantity: 1, restock: true }), 201);
    expect(refund).to.include({ status: 'due', amount: 1000, paymentId: order.paymentId });
    expect(await shop.read(`/orders/${order.id}`)).to.include({
      status: 'shipped',
      refundedQuantity: 1,
      amountRefunded: 1000,
    });
    await settled(shop, sale);
    expect(await shop.read(`/items/${sale.sku}`)).to.include({ stock: 1, sold: 2 });
    await eventually(() => shop.buy(sale, { buyer: order.buyerId }));
    expect(await typesOf(order)).to.deep.equal(['order.shipped', 'order.updated', 'payment.refund_due']);
  });

  it('writes off what is not restocked from the sale, the capacity and the supply', async () => {
    const { path, sales } = await campaigns.open({ capacity: 3 }, { price: 1000, quantity: 3 });
    const sale = sales[0]!;
    const order = bodyOf(await shop.pay(await shop.buy(sale, { quantity: 3 })));
    bodyOf(await shop.refund(order, { amount: 0, quantity: 2 }), 201);
    await settled(shop, sale);
    expect(await shop.read(`/sales/${sale.id}`)).to.include({ quantity: 1, remaining: 0 });
    expect(await shop.read(path)).to.include({ capacity: 1 });
    expect(await shop.read(`/items/${sale.sku}`)).to.include({ stock: 0, sold: 1 });
    expectProblem(await shop.order(sale), 409, 'sold_out');
  });

  it('gives a restocked unit to the waiting list', async () => {
    const { sale, order } = await paidOrder({ waitlist: {} });
    const token = tokenFor('next in line');
    const { id } = bodyOf(await shop.call('POST', `/v1/sales/${sale.id}/entries`, { token }), 201);
    bodyOf(await shop.refund(order, { amount: 1000, quantity: 1, restock: true }), 201);
    expectProblem(await shop.order(sale), 409, 'sold_out');
    await eventually(async () =>
      expect(bodyOf(await shop.call('GET', `/v1/entries/${id}`, { token })).status).to.equal('won'),
    );
  });

  it('ends an order that has no unit left', async () => {
    const { order } = await paidOrder();
    bodyOf(await shop.refund(order, { amount: 3000, quantity: 3, restock: true }), 201);
    expect(await shop.read(`/orders/${order.id}`)).to.include({ status: 'refunded', amountRefunded: 3000 });
    expectProblem(await shop.transition('ship', order), 409, 'wrong_status');
    expect(await typesOf(order)).to.deep.equal(['order.refunded', 'payment.refund_due']);
  });

  it('does not refund a charged-back order a second time', async () => {
    const { order } = await paidOrder();
    expect(bodyOf(await shop.refund(order, { amount: 3495, reason: 'chargeback' }), 201).status).to.equal('refunded');
    expect(bodyOf(await shop.transition('cancel', order))).to.include({ amountRefunded: 3495, amountRefundPending: 0 });
    expect(await refundsOf(order)).to.have.length(1);
    const events = await shop.eventsOf(order);
    expect(events.filter(({ data }) => data.refund)).to.be.empty;
    expect(events.find(({ type }) => type === 'payment.refunded').data.changedRefund).to.include({
      reason: 'chargeback',
    });
  });

  it('makes one refund for a key, and never more than the payment, however requests race', async () => {
    const { order } = await paidOrder();
    const repeats = await atOnce(10, () => shop.refund(order, { amount: 495 }, 'once'));
    expect(new Set(repeats.map((answer) => bodyOf(answer, 201).id)).size).to.equal(1);
    expectProblem(await shop.refund(order, { amount: 496 }, 'once'), 422, 'key_reused');
    expect(tally(await atOnce(10, () => shop.refund(order, { amount: 1000 })))).to.deep.equal({
      201: 3,
      refund_too_large: 7,
    });
  });

  it('refuses too much money or too many units with the figures, and changes nothing', async () => {
    const { sale, order } = await paidOrder();
    for (const [json, figure] of [
      [{ amount: 3496 }, '3495'],
      [{ amount: 1, quantity: 4 }, 'holds 3'],
    ] as const) {
      const answer = await shop.refund(order, json);
      expectProblem(answer, 422, 'refund_too_large');
      expect(answer.body.detail).to.include(figure);
    }
    expectInvalid(await shop.refund(order, { amount: 0 }), 'amount');
    expectInvalid(await shop.refund(order, { amount: 9.5, reason: 'other' }), 'amount', 'reason');
    expectProblem(await shop.refund(await shop.buy(await shop.sale()), { amount: 1 }), 409, 'wrong_status');
    expect(await shop.read(`/orders/${order.id}`)).to.deep.equal(order);
    expect((await shop.read(`/sales/${sale.id}`)).quantity).to.equal(3);
  });

  it('shows a buyer their own refunds, and nobody else', async () => {
    const { order } = await paidOrder();
    const { id } = bodyOf(await shop.refund(order, { amount: 100 }), 201);
    const money = (buyer) => shop.call('GET', `/v1/orders/${order.id}/money`, { token: tokenFor(buyer) });
    expect(bodyOf(await money(order.buyerId)).refunds[0]).to.include({ amount: 100, refundedAt: null });
    bodyOf(await shop.admin('POST', `/refunds/${id}/complete`));
    expect(bodyOf(await money(order.buyerId)).refunds[0].refundedAt).to.be.a('string');
    expectProblem(await money('another'), 404, 'not_found');
  });

  it('merges shipping details from the payment, the shipment and a correction', async () => {
    const order = await shop.buy(await shop.sale());
    bodyOf(await shop.pay(order, { shipping: { name: '=Recipient', address: { street: 'Street 1', zip: '01234' } } }));
    bodyOf(await shop.transition('ship', order, { shipping: { carrier: 'DHL', trackingNumber: '1' } }));
    const patch = (json) => shop.admin('PATCH', `/orders/${order.id}`, json);
    const correction = { shipping: { trackingNumber: ' 002 ', carrier: null }, shopMetadata: { note: 'secret' } };
    await patch(correction).then(bodyOf);
    await patch(correction).then(bodyOf);
    expectInvalid(await patch({ shipping: { trackingUrl: 'javascript:alert(1)' } }), 'shipping.trackingUrl');

    const shown = bodyOf(await shop.call('GET', `/v1/orders/${order.id}`, { token: tokenFor(order.buyerId) }));
    expect(shown.shipping).to.deep.equal({
      name: '=Recipient',
      address: { street: 'Street 1', zip: '01234' },
      trackingNumber: '002',
    });
    expect(shown).not.to.have.property('shopMetadata');
    const events = (await shop.eventsOf(order)).slice(2);
    expect(events.map(({ type, data }) => [type, data.shipping.trackingNumber])).to.deep.equal([
      ['order.shipped', '1'],
      ['order.updated', '002'],
    ]);
    const csv = await shop.admin('GET', `/orders?saleId=${order.saleId}`, undefined, {
      headers: { accept: 'text/csv' },
    });
    expect(csv.body).to.include('trackingNumber').and.include("'=Recipient").and.include('Street 1, 01234');
  });
});
