import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { Entries, openDraw } from '../../support/entries.ts';
import { bodyOf, expectProblem } from '../../support/http.ts';
import { expectRefundDue, follow } from '../../support/orders.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';

describe('a waiting list', () => {
  const { shop, campaigns } = useCampaigns();
  const entries = new Entries(shop);
  const secondsToPay = (order) => (Date.parse(order.payBy) - Date.parse(order.createdAt)) / 1000;

  it('gives the units of a cancellation, an expiry and a restock to its entries in order of arrival', async () => {
    const item = await shop.item();
    const { sale, orders } = await entries.soldOut({ sku: item.sku, quantity: 2 });
    const first = await entries.enter(sale, { json: { metadata: { size: 42 } } });
    const line = [first, ...(await entries.lineUp(sale, 1, 1, 1))];
    expect(line.map(({ position }) => position)).to.deep.equal([1, 2, 3, 4]);
    expect(first).to.include({ saleId: sale.id, quantity: 1, status: 'waiting', orderId: null, drawPosition: null });

    bodyOf(await shop.cancel(orders[0]));
    const order = await entries.orderOf(first);
    expect(order).to.deep.include({ buyerId: first.buyerId, status: 'unpaid', total: 1999, metadata: { size: 42 } });
    expect(secondsToPay(order)).to.equal(3600);
    await shop.expire(order);
    await entries.untilStanding(line, ['won', 'won', 1, 2]);
    bodyOf(await shop.restock(`/sales/${sale.id}`, 3));
    await entries.untilStanding(line, ['won', 'won', 'won', 'won']);
    await shop.buy(sale);
    expectProblem(await shop.order(sale), 409, 'sold_out');
    await eventually(async () => expect(await shop.read(`/items/${item.sku}`)).to.include({ sold: 5, stock: 95 }));
  });

  it('keeps the place of an entry that wants too much, and lets anyone buy what no entry fits', async () => {
    const { sale, orders } = await entries.soldOut({ quantity: 4, limitPerBuyer: 2 });
    const line = await entries.lineUp(sale, 2, 1);
    bodyOf(await shop.cancel(orders[0]));
    await entries.untilStanding(line, [1, 'won']);
    bodyOf(await shop.cancel(orders[1]));
    bodyOf(await shop.cancel(await shop.buy(sale)));
    bodyOf(await shop.cancel(orders[2]));
    expect(await entries.orderOf(line[0])).to.include({ quantity: 2, total: 3998 });
    await entries.expectNoJumping(sale);
  });

  it('moves the others up when an entry is withdrawn or rejected, and takes each step once', async () => {
    const { sale, orders } = await entries.soldOut();
    const line = await entries.lineUp(sale, 1, 1, 1, 1);
    for (const answer of await atOnce(3, () => entries.withdraw(line[1]))) {
      expect(bodyOf(answer)).to.include({ status: 'withdrawn', position: null });
    }
    expect(bodyOf(await entries.reject(line[0]))).to.include({ status: 'rejected', reason: 'operator' });
    expect(await entries.standing(line)).to.deep.equal(['rejected', 'withdrawn', 1, 2]);
    expect(await entries.enter(sale, { buyer: line[1].buyerId })).to.include({ position: 3 });
    expectProblem(await entries.ask(sale, { buyer: line[0].buyerId }), 403, 'not_eligible');

    bodyOf(await shop.cancel(orders[0]));
    await entries.orderOf(line[2]);
    expectProblem(await entries.withdraw(line[2]), 409, 'wrong_status');
    expectProblem(await entries.reject(line[1]), 409, 'wrong_status');
  });

  it('answers a repeat with the same entry, at once, on two instances, and after it has won', async () => {
    const { sale, orders } = await entries.soldOut({ limitPerBuyer: 3 });
    const buyer = randomUUID();
    const [entry, ...repeats] = await atOnce(10, () => entries.enter(sale, { buyer }));
    expect(repeats).to.deep.equal(repeats.map(() => entry));
    expectProblem(await entries.ask(sale, { buyer, json: { quantity: 2 } }), 409, 'limit_reached');

    bodyOf(await shop.cancel(orders[0]));
    const order = await entries.orderOf(entry);
    expect(await entries.enter(sale, { buyer })).to.include({ id: entry.id, status: 'won', orderId: order.id });
    bodyOf(await shop.pay(order));
    expect(await entries.enter(sale, { buyer })).to.include({ status: 'waiting', position: 1 });
  });

  it('charges the lower of the two prices', async () => {
    const { sale, orders } = await entries.soldOut({ quantity: 3, price: 500 });
    const early = await entries.enter(sale);
    await shop.change(sale, { price: 900, paused: false });
    expectProblem(await entries.ask(sale, { json: { expectedPrice: 500 } }), 409, 'price_changed');
    const [late, last] = await entries.lineUp(sale, 1, 1);
    await shop.change(sale, { price: 700, paused: true });
    for (const order of orders.slice(0, 2)) bodyOf(await shop.cancel(order));
    await shop.change(sale, { paused: false });
    expect([await entries.orderOf(early), await entries.orderOf(late)].map(({ total }) => total)).to.deep.equal([
      500, 700,
    ]);

    await shop.change(sale, { price: 0 });
    bodyOf(await shop.cancel(orders[2]));
    expect(await entries.orderOf(last)).to.include({ total: 0, status: 'paid' });
  });

  it('gives out nothing while it is paused, not even to a late payment', async () => {
    const [{ sale, orders }, other] = await atOnce(2, () => entries.soldOut());
    const [entry, witness] = [await entries.enter(sale), await entries.enter(other.sale)];
    await shop.change(sale, { paused: true });
    expectProblem(await entries.ask(sale), 409, 'paused');
    await shop.expire(orders[0]);
    await expectRefundDue(shop, orders[0], await shop.pay(orders[0]), 'expired');
    // The worker has had a round since the unit came back.
    bodyOf(await shop.cancel(other.orders[0]));
    await entries.orderOf(witness);
    expect(await entries.standing([entry])).to.deep.equal([1]);
    await shop.change(sale, { paused: false });
    await entries.orderOf(entry);
  });

  it('rejects, with an event, an entry whose buyer has reached the limit since, and serves the next', async () => {
    const { next } = await shop.read('/events');
    const { sales } = await campaigns.open(
      {},
      { quantity: 1, limitPerBuyer: 1, waitlist: {} },
      { limitPerBuyer: 1, quantity: 30 },
    );
    const order = await shop.buy(sales[0]);
    const line = await entries.lineUp(sales[0], ...Array(31).fill(1));
    await atOnce(30, (index) => shop.buy(sales[1], { buyer: line[index].buyerId }));
    bodyOf(await shop.cancel(order));
    await entries.untilStanding(line, [...Array(30).fill('rejected'), 'won']);
    const lost = (await follow(shop, next)).events.filter(
      ({ type, data }) => type === 'entry.lost' && data.saleId === sales[0].id,
    );
    expect(lost.map(({ data }) => [data.id, data.reason])).to.deep.equal(
      line.slice(0, 30).map(({ id }) => [id, 'limit_reached']),
    );
  });

  it('tells of each step in an event whose body never changes, and of every entry that is left at the end', async () => {
    const { next } = await shop.read('/events');
    const { sale, orders } = await entries.soldOut();
    const line = await entries.lineUp(sale, 1, 1, 1);
    const ofSale = async () =>
      (await follow(shop, next)).events.filter(
        ({ type, data }) => data.saleId === sale.id && type.startsWith('entry.'),
      );
    const created = await ofSale();
    bodyOf(await entries.withdraw(line[1]));
    bodyOf(await shop.cancel(orders[0]));
    const order = await entries.orderOf(line[0]);
    bodyOf(await shop.transition('extend', order, { payBy: secondsFromNow(7200) }));
    bodyOf(await shop.admin('POST', `/sales/${sale.id}/end`));
    await entries.untilStanding(line, ['won', 'withdrawn', 'lost']);
    expectProblem(await entries.ask(sale), 409, 'ended');

    const events = await ofSale();
    expect(events.slice(0, 3)).to.deep.equal(created);
    expect(events.map(({ type, data }) => [type, data.buyerId])).to.deep.equal([
      ...line.map(({ buyerId }) => ['entry.created', buyerId]),
      ['entry.withdrawn', line[1].buyerId],
      ['entry.won', line[0].buyerId],
      ['entry.lost', line[2].buyerId],
    ]);
    expect(events[4].data).to.include({ status: 'won', orderId: order.id, payBy: order.payBy });
  });

  it('is one line for the sales that share a capacity, and one for each sale without it', async () => {
    const tiers = [{ waitlist: {} }, { waitlist: {} }, {}];
    const { sales, path } = await campaigns.open({ capacity: 2 }, ...tiers);
    const orders = await atOnce(2, () => shop.buy(sales[2]));
    const line = [await entries.enter(sales[1]), await entries.enter(sales[0]), await entries.enter(sales[1])];
    expect(await entries.standing(line)).to.deep.equal([1, 2, 3]);
    expectProblem(await entries.ask(sales[0], { buyer: line[0].buyerId }), 409, 'limit_reached');
    expectProblem(await shop.admin('PATCH', path, { capacity: null }), 409, 'has_entries');
    bodyOf(await shop.cancel(orders[0]));
    await entries.untilStanding(line, ['won', 1, 2]);
    await entries.expectNoJumping(...sales);
    bodyOf(await shop.admin('PATCH', path, { capacity: 3 }));
    await entries.untilStanding(line, ['won', 'won', 1]);

    const sizes = await campaigns.open({}, { waitlist: {}, quantity: 1 }, { waitlist: {}, quantity: 1 });
    for (const size of sizes.sales) {
      await shop.buy(size);
      expect(await entries.enter(size)).to.include({ position: 1 });
    }
  });

  it('counts a winner who walks away against maxAbandonedOrders', async () => {
    const { sale, orders } = await entries.soldOut({ maxAbandonedOrders: 1 });
    const entry = await entries.enter(sale);
    bodyOf(await shop.cancel(orders[0]));
    await shop.expire(await entries.orderOf(entry));
    expectProblem(await entries.ask(sale, { buyer: entry.buyerId }), 409, 'too_many_abandoned');
  });

  it("shows a buyer only the buyer's own entries, and the operator all of them, also as CSV", async () => {
    const { sale, orders } = await entries.soldOut();
    const [one, other] = [await entries.enter(sale, { buyer: `=1+${sale.id}` }), await entries.enter(sale)];
    const asOther = { token: tokenFor(other.buyerId) };
    expect(bodyOf(await shop.call('GET', '/v1/entries', asOther))).to.deep.equal({ data: [other], next: null });
    expectProblem(await shop.call('GET', `/v1/entries/${one.id}`, asOther), 404, 'not_found');
    expectProblem(await shop.call('POST', `/v1/entries/${one.id}/withdraw`, asOther), 404, 'not_found');
    expect(await shop.read(`/entries?saleId=${sale.id}&limit=1`)).to.deep.equal({ data: [one], next: one.id });

    const csv = bodyOf(
      await shop.admin('GET', `/entries?saleId=${sale.id}`, undefined, { headers: { accept: 'text/csv' } }),
    );
    expect(csv.split('\r\n')).to.have.lengthOf(4);
    expect(csv).to.include(`"'=1+${sale.id}"`);

    bodyOf(await shop.cancel(orders[0]));
    bodyOf(await shop.pay(await entries.orderOf(one)));
    expect((await shop.read(`/entries?saleId=${sale.id}&status=waiting`)).data).to.deep.equal([
      { ...other, position: 1 },
    ]);
    const stats = await shop.read(`/sales/${sale.id}/entry-stats`);
    expect(stats.entries).to.deep.equal({ waiting: 1, won: 1, lost: 0, withdrawn: 0, rejected: 0 });
    expect(stats.winners).to.deep.equal({ unpaid: 0, paid: 1, ended: 0 });
    expect(stats.made.reduce((sum, step) => sum + step.entries, 0)).to.equal(2);
  });

  describe('refuses', () => {
    it('an entry that the terms do not allow', async () => {
      expectProblem(await entries.ask(await shop.sale()), 409, 'entries_not_taken');
      expectProblem(await entries.ask({ id: randomUUID() }), 404, 'not_found');
      const { sale, orders } = await entries.soldOut({ limitPerBuyer: 2 });
      const tooMany = await entries.ask(sale, { json: { quantity: 3 } });
      expectProblem(tooMany, 409, 'limit_reached');
      expect(tooMany.body.detail).to.include('at most 2');
      expectProblem(await entries.ask(sale, { buyer: orders[0].buyerId, json: { quantity: 2 } }), 409, 'limit_reached');
      expectProblem(await entries.ask(sale, { json: { quantity: 0 } }), 400, 'invalid_request');
      await shop.change(sale, { requireClaims: { tier: 'gold' } });
      expectProblem(await entries.ask(sale), 403, 'not_eligible');
      await entries.enter(sale, { claims: { tier: 'gold' } });
    });

    it('a change of terms that would strand its entries, until the sale has ended', async () => {
      const { sale } = await entries.soldOut();
      const entry = await entries.enter(sale);
      for (const terms of [{ waitlist: null }, { currency: 'EUR' }, { campaign: 'other' }, openDraw()]) {
        const answer = await shop.admin('PATCH', `/sales/${sale.id}`, terms);
        expectProblem(answer, 409, 'has_entries');
        expect(answer.body.errors[0].field).to.equal(Object.keys(terms)[0]);
      }
      expect(await shop.change(sale, await shop.read(`/sales/${sale.id}`))).to.include({ waitingEntries: 1 });
      bodyOf(await shop.admin('POST', `/sales/${sale.id}/end`));
      expect(await shop.change(sale, { waitlist: null })).to.include({ waitlist: null });
      await entries.untilStanding([entry], ['lost']);
    });
  });

  describe('in a campaign', () => {
    it("takes a code's use, which comes back if the entry or its order ends unpaid", async () => {
      const campaign = await campaigns.open({}, { ...openDraw(), requireCode: true, quantity: 1 });
      const [sale] = campaign.sales;
      await campaigns.addCodes(campaign, { codes: ['FAN-CLUB'] });
      const withCode = { json: { code: ' fan club' } };
      expectProblem(await entries.ask(sale), 403, 'invalid_code');
      const answers = await atOnce(4, () => entries.ask(sale, withCode));
      expect(answers.map(({ status }) => status)).to.have.members([201, 403, 403, 403]);
      bodyOf(await entries.withdraw(answers.find(({ status }) => status === 201)!.body));
      const entry = await entries.enter(sale, withCode);
      await campaigns.expectAuditPasses();
      await entries.close(sale);
      const order = await entries.orderOf(entry);
      expect(await campaigns.usedOf(campaign, 'FANCLUB')).to.equal(1);
      bodyOf(await shop.cancel(order));
      expect(await campaigns.usedOf(campaign, 'FANCLUB')).to.equal(0);
    });

    it('takes one entry from all the accounts of a person, and counts its order against them', async () => {
      const { sales } = await campaigns.open(
        { limitBy: 'phone' },
        { ...openDraw(), limitPerBuyer: 1 },
        { limitPerBuyer: 1 },
      );
      const claims = { phone: '+49 30 1234' };
      expectProblem(await entries.ask(sales[0]), 403, 'not_eligible');
      const answers = await atOnce(4, () => entries.ask(sales[0], { claims }));
      expect(answers.map(({ body }) => body.code ?? 'entered')).to.have.members([
        'entered',
        ...Array(3).fill('limit_reached'),
      ]);
      await entries.close(sales[0]);
      await entries.orderOf(answers.find(({ status }) => status === 201)!.body);
      expectProblem(await shop.order(sales[1], { claims }), 409, 'limit_reached');
    });

    it('opens sooner to those with early access', async () => {
      const earlyAccess = [{ startsAt: secondsFromNow(-1), requireClaims: { member: true } }];
      const sale = await entries.draw({ startsAt: secondsFromNow(600), earlyAccess });
      expectProblem(await entries.ask(sale), 409, 'not_started');
      await entries.enter(sale, { claims: { member: true } });
    });
  });

  describe('behind a gate', () => {
    it('needs the captcha once, and no pass', async () => {
      const sale = await entries.draw({ gate: { captcha: true } });
      const buyer = randomUUID();
      const asBuyer = { token: tokenFor(buyer), json: {} };
      expectProblem(await entries.ask(sale, { buyer }), 403, 'challenge_failed');
      expectProblem(await shop.call('POST', `/v1/sales/${sale.id}/passes`, asBuyer), 409, 'draw_only');
      async function challenge() {
        const { id } = bodyOf(
          await shop.call('POST', `/v1/sales/${sale.id}/challenges`, { token: asBuyer.token }),
          201,
        );
        return { challengeId: id, answer: await shop.redis.get((await shop.redis.keys(`*${id}*`))[0]) };
      }
      expectProblem(
        await entries.ask(sale, { buyer, json: { ...(await challenge()), answer: '?' } }),
        403,
        'challenge_failed',
      );
      const json = await challenge();
      expect(await entries.enter(sale, { buyer, json })).to.deep.equal(await entries.enter(sale, { buyer, json }));
    });

    it('is no way past the waiting room while units are free', async () => {
      const sale = await shop.sale({ gate: {}, waitlist: {}, quantity: 1, limitPerBuyer: 2 });
      expectProblem(await entries.ask(sale), 403, 'pass_required');
      await entries.enter(sale, { json: { quantity: 2 } });
    });
  });
});
