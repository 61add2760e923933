import { expect } from 'chai';
import { createConnection } from 'mysql2/promise';
import { audit } from '../../support/auditor.ts';
import { useDeployment } from '../../support/deployment.ts';
import { bodyOf, expectInvalid } from '../../support/http.ts';
import { follow, orderIn, refundsOf, withoutShopMetadata } from '../../support/orders.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';

const told = (events) => events.map(({ type, data }) => [type, data]);

describe('the event feed', () => {
  const shop = useDeployment({ broker: 'embedded' });
  let start = '0';
  beforeEach(async () => {
    start = (await follow(shop, start)).next;
  });

  it('gives `next` at its end, and refuses a cursor that it never gave', async () => {
    expect(await shop.read('/events')).to.deep.equal({ data: [], next: '0' });
    await shop.buy(await shop.sale());
    const { next } = await shop.read('/events');
    expect(await shop.read(`/events?after=${next}`)).to.deep.equal({ data: [], next });
    for (const after of ['999999999999999', '-1', 'x'])
      expectInvalid(await shop.admin('GET', `/events?after=${after}`), 'after');
  });

  it('tells nothing of a rehearsal', async () => {
    const [rehearsal, real] = [await shop.sale({ rehearsal: true }), await shop.sale()];
    const orders = await Promise.all([shop.buy(rehearsal), shop.buy(real)]);
    await Promise.all(orders.map(async (order) => bodyOf(await shop.pay(order))));
    await Promise.all(orders.map(async (order) => bodyOf(await shop.transition('cancel', order))));
    const { events } = await follow(shop, start);
    expect(events.map(({ data }) => data.saleId)).to.deep.equal(Array(4).fill(real.id));
    expectInvalid(await shop.admin('PATCH', `/sales/${real.id}`, { rehearsal: true }), 'rehearsal');
  });

  it('tells of each step once, with the order as that step left it', async () => {
    const sale = await shop.sale();
    const twice = async (step) => (await atOnce(2, async () => orderIn(await step())))[0];
    const created = await shop.buy(sale);
    const paid = await twice(() => shop.pay(created, { paymentId: 'first' }));
    const shipped = await twice(() => shop.transition('ship', created));
    const received = await twice(() => shop.receive(created));

    const other = await shop.buy(sale);
    const expired = withoutShopMetadata(await shop.expire(other));
    const paidLate = await twice(() => shop.pay(other, { paymentId: 'late' }));
    const cancelled = await twice(() => shop.transition('cancel', other));
    const [refund] = await refundsOf(shop, other);

    const { events } = await follow(shop, start);
    expect(told(events)).to.deep.equal([
      ['order.created', created],
      ['order.paid', paid],
      ['order.shipped', shipped],
      ['order.received', received],
      ['order.created', { ...other, payBy: expired.payBy }],
      ['order.expired', expired],
      ['order.paid', paidLate],
      ['order.cancelled', cancelled],
      ['payment.refund_due', { ...cancelled, refund }],
    ]);
    for (const { type, timestamp, data } of events) {
      expect(timestamp, type).to.equal(data.refund?.dueAt ?? data[`${type.replace('order.', '')}At`]);
    }
  });

  it('tells of a refund with the order as it was when its refund fell due', async () => {
    const sale = await shop.sale({ quantity: 1 });
    const order = withoutShopMetadata(await shop.expire(await shop.buy(sale)));
    const rival = await eventually(() => shop.buy(sale));
    const steps = [
      async () => order,
      async () => {
        await shop.cancel(rival);
        return orderIn(await shop.pay(order));
      },
      async () => orderIn(await shop.transition('ship', order)),
      async () => bodyOf(await shop.receive(order)),
    ];
    const expected: any[] = [];
    for (const step of steps) {
      const then = await step();
      await shop.pay(order);
      const refund = (await refundsOf(shop, order)).at(-1);
      expected.push({ ...then, refund });
      await eventually(() => expect(Date.now()).to.be.above(Date.parse(refund.dueAt)));
    }
    const { events } = await follow(shop, start);
    expect(events.map(({ data }) => data).filter(({ refund }) => refund)).to.deep.equal(expected);
  });

  it('never changes the body of an event, whatever befalls its order, its item or its payment', async () => {
    const sale = await shop.sale();
    const [shipped, cancelled] = [await shop.buy(sale), await shop.buy(sale, { metadata: { size: 42 } })];
    const changes = [
      () => shop.transition('extend', shipped, { payBy: secondsFromNow(3600) }),
      () => shop.pay(shipped, { paymentId: shipped.id, amount: 1 }),
      () => shop.transition('extend', shipped, { payBy: secondsFromNow(7200) }),
      () => shop.pay(shipped, { paymentId: shipped.id }),
      () => shop.pay(shipped),
      () => shop.transition('ship', shipped, { metadata: { parcel: '1Z' } }),
      () => shop.transition('ship', shipped, { metadata: { parcel: '2Z' } }),
      () => shop.receive(shipped),
      () => shop.pay(cancelled),
      () => shop.transition('cancel', cancelled, { metadata: { why: 'fraud' } }),
      () => shop.transition('cancel', cancelled, { metadata: { why: 'a mistake' } }),
      async () => shop.admin('POST', `/refunds/${(await refundsOf(shop, cancelled))[0].id}/complete`),
      () => shop.admin('PATCH', `/items/${sale.sku}`, { name: 'Pot' }),
    ];
    let { events } = await follow(shop, start);
    for (const change of changes) {
      await change();
      const before = events;
      ({ events } = await follow(shop, start));
      expect(JSON.stringify(events.slice(0, before.length))).to.equal(JSON.stringify(before));
    }
    expect(events.map(({ data }) => data.shopMetadata).filter(Boolean)).to.deep.equal([
      { parcel: '1Z' },
      { parcel: '2Z' },
      { why: 'fraud' },
      { why: 'fraud' },
    ]);
  });

  it('uses no id twice after a restore, and a cursor from before it misses nothing new', async () => {
    const tables = ['events', 'feed'];
    const sale = await shop.sale({ quantity: 22 });
    const sell = (count: number) => atOnce(count, async () => bodyOf(await shop.pay(await shop.buy(sale))));
    for (const table of tables) await shop.sql(`CREATE TABLE ${table}_backup AS SELECT * FROM ${table}`);
    await sell(10);
    const lost = await follow(shop, start);
    await shop.sql('DELETE FROM events WHERE id NOT IN (SELECT id FROM events_backup)');
    await shop.sql('REPLACE INTO feed SELECT * FROM feed_backup');

    expect(await follow(shop, lost.next)).to.deep.equal({ events: [], next: lost.next });
    await sell(12);
    const { events } = await follow(shop, lost.next);
    expect([lost.events.length, events.length]).to.deep.equal([20, 24]);
    const ids = [...lost.events, ...events].map(({ id }) => Number(id));
    expect(ids.filter((id, index) => !Number.isSafeInteger(id) || id <= (ids[index - 1] ?? 0))).to.be.empty;
  });

  it('pages through a group of orders alike at any limit', async () => {
    const sale = await shop.sale({ quantity: 40 });
    const orders = await atOnce(40, () => shop.buy(sale));
    const [{ largest }] = await shop.sql('SELECT MAX(quantity) AS largest FROM stock_logs WHERE sale_id = ?', sale.id);
    expect(largest, 'the largest group').to.be.above(1);
    const whole = await follow(shop, start);
    expect(whole.events.map(({ data }) => data)).to.have.deep.members(orders);
    for (const limit of [1, 3, 7]) expect(await follow(shop, start, { limit })).to.deep.equal(whole);
  });

  it('gives a reader an event that began earlier, but committed after it had read on', async () => {
    const sale = await shop.sale();
    const slow = await shop.buy(sale);
    const { next: cursor } = await follow(shop, start);
    const writer = await createConnection(shop.settings.DATABASE_URL!);
    try {
      await writer.query('BEGIN');
      await writer.query(
        "INSERT INTO events (type, subjects, size, created_at) VALUES ('order.created', ?, 1, NOW())",
        [slow.id],
      );
      const quick = await shop.buy(sale);
      const before = await follow(shop, cursor);
      expect(told(before.events)).to.deep.equal([['order.created', quick]]);
      await writer.query('COMMIT');
      expect(told((await follow(shop, before.next)).events)).to.deep.equal([['order.created', slow]]);
    } finally {
      await writer.end();
    }
  });

  it('misses and doubles nothing for readers on two instances during a rush', async () => {
    const sales = await atOnce(3, () => shop.sale({ quantity: 100 }));
    const happened = new Map<string, string[]>();
    const rush = { isOver: false };
    const reading = atOnce(4, async (index) => {
      const seen: any[] = [];
      for (let next = start, isLast = false; !isLast; ) {
        isLast = rush.isOver;
        const read = await follow(shop, next, { limit: 7 + index * 20, via: shop.instances[index % 2] });
        seen.push(...read.events.map(({ id, type, data }) => ({ id, type, orderId: data.id })));
        next = read.next;
      }
      return seen;
    });
    const buying = atOnce(30, async (index) => {
      for (let round = 0; round < 10; round++) {
        const order = await shop.buy(sales[index % 3]);
        const { status } = bodyOf(await (round % 2 ? shop.pay(order) : shop.cancel(order)));
        happened.set(order.id, ['order.created', `order.${status}`]);
      }
    }).finally(() => {
      rush.isOver = true;
    });
    const [[first, ...others]] = await Promise.all([reading, buying]);

    expect(new Set(first.map(({ id }) => id)).size).to.equal(600);
    for (const [id, types] of happened) {
      expect(first.filter(({ orderId }) => orderId === id).map(({ type }) => type)).to.deep.equal(types);
    }
    for (const other of others) expect(other).to.deep.equal(first);
    for (const sale of sales) expect(await audit(shop, sale)).to.equal(50);
  });
});
