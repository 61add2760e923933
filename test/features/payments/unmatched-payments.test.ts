import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { audit } from '../../support/auditor.ts';
import { useDeployment } from '../../support/deployment.ts';
import { bodyOf, expectInvalid, expectProblem, tally } from '../../support/http.ts';
import { follow, refundsOf, reread } from '../../support/orders.ts';
import { atOnce, eventually } from '../../support/wait.ts';

describe('every payment that is reported', () => {
  const shop = useDeployment({ broker: 'embedded' });
  const listed = async (query: string) => (await shop.read(`/payments?${query}`)).data;
  const refund = (payment) => shop.admin('POST', `/payments/${payment.id}/refund`);
  let [cursor, paymentId] = ['0', ''];
  beforeEach(async () => {
    cursor = (await follow(shop, cursor)).next;
    paymentId = randomUUID();
  });
  const paymentEvents = async () =>
    (await follow(shop, cursor)).events.filter(({ type }) => type.startsWith('payment'));

  describe('belongs to one order', () => {
    it('when it is reported for orders of many sales at once, on two instances', async () => {
      const sales = await atOnce(4, () => shop.sale());
      for (let round = 0; round < 5; round++) {
        const orders = await Promise.all(sales.map((sale) => shop.buy(sale)));
        const answers = await Promise.all(orders.map((order) => shop.pay(order, { paymentId: paymentId + round })));
        expect(tally(answers)).to.deep.equal({ 200: 1, payment_reused: 3 });
        const paid = answers.find(({ status }) => status === 200)!.body;
        expect(await listed(`paymentId=${paymentId + round}`)).to.have.lengthOf(1);
        for (const { body } of answers.filter(({ status }) => status === 409)) expect(body.detail).to.include(paid.id);
      }
      for (const sale of sales) await audit(shop, sale);
    });

    it("when it is reported for a buyer's expired order and their new one, whichever comes first", async () => {
      for (const lateFirst of [true, false]) {
        const sale = await shop.sale();
        const old = await shop.expire(await shop.buy(sale, { buyer: 'A' }));
        const fresh = await shop.buy(sale, { buyer: 'A' });
        const [first, second] = lateFirst ? [old, fresh] : [fresh, old];
        const notice = { paymentId: paymentId + lateFirst };
        expect((await shop.pay(first, notice)).status).to.equal(lateFirst ? 409 : 200);
        expectProblem(await shop.pay(second, notice), 409, 'payment_reused');
        const [payment, ...others] = await listed(`paymentId=${notice.paymentId}`);
        expect(payment).to.include({ orderId: first.id, status: lateFirst ? 'refund_due' : 'accepted' });
        expect(others).to.be.empty;
      }
    });
  });

  describe('is listed as unmatched', () => {
    it('once, with one event, if its amount is wrong', async () => {
      const sale = await shop.sale({ price: 1000 });
      const order = await shop.buy(sale);
      expect(tally(await atOnce(4, () => shop.pay(order, { paymentId, amount: 1495 })))).to.deep.equal({
        wrong_amount: 4,
      });
      const [payment, ...others] = await listed(`status=unmatched&orderId=${order.id}`);
      expect(payment).to.include({ paymentId, amount: 1495, currency: 'USD', status: 'unmatched' });
      expect(others).to.be.empty;
      expect((await paymentEvents()).map(({ type, data }) => [type, data])).to.deep.equal([
        ['payment.unmatched', { ...order, payment }],
      ]);
      await shop.expire(order);
      expect(await listed(`orderId=${order.id}`), 'it outlives the order').to.deep.equal([payment]);
      expect(await audit(shop, sale)).to.equal(0);
    });

    it('if its order does not exist, and can then be refunded', async () => {
      const id = randomUUID();
      expectProblem(await shop.pay({ id, total: 500 }, { paymentId }), 404, 'not_found');
      const [payment] = await listed(`paymentId=${paymentId}`);
      expect(payment).to.include({ orderId: id, amount: 500, currency: null, status: 'unmatched' });
      bodyOf(await refund(payment));
      expect(await refundsOf(shop, { id })).to.have.lengthOf(1);
      expect((await paymentEvents()).map(({ type, data }) => [type, data.id])).to.deep.equal([
        ['payment.unmatched', id],
        ['payment.refund_due', id],
      ]);
    });

    it('until a notice with its paymentId, for any order, replaces it', async () => {
      const [wrong, right] = [await shop.buy(await shop.sale()), await shop.buy(await shop.sale({ price: 700 }))];
      expectProblem(await shop.pay(wrong, { paymentId, amount: 700 }), 422, 'wrong_amount');
      const before = await paymentEvents();
      expect(bodyOf(await shop.pay(right, { paymentId }))).to.include({ status: 'paid', paymentId });
      expectProblem(await shop.pay(wrong, { paymentId, amount: 700 }), 409, 'payment_reused');
      const [payment, ...others] = await listed(`paymentId=${paymentId}`);
      expect(payment).to.include({ orderId: right.id, status: 'accepted' });
      expect(others).to.be.empty;
      expectProblem(await refund(payment), 409, 'wrong_status');
      expect(await paymentEvents(), 'the event stays as it was').to.deep.equal(before);
    });

    it('until its refund is made due, after which it pays for nothing', async () => {
      const order = await shop.buy(await shop.sale());
      await shop.pay(order, { paymentId, amount: 1 });
      const [payment] = await listed(`paymentId=${paymentId}`);
      for (const answer of await atOnce(3, () => refund(payment))) expect(bodyOf(answer).status).to.equal('refund_due');
      expect(await refundsOf(shop, order)).to.have.lengthOf(1);
      const [due] = await refundsOf(shop, order);
      expect(due).to.include({ paymentId, amount: 1, reason: 'unmatched' });
      expectProblem(await shop.pay(order, { paymentId }), 409, 'refund_due');
      bodyOf(await shop.admin('POST', `/refunds/${due.id}/complete`));
      expect(bodyOf(await refund(payment)).status).to.equal('refunded');
      expect((await paymentEvents()).map(({ type }) => type)).to.deep.equal([
        'payment.unmatched',
        'payment.refund_due',
      ]);
      expect(await reread(shop, order)).to.include({ status: 'unpaid' });
    });

    it('and is then kept or refunded, never both, when its correction and its refund race', async () => {
      const sale = await shop.sale({ quantity: 20 });
      await atOnce(20, async (index) => {
        const [order, notice] = [await shop.buy(sale), { paymentId: paymentId + index }];
        await shop.pay(order, { ...notice, amount: 1 });
        const [payment] = await listed(`orderId=${order.id}`);
        const answers = await Promise.all([shop.pay(order, notice), refund(payment)]);
        const outcome = [...answers.map(({ status }) => status), (await listed(`orderId=${order.id}`))[0].status];
        expect(outcome).to.be.deep.oneOf([
          [200, 409, 'accepted'],
          [409, 200, 'refund_due'],
        ]);
      });
    });
  });

  it('stays accepted when a later notice gives it another amount', async () => {
    const order = await shop.buy(await shop.sale());
    bodyOf(await shop.pay(order, { paymentId }));
    expectProblem(await shop.pay(order, { paymentId, amount: 5 }), 422, 'wrong_amount');
    expect((await listed(`orderId=${order.id}`)).map(({ status, amount }) => [status, amount])).to.deep.equal([
      ['accepted', order.total],
    ]);
    expectInvalid(await shop.admin('GET', '/payments?status=paid'), 'status');
  });

  describe('for a free order', () => {
    it('is not needed: the order is paid at once, with both events, and never expires', async () => {
      const sale = await shop.sale({ price: 0, payWithinSeconds: 1 });
      const order = await shop.buy(sale, { buyer: 'A', key: 'key' });
      expect(order).to.include({ status: 'paid', total: 0, paidAt: order.createdAt, paymentId: null });
      expect(await shop.buy(sale, { buyer: 'A', key: 'key' })).to.deep.equal(order);
      expect(await shop.read(`/sales/${sale.id}`)).to.include({ claimed: 1, unpaid: 0 });
      expect((await follow(shop, cursor)).events.map(({ type, data }) => [type, data.status])).to.deep.equal([
        ['order.created', 'unpaid'],
        ['order.paid', 'paid'],
      ]);
      const later = await shop.buy(await shop.sale({ payWithinSeconds: 1 }));
      await eventually(async () => expect(await reread(shop, later)).to.include({ status: 'expired' }));
      expect(await audit(shop, sale)).to.equal(1);
    });

    it('is accepted if it is of 0, and leaves nothing to refund', async () => {
      const sale = await shop.sale({ price: 0 });
      const orders = await atOnce(2, () => shop.buy(sale));
      for (const order of orders) expect(bodyOf(await shop.pay(order, { paymentId: 'free' })).status).to.equal('paid');
      bodyOf(await shop.transition('cancel', orders[0]));
      expect(await listed(`saleId=${sale.id}`)).to.be.empty;
      expectProblem(await shop.pay(orders[1], { amount: 300 }), 422, 'wrong_amount');
      expect(await listed(`saleId=${sale.id}&status=unmatched`)).to.have.lengthOf(1);
      expect(await audit(shop, sale)).to.equal(1);
    });
  });

  it("is left out of the shop's lists and its CSV if it was rehearsed, unless that sale is asked for", async () => {
    const sale = await shop.sale({ rehearsal: true });
    const [kept, cancelled] = await atOnce(2, () => shop.buy(sale));
    for (const order of [kept, cancelled]) bodyOf(await shop.pay(order));
    bodyOf(await shop.transition('cancel', cancelled));
    const lists = [
      ['/orders', kept],
      ['/orders', kept, 'text/csv'],
      ['/refunds', cancelled],
      ['/payments', kept],
    ];
    for (const [path, { id }, accept] of lists) {
      const text = async (query: string) =>
        JSON.stringify(
          bodyOf(await shop.admin('GET', `${path}?limit=1000${query}`, undefined, { headers: { accept } })),
        );
      expect(await text(''), path).not.to.include(id);
      expect(await text(`&saleId=${sale.id}`), path).to.include(id);
    }
  });
});
