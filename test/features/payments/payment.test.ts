import { expect } from 'chai';
import { createConnection } from 'mysql2/promise';
import { audit, settled } from '../../support/auditor.ts';
import { useDeployment } from '../../support/deployment.ts';
import { bodyOf, expectProblem, tally } from '../../support/http.ts';
import { expectRefundDue, orderIn, refundsOf, reread, untilExpired } from '../../support/orders.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';

describe('payment and expiry, over two instances', () => {
  const shop = useDeployment();

  it('holds the unit or owes the money, never both, for hundreds who pay at the deadline while others wait', async () => {
    const sale = await shop.sale({ quantity: 200 });
    const orders = await atOnce(200, () => shop.buy(sale));
    const answers: any[] = [];
    for (let start = 0; start < orders.length; start += 20) {
      const [first, ...others] = orders.slice(start, start + 20);
      await shop.fallDue(first, ...others);
      // The last wave loses for certain, so that both outcomes are met however the races go.
      if (start === 180) {
        await untilExpired(shop, first);
        await eventually(() => shop.buy(sale));
      }
      const [paid] = await Promise.all([
        Promise.all([first, ...others].map((order) => shop.pay(order))),
        atOnce(10, () => shop.order(sale)),
      ]);
      answers.push(...paid);
    }
    expect(tally(answers)).to.have.all.keys('200', 'refund_due');
    const { data: due } = await shop.read('/refunds?limit=1000');
    const { data: stored } = await shop.read(`/orders?saleId=${sale.id}&limit=1000`);
    for (const [index, { id }] of orders.entries()) {
      const outcome = [stored.find((order) => order.id === id).status, due.some(({ orderId }) => orderId === id)];
      expect(outcome).to.deep.equal(answers[index].status === 200 ? ['paid', false] : ['expired', true]);
    }
    await audit(shop, sale);
  });

  it("lets B keep the unit of A's order, which expired by itself, and owes A's late payment back", async () => {
    const sale = await shop.sale({ quantity: 1, payWithinSeconds: 1 });
    const ofA = await shop.buy(sale);
    await shop.change(sale, { payWithinSeconds: 900 });
    const ofB = await eventually(() => shop.buy(sale));
    await expectRefundDue(shop, ofA, await shop.pay(ofA), 'expired');
    const { status, expiredAt, paymentId } = await reread(shop, ofA);
    expect([status, paymentId]).to.deep.equal(['expired', null]);
    expect(Date.parse(expiredAt)).to.be.at.least(Date.parse(ofA.payBy));
    expect(await reread(shop, ofB)).to.deep.equal(ofB);
    expect(await audit(shop, sale)).to.equal(1);
  });

  it('is paid once by five notices at once, and owes a second payment back until it is refunded', async () => {
    const sale = await shop.sale();
    const order = await shop.buy(sale);
    const [paid, ...repeats] = await atOnce(5, async () => orderIn(await shop.pay(order, { paymentId: 'pi' })));
    expect(paid).to.include({ status: 'paid', paymentId: 'pi' });
    for (const repeat of repeats) expect(repeat).to.deep.equal(paid);

    const seconds = await atOnce(5, () => shop.pay(order, { paymentId: 'PI' }));
    expect(tally(seconds)).to.deep.equal({ refund_due: 5 });
    const refund = await expectRefundDue(shop, order, seconds[0], 'second_payment');
    const complete = async () => bodyOf(await shop.admin('POST', `/refunds/${refund.id}/complete`));
    const refunded = await complete();
    expect(refunded).to.include({ status: 'refunded', paymentId: 'PI', dueAt: refund.dueAt });
    expect(refunded.refundedAt).to.be.a('string');
    expect(await complete()).to.deep.equal(refunded);

    expectProblem(await shop.pay(order, { paymentId: 'PI' }), 409, 'refund_due');
    expect(await refundsOf(shop, order)).to.be.empty;
    expect(await refundsOf(shop, order, 'refunded')).to.deep.equal([refunded]);
    expect(await reread(shop, order)).to.deep.equal(paid);
    expect(await audit(shop, sale)).to.equal(1);
  });

  it('completes no refund of a payment that is kept', async () => {
    const order = await shop.buy(await shop.sale());
    bodyOf(await shop.pay(order));
    const [{ id }] = await shop.sql('SELECT id FROM payments WHERE order_id = ?', order.id);
    expectProblem(await shop.admin('POST', `/refunds/${id}/complete`), 404, 'not_found');
    expect(await refundsOf(shop, order, 'refunded')).to.be.empty;
  });

  it('refuses a payment that is one minor unit out, or in another currency', async () => {
    const sale = await shop.sale({ limitPerBuyer: 2 });
    const order = await shop.buy(sale, { quantity: 2 });
    for (const wrong of [{ amount: 3997 }, { amount: 3999 }, { amount: 1999 }, { currency: 'EUR' }]) {
      expectProblem(await shop.pay(order, wrong), 422, 'wrong_amount');
    }
    expect(await reread(shop, order)).to.deep.equal(order);
    expect(await audit(shop, sale)).to.equal(2);
  });

  it('returns a unit once, when two cancels and two sweeps meet', async () => {
    const sale = await shop.sale();
    const [order] = await atOnce(2, () => shop.buy(sale));
    // The sale's lock gathers them: each instance's sweep and its cancel wait behind it.
    const holder = await createConnection(shop.settings.DATABASE_URL!);
    try {
      await holder.query('BEGIN');
      await holder.query('SELECT 1 FROM sales WHERE id = ? FOR UPDATE', [sale.id]);
      await shop.fallDue(order);
      const cancels = Promise.all(shop.instances.map((via) => shop.cancel(order, { via })));
      await eventually(async () => {
        const waiting = await shop.sql(
          "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%FOR UPDATE%' AND id <> CONNECTION_ID()",
        );
        expect(waiting).to.have.lengthOf(4);
      });
      await holder.query('COMMIT');
      const answers = tally(await cancels);
      const { status } = await reread(shop, order);
      expect(answers).to.deep.equal(status === 'expired' ? { wrong_status: 2 } : { 200: 2 });
    } finally {
      await holder.end();
    }
    expect(await audit(shop, sale)).to.equal(1);
  });

  it('sells a cancelled last unit on either instance, within two seconds of their saying sold out', async () => {
    const sale = await shop.sale({ quantity: 1 });
    let order = await shop.buy(sale);
    for (const via of shop.instances) {
      for (const each of shop.instances) expectProblem(await shop.order(sale, { via: each }), 409, 'sold_out');
      bodyOf(await shop.cancel(order, { via: shop.instances[0] }));
      order = await eventually(() => shop.buy(sale, { via }));
    }
    expect(await audit(shop, sale)).to.equal(1);
  });

  it('gives one order to a buyer who asks for every size of a campaign at once', async () => {
    const sizes = await atOnce(4, () => shop.sale({ campaign: 'shoe', quantity: 20 }));
    await atOnce(5, async (round) => {
      for (const buyer of ['A', 'B', 'C', 'D'].map((name) => name + round)) {
        const answers = await atOnce(4, (size) => shop.order(sizes[size], { buyer, via: shop.instances[size % 2] }));
        expect(tally(answers)).to.deep.equal({ 201: 1, limit_reached: 3 });
      }
    });
    const units = await Promise.all(sizes.map((size) => audit(shop, size)));
    expect(units.reduce((sum, each) => sum + each)).to.equal(20);
  });

  describe('a late payment', () => {
    it('takes its units again if they are free', async () => {
      const sale = await shop.sale({ quantity: 2, limitPerBuyer: 2 });
      const order = await shop.expire(await shop.buy(sale, { quantity: 2 }));
      expect(bodyOf(await shop.pay(order))).to.include({ status: 'paid', expiredAt: order.expiredAt });
      expect(await refundsOf(shop, order)).to.be.empty;
      expect(await audit(shop, sale)).to.equal(2);
    });

    it('stays due for refund when its notice is repeated after the unit has come free', async () => {
      const sale = await shop.sale({ quantity: 1 });
      const order = await shop.expire(await shop.buy(sale));
      const other = await eventually(() => shop.buy(sale));
      expectProblem(await shop.pay(order, { paymentId: 'late' }), 409, 'refund_due');
      bodyOf(await shop.cancel(other));
      await expectRefundDue(shop, order, await shop.pay(order, { paymentId: 'late' }), 'expired');
      expect(await audit(shop, sale)).to.equal(0);
    });

    for (const campaign of [null, 'tiers']) {
      it(`is due for refund if it would pass the ${campaign ? "campaign's" : "sale's"} limit`, async () => {
        const sale = await shop.sale({ campaign });
        const order = await shop.expire(await shop.buy(sale, { buyer: 'A' }));
        await shop.buy(campaign ? await shop.sale({ campaign }) : sale, { buyer: 'A' });
        await expectRefundDue(shop, order, await shop.pay(order), 'expired');
        expect(await audit(shop, sale)).to.equal(campaign ? 0 : 1);
      });
    }

    it('or an order in another sale of the campaign wins, when the two race', async () => {
      const [early, late] = await atOnce(2, () => shop.sale({ campaign: 'race', quantity: 20 }));
      const orders = await atOnce(20, () => shop.buy(early));
      await Promise.all(orders.map((order) => shop.expire(order)));
      for (const order of orders) {
        const answers = await Promise.all([shop.pay(order), shop.order(late, { buyer: order.buyerId })]);
        expect(answers.filter(({ status }) => status < 300)).to.have.lengthOf(1);
      }
      expect((await audit(shop, early)) + (await audit(shop, late))).to.equal(20);
    });

    it('takes from an ended sale only what has not gone to a new one', async () => {
      const ended = await shop.sale({ quantity: 2, startsAt: secondsFromNow(-60) });
      const orders = await atOnce(2, async () => shop.expire(await shop.buy(ended)));
      await shop.change(ended, { endsAt: secondsFromNow(-1) });
      const next = await shop.sale({ sku: ended.sku, quantity: 1 });
      expect(tally(await atOnce(2, (index) => shop.pay(orders[index])))).to.deep.equal({ 200: 1, refund_due: 1 });
      expect(await audit(shop, next)).to.equal(0);
      await settled(shop, ended);
      expect(await shop.read(`/sales/${ended.id}/audit`)).to.deep.include({ ok: true, problems: [] });
      expect(await shop.read(`/items/${ended.sku}`)).to.include({ stock: 0, sold: 2 });
    });
  });
});
