import { expect } from 'chai';
import fc from 'fast-check';
import { splitPayment } from '../../src/domain/adjustments.ts';
import { applyRepayment } from '../../src/domain/apply-repayment.ts';
import { OrderChanges } from '../../src/domain/order-changes.ts';
import { RefundLedger } from '../../src/domain/refund-ledger.ts';

const sum = (rows: { amount: number }[]) => rows.reduce((total, { amount }) => total + amount, 0);

describe("splitting a cart's payment", () => {
  it('loses no cent, and leaves no share below 0', () => {
    const cart = fc.record({
      totals: fc.array(fc.nat(5000), { minLength: 1, maxLength: 6 }),
      extras: fc.array(fc.integer({ min: -3000, max: 3000 }), { maxLength: 4 }),
      step: fc.constantFrom(1, 10, 100),
    });
    fc.assert(
      fc.property(cart, ({ totals, extras, step }) => {
        const adjustments = extras.map((amount, index) => ({ label: String(index), amount: amount * step }));
        const prices = totals.map((total) => total * step);
        const amount = prices.reduce((all, price) => all + price, sum(adjustments));
        fc.pre(amount >= 0);
        const shares = splitPayment({ amount, adjustments }, prices, step);
        expect(sum(shares)).to.equal(amount);
        for (const [index, share] of shares.entries()) {
          expect(share.amount)
            .to.be.at.least(0)
            .and.equal(prices[index]! + sum(share.adjustments));
          expect(share.amount % step).to.equal(0);
        }
        for (const [index, whole] of adjustments.entries()) {
          expect(sum(shares.map((share) => share.adjustments[index]!))).to.equal(whole.amount);
        }
      }),
      { seed: 16, numRuns: 1000 },
    );
  });
});

describe("applying Stripe's refunds and disputes", () => {
  const SHARES = [60, 40];

  it("ends at Stripe's own sum, in whatever order they are told", () => {
    const drawn = fc.array(
      fc.record({
        kind: fc.constantFrom('refund', 'dispute'),
        amount: fc.integer({ min: 1, max: 100 }),
        fails: fc.boolean(),
        toldAt: fc.tuple(fc.nat(), fc.nat()),
      }),
      { maxLength: 6 },
    );
    fc.assert(
      fc.property(drawn, (wanted) => {
        // At Stripe each fits what is left, and one that fails does so before the next is made.
        let repaid = 0;
        const notices = wanted.flatMap(({ kind, amount, fails, toldAt }, index) => {
          if (repaid + amount > 100) return [];
          if (!fails) repaid += amount;
          const repayment = { id: String(index), kind, amount, refundId: null, failure: null };
          return (fails ? ['made', 'failed'] : ['made']).map((state, turn) => ({
            ...repayment,
            state,
            at: toldAt[turn]!,
          }));
        });
        const payments = SHARES.map((amount, id) => ({
          id,
          amount,
          accepted: true,
          provider: 'stripe',
          amountRefunded: 0,
          amountPending: 0,
        }));
        const changes = new OrderChanges();
        const ledger = new RefundLedger(changes, 0);
        const apply = (repayment) =>
          applyRepayment({ payments, refunds: changes.toWrites().refunds, ledger } as any, repayment).isDone;

        const stored = new Map<string, any>();
        let due: any[] = [];
        for (const notice of notices.sort((one, other) => one.at - other.at)) {
          if (stored.get(notice.id)?.state !== 'failed') stored.set(notice.id, notice);
          due = [notice.id, ...due].filter((id) => !apply(stored.get(id)));
          for (const { amount, amountRefunded } of payments) expect(amountRefunded).to.be.within(0, amount);
        }
        expect(due).to.be.empty;
        for (const repayment of stored.values()) apply(repayment);
        expect(sum(changes.toWrites().refunds.filter(({ status }) => status === 'refunded'))).to.equal(repaid);
        expect(payments[0]!.amountRefunded + payments[1]!.amountRefunded).to.equal(repaid);
      }),
      { seed: 16, numRuns: 2000 },
    );
  });
});
