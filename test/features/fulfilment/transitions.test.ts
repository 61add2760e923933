import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { TRANSITIONS } from '../../../src/domain/transitions.ts';
import { audit } from '../../support/auditor.ts';
import type { Sale } from '../../support/client.ts';
import { useDeployment } from '../../support/deployment.ts';
import { bodyOf, expectInvalid, expectProblem } from '../../support/http.ts';
import { orderIn, refundsOf, reread, withoutShopMetadata } from '../../support/orders.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, secondsFromNow } from '../../support/wait.ts';

const PATHS = {
  unpaid: [],
  paid: ['pay'],
  shipped: ['pay', 'ship'],
  received: ['pay', 'ship', 'receive'],
  cancelled: ['cancelAsBuyer'],
  expired: ['expire'],
};

// The contract, written apart from the product's table: a new status, `same` for a repeat, or a problem's code.
const [NO, REFUND_DUE] = ['wrong_status', 'refund_due'];
const FROM_EACH_STATUS: Record<keyof typeof TRANSITIONS, string[]> = {
  pay: ['paid', REFUND_DUE, REFUND_DUE, REFUND_DUE, REFUND_DUE, 'paid'],
  extend: ['unpaid', NO, NO, NO, NO, NO],
  ship: [NO, 'shipped', 'same', 'same', NO, NO],
  receive: [NO, NO, 'received', 'same', NO, NO],
  cancelAsBuyer: ['cancelled', NO, NO, NO, 'same', NO],
  cancelAsOperator: ['cancelled', 'cancelled', NO, NO, 'same', NO],
  expire: ['expired', 'same', 'same', 'same', 'same', 'same'],
};

