import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { Random } from '../../chaos/random.ts';
import { Campaigns } from '../../support/campaigns.ts';
import { withDeployment } from '../../support/deployment.ts';
import { Entries, openDraw } from '../../support/entries.ts';
import { atOnce, eventually } from '../../support/wait.ts';

describe('no jumping the line', function () {
  this.timeout(120_000);

  for (const [title, capacity, terms] of [
    ['one sale', null, [{ waitlist: {}, quantity: 12 }]],
    [
      'sales that share a capacity',
      12,
      [{ waitlist: {}, quantity: 12 }, { waitlist: {}, quantity: 4 }, { quantity: 12 }],
    ],
  ] as const) {
    it(
      `holds for ${title}, with buyers hammering two instances`,
      withDeployment({}, async (shop) => {
        await atOnce(2, () => shop.start());
        const [entries, campaigns, random] = [new Entries(shop), new Campaigns(shop), new Random(15, 'line')];
        const { sales } = await campaigns.open({ capacity }, ...terms);
        const listed = sales.filter(({ waitlist }) => waitlist);
        const pick = (list) => random.pick<any>(list);
        await atOnce(12, () => shop.buy(sales[0]));
        const made = await atOnce(60, () => entries.enter(pick(listed), { json: { quantity: pick([1, 2, 2, 3]) } }));

        let isDone = false;
        const hammering = atOnce(16, async () => {
          while (!isDone) expect((await shop.order(pick(sales))).status).to.be.oneOf([201, 409, 503]);
        });
        const expired: any[] = [];
        async function disturb() {
          const order = pick((await shop.read('/orders?status=unpaid&limit=1000')).data);
          const choice = random.between(0, 99) / 100;
          if (order && choice < 0.7) await shop.cancel(order);
          else if (order && choice < 0.8) expired.push(order) && (await shop.fallDue(order));
          else if (choice < 0.85 && expired.length > 0)
            await shop
              .pay(expired.shift())
              .then(({ status, body }) => status === 200 && shop.transition('cancel', body));
          else if (choice < 0.9) await entries.withdraw(pick(made));
          else made.push(await entries.enter(pick(listed), { json: { quantity: pick([1, 2, 3]) } }));
        }
        const counts = async () =>
          (await shop.sql("SELECT SUM(idempotency_key LIKE 'entry:%') AS won, COUNT(*) AS orders FROM orders"))[0];
        // It goes on until both entries and direct orders have had many of the returned units.
        await eventually(async () => {
          await atOnce(3, disturb);
          const { won, orders } = await counts();
          expect([won >= 55, orders - won >= 30]).to.deep.equal([true, true]);
        }, 90_000).finally(() => {
          isDone = true;
        });
        await hammering;
        await entries.expectNoJumping(...sales);
        await campaigns.expectAuditPasses();
      }),
    );
  }

  it(
    'holds when workers are killed in the middle of a draw',
    withDeployment({}, async (shop) => {
      await shop.start({ role: 'api' });
      const [entries, campaigns] = [new Entries(shop), new Campaigns(shop)];
      const terms = { ...openDraw(), quantity: 6000, limitPerBuyer: 2 };
      const { sales } = await campaigns.open({ capacity: 7001 }, terms, terms);
      for (const sale of sales) {
        const rows = Array.from({ length: 20_000 }, (_, index) => [
          randomUUID(),
          sale.id,
          `${sale.id} ${index}`,
          1 + (index % 2),
          1999,
          'USD',
          true,
          new Date(),
        ]);
        await shop.sql(
          'INSERT INTO entries (id, sale_id, buyer_id, quantity, unit_price, currency, in_draw, created_at) VALUES ?',
          rows,
        );
        await shop.sql(
          "INSERT INTO events (type, subjects, size, created_at) VALUES ('entry.created', ?, ?, UTC_TIMESTAMP(3))",
          rows.map(([id]) => id).join(),
          rows.length,
        );
        await shop.sql(
          'UPDATE sales SET waiting_entries = ?, draw_entries = ? WHERE id = ?',
          rows.length,
          rows.length,
          sale.id,
        );
      }
      await entries.close(...sales);

      const progress = async () =>
        (
          await shop.sql('SELECT (SELECT COUNT(*) FROM line_places) AS placed, (SELECT COUNT(*) FROM orders) AS orders')
        )[0];
      const stops: any[] = [];
      for (const measure of ['placed', 'orders', 'placed']) {
        const before = await progress();
        const worker = await shop.start({ role: 'worker' });
        await eventually(async () => expect((await progress())[measure]).to.be.above(before[measure]));
        await worker.kill();
        stops.push(await progress());
        if (stops.at(-1).placed === 40_000) break;
      }
      expect(stops[0].placed, 'placed at the first kill').to.be.within(1, 39_999);
      await atOnce(2, () => shop.start({ role: 'worker' }));
      for (const sale of sales) expect(await entries.drawn(sale)).to.have.lengthOf(20_000);
      await eventually(async () =>
        expect(await shop.sql('SELECT claimed FROM campaigns')).to.deep.equal([{ claimed: 7001 }]),
      );
      await entries.expectNoJumping(...sales);
      await campaigns.expectAuditPasses();
    }),
  );
});
