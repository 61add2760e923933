import { expect } from 'chai';
import fc from 'fast-check';
import { Clock } from '../../../db/clock.ts';
import { Database } from '../../../db/database.ts';
import { trackLockedRows } from '../../../db/locked-rows.ts';
import { Holds } from '../../../producers/holds.ts';
import { KnownSales } from '../../../producers/known-sales.ts';
import { findSale } from '../../../src/features/catalog/sales.ts';
import { FastRejectPath } from '../../../src/features/ordering/fast-reject-path.ts';
import { GroupSender } from '../../../src/features/ordering/group-sender.ts';
import { Pacing } from '../../../src/features/ordering/pacing.ts';
import { PendingRequests } from '../../../src/features/ordering/pending-requests.ts';
import { EmbeddedBroker } from '../../../src/infra/broker/embedded.ts';
import { connectRedis, createRedis } from '../../../src/infra/redis/client.ts';
import { useDeployment } from '../../support/deployment.ts';
import { eventually } from '../../support/wait.ts';

const telemetry: any = { answered() {}, disconnected() {}, committed() {} };

/** `heard` collects its answers: the status of an order, or a code. */
function requestWith({ saleId, quantity = 1, ...fields }: any = {}): any {
  const heard: string[] = [];
  const terms = {
    buyerId: crypto.randomUUID(),
    key: 'key',
    lines: [{ saleId, quantity, expectedPrice: null }],
    metadata: null,
    claims: {},
  };
  const answer = (outcome) => heard.push(outcome.status ?? outcome);
  return { ...terms, deadline: Date.now() + 60_000, stage: 'new', heard, answer, ...fields };
}

function expectHeard(requests: any[], answers: string[]) {
  return eventually(() => expect(requests.map(({ heard }) => heard.join())).to.deep.equal(answers));
}

describe('the parts of the order queue', () => {
  describe('the pending requests', () => {
    const clock: any = { now: () => 10_000 };

    it('are refused past the capacity, and answered once', async () => {
      const pending = new PendingRequests({ clock, telemetry }, 1);
      const requests = [requestWith(), requestWith()];
      expect(requests.map((request) => pending.accept(request))).to.deep.equal([true, false]);
      pending.answer(requests[0], 'sold_out');
      pending.answer(requests[0], 'paused');
      await expectHeard(requests, ['sold_out', 'overloaded']);
      expect(pending.count).to.equal(0);
    });

    it('are answered at their deadline, but never refused while they may become orders', async () => {
      const pending = new PendingRequests({ clock, telemetry }, 10);
      const stages = [
        ['deciding', 9000],
        ['deciding', 9900],
        ['queued', 10_000],
        ['failed', 10_000],
        ['queued', 10_001],
      ];
      const requests = stages.map(([stage, deadline]) => requestWith({ stage, deadline }));
      for (const request of requests) pending.accept(request);
      await pending.runOnce();
      await expectHeard(requests, ['unknown', '', 'overloaded', 'unavailable', '']);
    });

    it('drop one whose client has hung up', () => {
      const pending = new PendingRequests({ clock, telemetry }, 10);
      const requests = [true, false].map((writable) => requestWith({ client: { writable } }));
      expect(requests.map((request) => pending.accept(request) && pending.isWaiting(request))).to.deep.equal([
        true,
        false,
      ]);
    });
  });

  it('the pacing lets no second have more orders than the cap', () => {
    const property = fc.property(
      fc.integer({ min: 1, max: 20_000 }),
      fc.array(fc.nat(), { minLength: 40 }),
      (cap, draws) => {
        const pacing = new Pacing(cap);
        let [elapsedMs, orders] = [0, 0];
        for (const draw of draws) {
          const size = pacing.groupSize - (draw % pacing.groupSize);
          if (elapsedMs < 999.999) orders += size;
          elapsedMs += pacing.intervalMs(size);
        }
        expect(orders).to.be.at.most(cap);
      },
    );
    fc.assert(property, { seed: 13 });
  });

  describe('on real servers', () => {
    const shop = useDeployment({ broker: 'embedded', instances: 1 });
    let pipeline: any;
    let redis: ReturnType<typeof createRedis>;
    before(async () => {
      const database = new Database(shop.settings.DATABASE_URL!);
      redis = createRedis(shop.settings.REDIS_URL!, shop.settings.NAMESPACE!);
      await connectRedis(redis, new AbortController().signal);
      const stores = { database, holds: new Holds(redis), broker: new EmbeddedBroker(), clock: new Clock(database) };
      pipeline = { ...stores, knownSales: new KnownSales(), lockedRows: trackLockedRows(database), telemetry };
    });
    after(() => {
      redis.disconnect();
      return pipeline.database.close();
    });

    it('the group sender makes one group of all who wait, and passes on those who cannot win', async () => {
      const { id: saleId } = await shop.sale({ quantity: 2 });
      pipeline.knownSales.remember([await findSale(pipeline.database, saleId)]);
      const passedOn: unknown[] = [];
      const groups = new GroupSender(pipeline, new PendingRequests(pipeline, 10), new Pacing(Infinity), (request) =>
        passedOn.push(request),
      );
      const requests = [1, 2, 1, 1].map((quantity) => requestWith({ saleId, quantity }));
      for (const request of requests) groups.add(request);
      await expectHeard(requests, ['unpaid', '', 'unpaid', 'sold_out']);
      expect(passedOn).to.deep.equal([requests[1]]);
      expect(await shop.sql('SELECT quantity FROM stock_logs WHERE sale_id = ?', saleId)).to.deep.equal([
        { quantity: 2 },
      ]);
      await eventually(() => expect(groups.idle).to.equal(true));
    });

    it('the fast-reject path answers retries and refusals, and passes on those who can win', async () => {
      const sale = await shop.sale({ quantity: 2 });
      await shop.buy(sale, { buyer: 'ann', key: 'key' });
      const passedOn: unknown[] = [];
      const groups = { add: (request) => passedOn.push(request), putBack: (blocked) => passedOn.push(blocked) };
      const path = new FastRejectPath(pipeline, new PendingRequests(pipeline, 10), groups);
      const cases = [
        { buyerId: 'ann', stage: 'failed' },
        { buyerId: 'ann', key: 'other' },
        { stage: 'failed' },
        {},
        { stage: 'blocked' },
      ];
      const requests = cases.map((fields) => requestWith({ saleId: sale.id, ...fields }));
      for (const request of requests) path.add(request);
      await expectHeard(requests, ['unpaid', 'limit_reached', 'unavailable', '', '']);
      await eventually(() => expect(passedOn).to.deep.equal([requests[3], [requests[4]]]));
    });
  });
});
