import { expect } from 'chai';
import { createConnection } from 'mysql2/promise';
import { Campaigns } from '../../support/campaigns.ts';
import { Entries } from '../../support/entries.ts';
import { bodyOf, expectProblem } from '../../support/http.ts';
import { expectRefundDue } from '../../support/orders.ts';
import { together } from '../../support/together.ts';
import { atOnce, eventually } from '../../support/wait.ts';

describe('a line, in the gap before a worker serves it', () => {
  together(
    { broker: 'embedded' },
    {
      async 'keeps a returned unit from direct orders, carts and late payments'(shop) {
        const [entries, campaigns] = [new Entries(shop), new Campaigns(shop)];
        const worker = await shop.start();
        const { sales } = await campaigns.open({ capacity: 2 }, { waitlist: {} }, {});
        const [late, other] = await atOnce(2, () => shop.buy(sales[1]));
        await shop.expire(late);
        await shop.buy(sales[1]);
        await worker.kill();
        await shop.start({ role: 'api' });

        const entry = await entries.enter(sales[0]);
        bodyOf(await shop.cancel(other));
        for (const sale of sales) {
          expectProblem(await shop.order(sale), 409, 'sold_out');
          expectProblem(await campaigns.cart([sale]), 409, 'sold_out');
        }
        expect(await campaigns.remaining(...sales)).to.deep.equal([0, 0]);
        await expectRefundDue(shop, late, await shop.pay(late), 'expired');
        await shop.emptyRedis();
        await shop.start({ role: 'worker' });
        await entries.orderOf(entry);
        await entries.expectNoJumping(...sales);
      },

      async 'makes an order wait, and does not refuse it, if there is enough for both'(shop) {
        const entries = new Entries(shop);
        await shop.start({ role: 'api' });
        const { sale, orders } = await entries.soldOut({ quantity: 2 });
        const entry = await entries.enter(sale);
        for (const order of orders) bodyOf(await shop.cancel(order));
        expectProblem(await shop.order(sale), 503, 'overloaded');
        const starting = shop.start({ role: 'worker' });
        await eventually(() => shop.buy(sale));
        expect(await entries.standing([entry])).to.deep.equal(['won']);
        await starting;
        await entries.expectNoJumping(sale);
      },

      async 'fixes who takes part in a draw at its closing time'(shop) {
        const entries = new Entries(shop);
        await shop.start({ role: 'api' });
        const sale = await entries.draw({ quantity: 2 });
        const [leaver, stayer] = await entries.lineUp(sale, 1, 1);
        await entries.close(sale);
        await eventually(async () =>
          expect(Date.now()).to.be.above(Date.parse((await entries.published(sale)).closesAt) + 5),
        );
        const late = await entries.lineUp(sale, 1, 1);
        bodyOf(await entries.withdraw(leaver));
        expect(await entries.standing([stayer, ...late])).to.deep.equal([null, null, null]);
        expectProblem(await shop.order(sale), 409, 'draw_only');

        await shop.start({ role: 'worker' });
        expect(await entries.drawn(sale)).to.have.members([leaver.id, stayer.id]);
        await entries.untilStanding([leaver, stayer, ...late], ['withdrawn', 'won', 'won', 1]);
        await entries.expectNoJumping(sale);
        await new Campaigns(shop).expectAuditPasses();
      },

      async 'cannot be brought back by reopening a sale that has ended'(shop) {
        const entries = new Entries(shop);
        await shop.start({ role: 'api' });
        const { sale } = await entries.soldOut();
        await entries.enter(sale);
        bodyOf(await shop.admin('POST', `/sales/${sale.id}/end`));
        expectProblem(await shop.admin('PATCH', `/sales/${sale.id}`, { endsAt: null }), 409, 'has_entries');
        await shop.start({ role: 'worker' });
        expect(await eventually(() => shop.change(sale, { endsAt: null }))).to.include({ waitingEntries: 0 });
      },

      async 'holds up no other line while its own sale is locked'(shop) {
        const entries = new Entries(shop);
        await shop.start({ role: 'api' });
        const [stuck, other] = await atOnce(2, () => entries.soldOut());
        const line = [await entries.enter(stuck.sale), await entries.enter(other.sale)];
        for (const { orders } of [stuck, other]) bodyOf(await shop.cancel(orders[0]));
        const locker = await createConnection(shop.settings.DATABASE_URL!);
        try {
          await locker.query('BEGIN');
          await locker.query('SELECT id FROM sales WHERE id = ? FOR UPDATE', [stuck.sale.id]);
          await shop.start({ role: 'worker' });
          await entries.untilStanding(line, [1, 'won']);
          const refused = entries.ask(stuck.sale);
          await eventually(() => entries.enter(other.sale));
          expectProblem(await refused, 503, 'unavailable');
        } finally {
          await locker.end();
        }
        await entries.orderOf(line[0]);
      },

      async 'takes entries while Redis is down'(shop) {
        const entries = new Entries(shop);
        const proxy = await shop.proxy('REDIS_URL');
        await shop.start({ REDIS_URL: proxy.url });
        const { sale, orders } = await entries.soldOut();
        await proxy.close();
        const line = await entries.lineUp(sale, 1, 1);
        bodyOf(await shop.cancel(orders[0]));
        await shop.emptyRedis();
        await shop.start();
        await entries.untilStanding(line, ['won', 1]);
      },
    },
  );
});
