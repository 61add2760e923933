import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { Entries } from '../../support/entries.ts';
import { bodyOf, expectProblem } from '../../support/http.ts';
import { eventually } from '../../support/wait.ts';

describe("a buyer's data", () => {
  const { shop, campaigns } = useCampaigns();
  const entries = new Entries(shop);
  const erase = (buyerId: string) => shop.admin('POST', '/buyers/erase', { buyerId });
  const exportOf = async (buyerId: string) => bodyOf(await shop.admin('POST', '/buyers/export', { buyerId }));

  async function deliver(order, shipping = {}) {
    bodyOf(await shop.pay(order, { shipping }));
    bodyOf(await shop.transition('ship', order));
  }

  async function tablesWith(text: string) {
    const tables = (await shop.sql('SHOW TABLES')).map((row) => Object.values<string>(row)[0]!);
    const dumps = await Promise.all(tables.map((table) => shop.sql('SELECT * FROM ??', table)));
    return tables.filter((_, index) => JSON.stringify(dumps[index]).includes(text));
  }

  it('is exported whole, and is erased from every table while the sums and the neighbours stay', async () => {
    const mark = randomUUID();
    const buyer = `buyer ${mark}`;
    const sale = await shop.sale();
    const [order, neighbour] = [await shop.buy(sale, { buyer, key: mark, metadata: { mark } }), await shop.buy(sale)];
    await Promise.all([deliver(order, { name: `first ${mark}` }), deliver(neighbour, { name: 'Neighbour' })]);
    await shop.admin('PATCH', `/orders/${order.id}`, { shipping: { name: `second ${mark}` }, shopMetadata: { mark } });
    await shop.refund(order, { amount: 100, reason: 'chargeback' });
    bodyOf(
      await campaigns.cancel(await campaigns.buyCart((await campaigns.open({}, {}, {})).sales, { buyer, key: mark })),
    );
    const entry = await entries.enter((await entries.soldOut()).sale, { buyer, json: { metadata: { mark } } });
    await shop.sql(
      "INSERT INTO webhook_deliveries (position, type, subject, snapshot, happened_at) VALUES (1, 'order.paid', ?, ?, NOW())",
      order.id,
      JSON.stringify({ shipping: { name: mark } }),
    );
    expect(await tablesWith(mark)).to.have.members([
      'actions',
      'carts',
      'entries',
      'events',
      'orders',
      'webhook_deliveries',
    ]);

    const held = await exportOf(buyer);
    const counts = ['orders', 'entries', 'payments', 'refunds'].map((name) => held[name].length);
    expect(counts).to.deep.equal([3, 1, 1, 1]);
    for (const part of [held.events, held.actions])
      expect(JSON.stringify(part)).to.include(`first ${mark}`).and.not.include('Neighbour');

    expect(bodyOf(await erase(buyer))).to.deep.equal({ orders: 3, carts: 1, entries: 1, events: 5, actions: 2 });
    expect(await tablesWith(mark)).to.deep.equal([]);
    expect((await exportOf(buyer)).orders).to.be.empty;
    expect(bodyOf(await erase(buyer))).to.include({ orders: 0 });
    expect(await shop.read(`/orders/${order.id}`)).to.include({
      status: 'shipped',
      amountPaid: 1999,
      amountRefunded: 100,
      shipping: null,
    });
    expect((await shop.read(`/entries/${entry.id}`)).status).to.equal('withdrawn');
    expect(await shop.eventsOf(order)).to.have.length(6);
    expect((await shop.eventsOf(neighbour)).at(-1).data.shipping).to.deep.equal({ name: 'Neighbour' });
  });

  it('stays while an order is unpaid or not shipped, or a refund is due', async () => {
    const order = await shop.buy(await shop.sale());
    const expectRefused = async (words: string) => {
      const answer = await erase(order.buyerId);
      expectProblem(answer, 409, 'wrong_status');
      expect(answer.body.detail).to.include(words).and.include(order.id);
    };
    await expectRefused('unpaid');
    await shop.pay(order);
    await expectRefused('is paid');
    await shop.transition('cancel', order);
    await expectRefused('refund');
    await shop.admin('POST', `/refunds/${(await shop.read(`/refunds?orderId=${order.id}`)).data[0].id}/complete`);
    expect(bodyOf(await erase(order.buyerId)).orders).to.equal(1);
  });

  it("keeps the buyer's limit in the whole campaign, through a second erasure and a return", async () => {
    const [one, other] = (await campaigns.open({}, { limitPerBuyer: 2 }, { limitPerBuyer: 2 })).sales;
    const buyer = randomUUID();
    const orders: any[] = [];
    for (let time = 0; time < 2; time++) {
      orders.push(await shop.buy(one!, { buyer }));
      await deliver(orders.at(-1));
      bodyOf(await erase(buyer));
    }
    expectProblem(await shop.order(other!, { buyer }), 409, 'limit_reached');
    await shop.buy(other!);
    bodyOf(await shop.refund(orders[0], { amount: 0, quantity: 1 }), 201);
    await eventually(() => shop.buy(other!, { buyer }));
  });

  it('keeps the count of abandoned orders and a rejection, and refunds a payment that comes afterwards', async () => {
    const buyer = randomUUID();
    const sale = await shop.sale({ maxAbandonedOrders: 2 });
    const expired = await shop.expire(await shop.buy(sale, { buyer }));
    const { sale: line } = await entries.soldOut();
    bodyOf(await entries.reject(await entries.enter(line, { buyer })));
    const before = await entries.ask(line, { buyer });
    bodyOf(await erase(buyer));

    expect((await entries.ask(line, { buyer })).status)
      .to.equal(before.status)
      .and.not.equal(201);
    bodyOf(await shop.cancel(await shop.buy(sale, { buyer })));
    expectProblem(await shop.order(sale, { buyer }), 409, 'too_many_abandoned');
    expectProblem(await shop.pay(expired, { shipping: { name: buyer } }), 409, 'refund_due');
  });

  it('leaves no keyed hash once the campaign has ended', async () => {
    const campaign = await campaigns.open({ limitBy: 'phone' }, {});
    const sale = campaign.sales[0]!;
    const order = await shop.buy(sale, { claims: { phone: '+15555550100' } });
    await deliver(order);
    const [{ person }] = await shop.sql('SELECT person FROM order_persons WHERE order_id = ?', order.id);
    bodyOf(await erase(order.buyerId));
    const [{ pseudonym }] = await shop.sql('SELECT pseudonym FROM erased_buyers WHERE sale_id = ?', sale.id);
    bodyOf(await shop.admin('POST', `${campaign.path}/end`));
    // A worker prunes as it starts, and then each minute.
    await shop.start({ role: 'worker' });
    await eventually(async () =>
      expect([...(await tablesWith(person)), ...(await tablesWith(pseudonym))]).to.deep.equal([]),
    );
  });
});
