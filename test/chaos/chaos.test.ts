import { expect } from 'chai';
import { INSTALL_MS } from '../support/servers.ts';
import { untrueRefusals } from './refusals.ts';
import { closingFigures } from './report.ts';
import { runChaos } from './run.ts';
import { Story } from './story.ts';

describe('a chaos run', () => {
  it('keeps the promises while faults overlap', async function () {
    this.timeout(INSTALL_MS);
    const report = await runChaos({ seed: 137, broker: 'rocketmq', seconds: 8, faults: 12, orders: 2000 });
    const { violations, refusals, queuedAnswers, samples, steps, events } = report.ledger;
    expect(violations, closingFigures(report)).to.be.empty;
    expect(refusals.counts).to.include.keys('sold_out', 'limit_reached');
    expect(steps.counts).to.include.keys(
      'pay: done',
      'pay: refund_due',
      'cancelAsBuyer: done',
      'cancelAsOperator: done',
    );
    expect(events.counts).to.include.keys('order.expired', 'order.shipped', 'payment.refund_due');
    expect(queuedAnswers).to.be.above(0);
    expect(samples).to.be.above(0);
  });

  // Two units, of which A asked for one at 10 and B for the other at 20. A third came at 30.
  // A's cancellation was heard of at 27.
  const orders = ['A', 'B'].map((buyer) => ({
    sale_id: 's',
    buyer_id: buyer,
    idempotency_key: 'k',
    quantity: 1,
    story: new Story(),
  }));
  orders[0]!.story.events.push({ name: 'cancelled', seenAt: 27 });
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
  ] as const) {
    it(`${isTrue ? 'accepts' : 'reports'} ${code} for ${quantity} at time ${sentAt}`, () => {
      const outcome = { status: 'refused', code };
      const history = [...wins, { buyer, key: 'other', quantity, sentAt, answeredAt: sentAt + 1, outcome }];
      expect([...untrueRefusals([{ id: 's', history, quantities, limit: 2 } as any], orders, [])]).to.have.length(
        isTrue ? 0 : 1,
      );
    });
  }
});
