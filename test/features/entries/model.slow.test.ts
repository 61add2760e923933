import { expect } from 'chai';
import { Random } from '../../chaos/random.ts';
import { useCampaigns } from '../../support/campaigns.ts';
import { Entries } from '../../support/entries.ts';
import { bodyOf } from '../../support/http.ts';
import { atOnce, eventually } from '../../support/wait.ts';

/** The rules of docs/draws.md for one line, as plainly as they can be written. */
class Model {
  readonly line: any[] = [];
  capacityLeft: number;

  constructor(
    readonly sales: { id: string; free: number; paused: boolean }[],
    capacity: number,
  ) {
    this.capacityLeft = capacity;
  }

  fits({ sale, quantity }) {
    return !sale.paused && quantity <= Math.min(sale.free, this.capacityLeft);
  }

  move({ sale, quantity }, sign: number) {
    sale.free -= sign * quantity;
    this.capacityLeft -= sign * quantity;
  }

  serve() {
    for (const entry of this.waiting()) {
      if (!this.fits(entry)) continue;
      this.move(entry, 1);
      entry.status = 'won';
    }
  }

  waiting() {
    return this.line.filter(({ status }) => status === 'waiting');
  }

  standing() {
    const waiting = this.waiting();
    return this.line.map((entry) => [entry.id, entry.status, waiting.indexOf(entry) + 1 || null]);
  }
}

describe('a line of three sales', function () {
  this.timeout(120_000);
  const { shop, campaigns } = useCampaigns();
  const entries = new Entries(shop);

  it('agrees with a plain model through seeded entries, orders, returns, restocks and pauses', () =>
    atOnce(4, async (seed) => {
      const random = new Random(seed, 'model');
      const { sku } = await shop.item({ stock: 1000 });
      let capacity = 8;
      const { name, path, sales } = await campaigns.open(
        { capacity },
        ...[3, 5, 8].map((quantity) => ({ sku, quantity, waitlist: {} })),
      );
      const model = new Model(
        sales.map(({ id, quantity }) => ({ id, free: quantity, paused: false })),
        capacity,
      );
      const saleOf = ({ saleId }) => model.sales.find(({ id }) => id === saleId);
      const steps = {
        async enter(sale, quantity) {
          const answer = await entries.ask(sale, { json: { quantity } });
          expect(answer.status).to.equal(sale.paused ? 409 : 201);
          if (!sale.paused) model.line.push({ ...answer.body, sale });
        },
        async order(sale, quantity) {
          const { status } = await shop.order(sale, { quantity });
          expect(status).to.equal(model.fits({ sale, quantity }) ? 201 : 409);
          if (status === 201) model.move({ sale, quantity }, 1);
        },
        async cancel() {
          const order = random.pick<any>((await shop.read(`/orders?campaign=${name}&status=unpaid`)).data);
          if (order) model.move({ ...bodyOf(await shop.cancel(order)), sale: saleOf(order) }, -1);
        },
        async withdraw() {
          const entry = random.pick(model.waiting());
          if (entry) entry.status = bodyOf(await entries.withdraw(entry)).status;
        },
        async restock(sale, quantity) {
          bodyOf(await shop.restock(`/sales/${sale.id}`, quantity));
          sale.free += quantity;
        },
        async raiseCapacity(_, quantity) {
          capacity += quantity;
          bodyOf(await shop.admin('PATCH', path, { capacity }));
          model.capacityLeft += quantity;
        },
        async togglePause(sale) {
          sale.paused = (await shop.change(sale, { paused: !sale.paused && random.chance(0.6) })).paused;
        },
      };
      const deck = [...Object.keys(steps), 'cancel', ...Array(7).fill('enter')];
      let longestLine = 0;
      for (let step = 0; step < 100; step++) {
        await steps[random.pick(deck)](random.pick(model.sales), random.between(1, 4));
        model.serve();
        longestLine = Math.max(longestLine, model.waiting().length);
        await eventually(async () => {
          const stored = (await atOnce(3, (index) => shop.read(`/entries?saleId=${sales[index].id}`))).flatMap(
            ({ data }) => data,
          );
          expect(stored.map(({ id, status, position }) => [id, status, position])).to.have.deep.members(
            model.standing(),
          );
        });
      }
      expect(longestLine, 'the longest that the line was').to.be.above(3);
      expect(model.line.map(({ status }) => status)).to.include.members(['won', 'withdrawn']);
    }));
});
