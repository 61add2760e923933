import { expect } from 'chai';
import { INSTALL_MS } from '../support/servers.ts';
import { earlyExpiries } from './long-outages.ts';
import { OrderHistory } from './order-history.ts';
import { untrueRefusals } from './refusals.ts';
import { closingFigures } from './report.ts';
import { runChaos } from './run.ts';

describe('a chaos run', () => {
  it('keeps the promises while faults overlap', async function () {
    this.timeout(INSTALL_MS);
    const first = ['kill -9 an instance', 'leave a sale locked', 'stop MySQL past the time to pay'];
    const size = { seconds: 20, faults: 12, orders: 2000 };
    const report = await runChaos({ seed: 137, broker: 'rocketmq', ...size, first, cutsGrace: true });
    const { violations, refusals, queuedAnswers, samples, transitions, events, passRequests } = report.log;
    expect(violations, closingFigures(report)).to.be.empty;
    expect(refusals.counts).to.include.keys('sold_out', 'limit_reached');
    expect(transitions.counts).to.include.keys(
      'pay: done',
      'pay: refund_due',
      'pay: wrong_amount',
      'pay: payment_reused',
      'cancelAsBuyer: done',
      'cancelAsOperator: done',
    );
    expect(events.counts).to.include.keys('order.expired', 'order.shipped', 'payment.refund_due', 'payment.unmatched');
    expect(passRequests.counts).to.include.keys('admitted', 'waiting');
    expect(report.log.ordersDueInOutages).to.be.above(0);
    expect(report.log.ordersBesideLocks).to.be.above(0);
    expect(report.log.carts.counts).to.include.keys('ordered', 'pay: done', 'cancelAsBuyer: done');
    expect(events.counts).to.include.keys('entry.created', 'entry.won', 'entry.lost');
    expect(report.log.stripeCents.taken).to.be.above(0);
    expect(queuedAnswers).to.be.above(0);
    expect(samples).to.be.above(0);
  });

  it('reports an order that expired within a minute of the outage of its deadline', () => {
    const log = { outages: [{ from: 10_000, to: 20_000, saleId: 's' }], graceCutAt: Number.POSITIVE_INFINITY };
    const order: any = { sale_id: 's', created_at: 9000, pay_by: 11_000, expired_at: 79_000 };
    const countFor = (change: object) => [...earlyExpiries([{ ...order, ...change }], log)].length;
    const changes = [{}, { expired_at: 80_000 }, { pay_by: 9500 }, { sale_id: 'other' }];
    expect(changes.map(countFor)).to.deep.equal([1, 0, 0, 0]);
  });

  // Two units, of which A asked for one at 10 and B for the other at 20. A third came at 30.
  // A's cancellation was heard of at 27.
  const orders = ['A', 'B'].map((buyer) => ({
    sale_id: 's',
    buyer_id: buyer,
    idempotency_key: 'k',
    quantity: 1,
    history: new OrderHistory(),
  }));
  Object.assign(orders[0]!, { cancelled_at: new Date(26) });
  orders[0]!.history.events.push({ name: 'cancelled', seenAt: 27 });
  const quantities = [
    { quantity: 2, since: 0 },
    { quantity: 3, since: 30 },
  ];
  const wins = [
    { buyer: 'A', key: 'k', sentAt: 10 },
    { buyer: 'B', key: 'k', sentAt: 20 },
  ];
  for (const [code, buyer, quantity, sentAt, isTrue] of [
    ['sold_out', 'C', 1, 15, false],
    ['sold_out', 'C', 1, 25, true],
    ['sold_out', 'C', 1, 28, false],
    ['sold_out', 'C', 1, 35, false],
    ['not_enough_stock', 'C', 2, 5, false],
    ['not_enough_stock', 'C', 2, 15, true],
    ['limit_reached', 'A', 1, 15, false],
    ['limit_reached', 'A', 2, 15, true],
    ['limit_reached', 'A', 2, 28, false],
    ['paused', 'C', 1, 15, false],
    ['pass_required', 'C', 1, 15, false],
    ['too_many_abandoned', 'B', 1, 28, false],
    ['too_many_abandoned', 'A', 1, 28, true],
  ] as const) {
    it(`${isTrue ? 'accepts' : 'reports'} ${code} for ${quantity} at time ${sentAt}`, () => {
      const outcome = { status: 'refused', code };
      const history = [...wins, { buyer, key: 'other', quantity, sentAt, answeredAt: sentAt + 1, outcome }];
      const offer: any = { id: 's', history, quantities, limit: 2, maxAbandonedOrders: 1 };
      expect([...untrueRefusals([offer], orders, [])]).to.have.length(isTrue ? 0 : 1);
    });
  }
});
