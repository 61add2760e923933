import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { Campaigns } from '../support/campaigns.ts';
import { useDeployment } from '../support/deployment.ts';
import { Entries } from '../support/entries.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import { StripeStandIn, signatureOf } from '../support/stripe-stand-in.ts';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../support/wait.ts';
import { ApiDocument } from './document.ts';

describe('/openapi.json', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 0, settings: { ADDRESS_RATE_LIMIT: '1' } });
  const stripe = new StripeStandIn(() => shop.instances[0]!.url);
  const asBuyer = (method: string, path: string, buyer = 'ann') => shop.call(method, path, { token: tokenFor(buyer) });
  let document: ApiDocument;

  before(async () => shop.start(await stripe.open()));
  after(() => stripe.server.close());

  // From here on, every answer that the shop's client gets is held against the document.
  before(async () => {
    document = new ApiDocument(bodyOf(await shop.call('GET', '/openapi.json')));
    const call = shop.call.bind(shop);
    shop.call = async (method, path, sending) => {
      const answer = await call(method, path, sending);
      document.check(method, path, answer);
      return answer;
    };
  });

  async function stockTheShop() {
    const { sku } = await shop.item({ description: 'Boils.', imageUrl: '/kettle.png', listPrice: 2999 });
    await shop.admin('PATCH', `/items/${sku}`, { name: 'Red kettle' });
    await shop.restock(`/items/${sku}`, 1);
    const sale = await shop.sale({ sku, quantity: 50, limitPerBuyer: 3, campaign: 'spring' });
    await shop.change(sale, { endsAt: secondsFromNow(600) });
    await shop.restock(`/sales/${sale.id}`, 1);
    return sale;
  }

  async function takeEveryTransition(sale) {
    const buy = () => shop.buy(sale, { buyer: 'ann', metadata: { size: 42 } });
    const [kept, refunded, dropped] = await Promise.all([buy(), buy(), buy()]);
    await shop.transition('extend', kept, { payBy: secondsFromNow(3600) });
    await Promise.all([shop.pay(kept), shop.pay(refunded), shop.cancel(dropped)]);
    await Promise.all([shop.transition('ship', kept), shop.transition('cancel', refunded)]);
    await shop.receive(kept);
    expectProblem(await shop.cancel(kept), 409, 'wrong_status');
    expectProblem(await shop.pay(dropped), 409, 'refund_due');
    const { data } = await shop.read('/refunds');
    await shop.admin('POST', `/refunds/${data[0].id}/complete`);
    expectProblem(await shop.pay(kept, { amount: 1 }), 422, 'wrong_amount');
    await shop.admin('POST', `/payments/${(await shop.read('/payments?status=unmatched')).data[0].id}/refund`);
    const queued = await shop.enqueue(sale, { buyer: 'bob', quantity: 3 });
    expect(await shop.outcome(queued)).to.include({ status: 'ordered' });
    const oneTooMany = await shop.enqueue(sale, { buyer: 'bob' });
    expect(await shop.outcome(oneTooMany)).to.include({ code: 'limit_reached' });
    return kept;
  }

  async function sellCarts(sale) {
    const campaigns = new Campaigns(shop);
    const other = await shop.sale({ quantity: 50, limitPerBuyer: 9, campaign: 'spring', options: { Size: 42 } });
    await shop.admin('POST', '/campaigns', { name: 'autumn' });
    await shop.admin('PATCH', '/campaigns/spring', { title: 'Spring', capacity: 90 });
    await shop.admin('PATCH', '/campaigns/spring/sales', {
      limitPerBuyer: 9,
      earlyAccess: [{ startsAt: secondsFromNow(-600), requireCode: true }],
    });
    await shop.admin('POST', '/campaigns/spring/codes', { codes: ['VIP'] });
    await shop.admin('PATCH', '/campaigns/spring/codes/vip', { uses: 2 });
    await shop.admin('POST', '/campaigns/autumn/end');
    await shop.admin('POST', `/sales/${(await shop.sale()).id}/end`);
    const [paid, dropped] = await atOnce(2, () => campaigns.buyCart([sale, other], { buyer: 'ann' }));
    await campaigns.transition('extend', paid, { payBy: secondsFromNow(3600) });
    await Promise.all([campaigns.pay(paid), campaigns.cancel(dropped)]);
    await campaigns.transition('cancel', paid);
    expectProblem(await campaigns.cart([[other, 10]]), 409, 'limit_reached');
    const queued = await campaigns.cart([sale, other], { buyer: 'cy', headers: { prefer: 'respond-async' } });
    await eventually(async () =>
      expect(bodyOf(await asBuyer('GET', queued.headers.location!, 'cy'))).to.have.property('cart'),
    );
    return paid;
  }

  async function payAtStripe() {
    const sale = await shop.sale({
      limitPerBuyer: 2,
      campaign: 'summer',
      shippingRate: 495,
      shippingCountries: ['DE'],
    });
    const [order, cart] = [
      await shop.buy(sale, { buyer: 'ann' }),
      await new Campaigns(shop).buyCart([sale], { buyer: 'ann' }),
    ];
    await asBuyer('POST', `/v1/carts/${cart.id}/checkout`);
    stripe.ledger.pay((await asBuyer('POST', `/v1/orders/${order.id}/checkout`)).body.url.split('/').at(-1));
    const raw = JSON.stringify(stripe.ledger.events.at(-1));
    await shop.call('POST', '/v1/stripe/events', { raw, headers: { 'stripe-signature': signatureOf(raw) } });
    await shop.admin('PATCH', `/orders/${order.id}`, { shipping: { carrier: 'DHL' } });
    await shop.admin('POST', `/refunds/${(await shop.refund(order, { amount: 1, quantity: 1 })).body.id}/retry`);
  }

  async function actAsOwner() {
    const { id, token } = await shop.key('metrics');
    expectProblem(await shop.admin('GET', '/keys', undefined, { token }), 403, 'forbidden');
    await shop.admin('POST', `/keys/${id}/revoke`);
    await shop.admin('POST', '/webhooks/resume');
    await shop.admin('POST', '/buyers/export', { buyerId: 'ann' });
    await shop.admin('POST', '/buyers/erase', { buyerId: 'nobody' });
  }

  async function makeDraw() {
    const entries = new Entries(shop);
    const sale = await entries.draw({ quantity: 1, waitlist: {} });
    const [winner, leaver, bot] = await atOnce(3, (index) =>
      entries.enter(sale, { buyer: ['ann', 'bob', 'cy'][index] }),
    );
    await Promise.all([entries.withdraw(leaver), entries.reject(bot)]);
    expectProblem(await shop.order(sale), 409, 'draw_only');
    await entries.close(sale);
    await entries.orderOf(winner);
    return winner;
  }

  async function visitGates() {
    const gated = await shop.sale({ quantity: 1, gate: { passesPerUnit: 1 } });
    for (const buyer of ['ann', 'bob']) await asBuyer('POST', `/v1/sales/${gated.id}/passes`, buyer);
    expectProblem(await shop.order(gated), 403, 'pass_required');
    await asBuyer('POST', `/v1/sales/${(await shop.sale({ gate: { captcha: true } })).id}/challenges`);
    await shop.sale({ requireClaims: { tier: { anyOf: ['gold'] } } });
  }

  /** An empty list would show nothing of its entries. */
  async function plantFailures() {
    await eventually(async () => expect(JSON.stringify(await shop.read('/events'))).to.include('"refund":'));
    await shop.sql("INSERT INTO unreadable_messages (id, body) VALUES (SHA2('noise', 256), 'noise')");
    await shop.sql(
      `INSERT INTO webhook_deliveries (position, type, subject, happened_at, failures, last_error)
       VALUES (1, 'order.paid', UUID(), NOW(), 15, 'The receiver answered 500')`,
    );
    await shop.admin('POST', '/failing-webhooks/retry');
  }

  it('gives each operation a name of its own', () => {
    const names = document.operations.map(({ operationId }) => operationId);
    for (const name of names) expect(name).to.match(/^[a-z]+[A-Z]\w+$/);
    expect(new Set(names).size).to.equal(names.length);
  });

  it('is true of every kind of success that it lists', async () => {
    const sale = await stockTheShop();
    const [order, entry] = await Promise.all([takeEveryTransition(sale), makeDraw(), visitGates()]);
    const cart = await sellCarts(sale);
    await payAtStripe();
    await actAsOwner();
    await plantFailures();

    for (const { method, template, tags } of document.operations) {
      if (method !== 'get' || template.includes('{ticket}')) continue;
      const path = template
        .replace('{id}/draw', `${entry.saleId}/draw`)
        .replace('{sku}', sale.sku)
        .replace('{name}', 'spring')
        .replace(
          '{id}',
          { orders: order, carts: cart, sales: sale, entries: entry }[template.split('/{id}')[0].split('/').at(-1)]?.id,
        );
      const token = tags.includes('operator') ? ADMIN_TOKEN : tokenFor('ann');
      const { headers } = await eventually(async () => {
        const answer = await shop.call('GET', path, { token });
        expect(bodyOf(answer).data, path).not.to.deep.equal([]);
        return answer;
      });
      if (headers.etag) await expectUnchanged(path);
    }
    for (const path of ['/orders', '/entries', '/campaigns/spring/codes']) {
      await shop.admin('GET', path, undefined, { headers: { accept: 'text/csv' } });
    }
    expect([...document.unseen]).to.deep.equal([]);
  });

  /** The figures may move between two reads. */
  function expectUnchanged(path: string) {
    return eventually(async () => {
      const { headers } = await shop.call('GET', path, { token: ADMIN_TOKEN });
      bodyOf(await shop.call('GET', path, { token: ADMIN_TOKEN, headers: { 'if-none-match': headers.etag } }), 304);
    });
  }

  it('is true of the refusals of no token, a flood, an unknown id and bad input', async () => {
    await eventually(async () => bodyOf(await shop.call('GET', '/v1/orders'), 401));
    await eventually(async () => bodyOf(await shop.call('GET', '/v1/orders'), 429));
    await atOnce(document.operations.length, async (index) => {
      const { method, template, tags, requestBody } = document.operations[index];
      const path = template.replaceAll(/\{\w+\}/g, randomUUID());
      const token = tags.includes('operator') ? ADMIN_TOKEN : tokenFor('ann');
      await shop.call(method, path);
      await shop.call(method, path, { token, headers: { 'idempotency-key': 'key' } });
      await shop.call(method, `${path}?unknown=1`, { token, raw: requestBody && '{' });
      if (requestBody) bodyOf(await shop.call(method, path, { token, json: 'x'.repeat(33_000) }), 413);
    });
  });
});