describe("an order's transitions", () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  const later = secondsFromNow(7200);

  const take = {
    pay: (order, which = 'next') => shop.pay(order, { paymentId: `${which}-${order.id}` }),
    extend: (order) => shop.transition('extend', order, { payBy: later }),
    ship: (order) => shop.transition('ship', order),
    receive: (order) => shop.receive(order),
    cancelAsBuyer: (order) => shop.cancel(order),
    cancelAsOperator: (order) => shop.transition('cancel', order),
    async expire(order) {
      await shop.sql('UPDATE orders SET pay_by = created_at WHERE id = ?', order.id);
      // Once an order that fell due later has expired, a sweep has had its chance at this one.
      await shop.expire(await shop.buy(await shop.sale()));
      return shop.admin('GET', `/orders/${order.id}`);
    },
  };

  async function orderThatIs(status: string, sale: Sale, purchase = {}) {
    let order = await shop.buy(sale, purchase);
    for (const transition of PATHS[status]) order = orderIn(await take[transition](order, 'first'));
    expect(order.status).to.equal(status);
    return order;
  }

  for (const [name, transition] of Object.entries<any>(TRANSITIONS)) {
    it(`${name}: from every status, twice`, async () => {
      const sale = await shop.sale({ quantity: 6 });
      await atOnce(6, async (index) => {
        const [status, expected] = [Object.keys(PATHS)[index], FROM_EACH_STATUS[name][index]];
        const before = await orderThatIs(status, sale);
        const first = await take[name](before);
        const after = await reread(shop, before);
        expect(transition.from.includes(status), status).to.equal(expected in PATHS);
        if (expected in PATHS) {
          expect(orderIn(first)).to.deep.equal(after).and.include({ status: expected });
          if (transition.time)
            expect(Date.parse(after[transition.time])).to.be.within(Date.parse(before.createdAt), Date.now());
        } else {
          if (expected === 'same') expect(orderIn(first)).to.deep.equal(after);
          else expectProblem(first, 409, expected);
          expect(after).to.deep.equal({ ...before, ...(name === 'expire' && { payBy: before.createdAt }) });
        }
        const repeat = await take[name](before);
        expect([repeat.status, repeat.body], status).to.deep.equal([first.status, first.body]);
        expect(await reread(shop, before)).to.deep.equal(after);
        const isRefundDue = expected === REFUND_DUE || (status === 'paid' && expected === 'cancelled');
        expect(await refundsOf(shop, before), status).to.have.lengthOf(Number(isRefundDue));
      });
      await audit(shop, sale);
    });
  }

  it("knows nothing of another buyer's order, or of one that does not exist", async () => {
    const sale = await shop.sale();
    const [unpaid, shipped] = [await orderThatIs('unpaid', sale), await orderThatIs('shipped', sale)];
    expectProblem(await shop.cancel({ ...unpaid, buyerId: 'B' }), 404, 'not_found');
    expectProblem(await shop.receive({ ...shipped, buyerId: 'B' }), 404, 'not_found');
    for (const transition of ['pay', 'extend', 'ship', 'receive', 'cancelAsBuyer', 'cancelAsOperator']) {
      expectProblem(await take[transition]({ ...unpaid, id: randomUUID() }), 404, 'not_found');
    }
    expect([await reread(shop, unpaid), await reread(shop, shipped)]).to.deep.equal([unpaid, shipped]);
    expect(await audit(shop, sale)).to.equal(2);
  });

  it('outlives its first deadline once extended, and is never shortened', async () => {
    const sale = await shop.sale({ payWithinSeconds: 3 });
    const order = await shop.buy(sale);
    expect(bodyOf(await take.extend(order)).payBy).to.equal(later);
    expect(bodyOf(await shop.transition('extend', order, { payBy: secondsFromNow(60) })).payBy).to.equal(later);
    for (const payBy of [secondsFromNow(-1), secondsFromNow(31 * 86_400), later.slice(0, -1)]) {
      expectInvalid(await shop.transition('extend', order, { payBy }), 'payBy');
    }
    await shop.buy(sale);
    expect(await audit(shop, sale)).to.equal(1);
  });

  it("keeps the shop's metadata apart from the buyer's, whatever that is, and from the buyer", async () => {
    const sale = await shop.sale();
    for (const metadata of ['x', { tracking: 'forged' }, { note: 'x'.repeat(4070) }]) {
      const order = await orderThatIs('paid', sale, { buyer: randomUUID(), key: 'key', metadata });
      const shopMetadata = { tracking: '1Z', staff: 'a reseller?' };
      expect(bodyOf(await shop.transition('ship', order, { metadata: shopMetadata }))).to.deep.include({
        metadata,
        shopMetadata,
      });
      const token = tokenFor(order.buyerId);
      const seenByBuyer = [
        bodyOf(await shop.call('GET', `/v1/orders/${order.id}`, { token })),
        bodyOf(await shop.call('GET', '/v1/orders', { token })).data[0],
        await shop.buy(sale, { buyer: order.buyerId, key: 'key' }),
        bodyOf(await shop.receive(order)),
      ];
      for (const seen of seenByBuyer) expect(seen).to.deep.include({ metadata }).and.not.have.property('shopMetadata');
    }
  });

  it('stores the metadata of a repeat, and refuses what cannot be merged or would pass 4 KB', async () => {
    const sale = await shop.sale();
    const order = await orderThatIs('paid', sale);
    const ship = (metadata) => shop.transition('ship', order, { metadata });
    const { shippedAt } = bodyOf(await ship({ parcel: '1Z', note: 'é'.repeat(1500) }));
    for (const metadata of ['text', [1], { more: 'x'.repeat(1500) }]) expectInvalid(await ship(metadata), 'metadata');
    bodyOf(await ship({ note: null }));
    bodyOf(await ship({ parcel: '2Z' }));
    bodyOf(await ship(undefined));
    expect(await shop.read(`/orders/${order.id}`)).to.deep.include({
      shippedAt,
      shopMetadata: { note: null, parcel: '2Z' },
    });

    const plain = await shop.buy(sale);
    expect(bodyOf(await shop.transition('cancel', plain, { metadata: 'fraud' }))).to.include({ shopMetadata: 'fraud' });
    expect(await audit(shop, sale)).to.equal(1);
  });

  it('is cancelled only in the status that the operator saw, and a repeat of that gets the same answer', async () => {
    const sale = await shop.sale();
    const order = await orderThatIs('paid', sale);
    expectProblem(
      await shop.transition('cancel', order, { expectedStatus: 'unpaid', metadata: 'no' }),
      409,
      'wrong_status',
    );
    expect(await reread(shop, order)).to.deep.equal(order);
    const cancel = async () => bodyOf(await shop.transition('cancel', order, { expectedStatus: 'paid' }));
    expect(await cancel())
      .to.include({ status: 'cancelled' })
      .and.deep.equal(await cancel());
    const byBuyer = await orderThatIs('cancelled', sale);
    expectProblem(await shop.transition('cancel', byBuyer, { expectedStatus: 'unpaid' }), 409, 'wrong_status');
  });

  it('replays a key with the order as it is now, and takes a new key after a cancellation', async () => {
    const sale = await shop.sale();
    const cancelled = await orderThatIs('cancelled', sale, { buyer: 'A', key: 'first' });
    expect(await shop.buy(sale, { buyer: 'A', key: 'first' })).to.deep.equal(cancelled);
    expect(await shop.buy(sale, { buyer: 'A' })).to.include({ status: 'unpaid' });
    expect(await audit(shop, sale)).to.equal(1);
  });

  it('is found by its status, and by any payment that was made for it', async () => {
    const sale = await shop.sale({ quantity: 6 });
    const orders = await atOnce(6, (index) => orderThatIs(Object.keys(PATHS)[index], sale));
    const found = async (query) =>
      (await shop.read(`/orders?saleId=${sale.id}&${query}`)).data.map(withoutShopMetadata);
    for (const order of orders) expect(await found(`status=${order.status}`)).to.deep.equal([order]);
    await shop.pay(orders[4], { paymentId: 'pi_1' });
    expect(await found('paymentId=pi_1')).to.deep.equal([orders[4]]);
    expect(await found(`paymentId=first-${orders[2].id}&buyerId=${orders[2].buyerId}`)).to.deep.equal([orders[2]]);
    for (const query of ['paymentId=PI_1', 'paymentId=pi_1&status=paid']) expect(await found(query)).to.be.empty;
  });

  describe('with values as people send them', () => {
    it('takes a currency or `bearer` in lower case, a space for a T, and a quoted key', async () => {
      const sale = await shop.sale({ currency: 'eur', startsAt: '2020-01-01 10:00:00+01:00' });
      expect(sale).to.include({ currency: 'EUR', startsAt: '2020-01-01T09:00:00.000Z' });
      const order = await shop.buy(sale, { buyer: 'A', key: 'key' });
      const headers = { authorization: `bearer ${tokenFor('A')}`, 'idempotency-key': '"key"' };
      expect(await shop.buy(sale, { buyer: 'A', key: 'key', headers })).to.deep.equal(order);
      expect(bodyOf(await shop.transition('extend', order, { payBy: later.replace('T', ' ') })).payBy).to.equal(later);
      expect(bodyOf(await shop.pay(order, { currency: 'eur' })).status).to.equal('paid');
      expect(await audit(shop, sale)).to.equal(1);
    });

    it('explains minor units to a price or an amount of 19.99', async () => {
      const order = await shop.buy(await shop.sale());
      const answers = { price: await shop.offer({ price: 19.99 }), amount: await shop.pay(order, { amount: 19.99 }) };
      for (const [field, answer] of Object.entries(answers)) {
        expectInvalid(answer, field);
        expect(answer.body.detail).to.include('minor units');
      }
      expect(await reread(shop, order)).to.deep.equal(order);
    });
  });

  describe('in a presale or a campaign', () => {
    it('begin only for a token with every required claim', async () => {
      const sale = await shop.sale({ requireClaims: { member: true, roles: 'vip' } });
      const asking = (claims) => shop.order(sale, { buyer: 'A', token: tokenFor('A', claims) });
      for (const claims of [{}, { member: true }, { member: 'true', roles: 'vip' }, { member: true, roles: ['VIP'] }]) {
        expectProblem(await asking(claims), 403, 'not_eligible');
      }
      bodyOf(await asking({ member: true, roles: ['staff', 'vip'] }), 201);
      expect(await audit(shop, sale)).to.equal(1);
    });

    it('count an unlisted size, which `?campaign=` leaves out, until its order is cancelled', async () => {
      const [listed, unlisted] = await atOnce(2, (index) => shop.sale({ campaign: 'Été', listed: index === 0 }));
      const other = await shop.sale({ campaign: 'été' });
      const { data } = bodyOf(await shop.call('GET', `/v1/sales?campaign=${encodeURIComponent('Été')}`));
      expect(data.map(({ id }) => id)).to.deep.equal([listed.id]);
      const order = await shop.buy(unlisted, { buyer: 'A' });
      await shop.buy(other, { buyer: 'A' });
      expectProblem(await shop.order(listed, { buyer: 'A' }), 409, 'limit_reached');
      bodyOf(await shop.cancel(order));
      await shop.buy(listed, { buyer: 'A' });
      expect(await audit(shop, listed)).to.equal(1);
    });
  });

  it('lets returned units be taken away, after which a late payment finds none', async () => {
    const sale = await shop.sale({ quantity: 2 });
    const [, expired] = [await orderThatIs('paid', sale), await orderThatIs('expired', sale)];
    expectProblem(await shop.restock(`/sales/${sale.id}`, -2), 409, 'not_enough_stock');
    for (const path of [`/sales/${sale.id}`, `/items/${sale.sku}`]) bodyOf(await shop.restock(path, -1));
    expectProblem(await shop.pay(expired), 409, 'refund_due');
    expect(await audit(shop, { ...sale, quantity: 1 })).to.equal(1);
  });
});
