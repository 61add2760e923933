import { expect } from 'chai';
import { findDifferences, usualTerms } from '../../src/web/console/campaign-terms.ts';

const NOW = Date.UTC(2030, 0, 1);

const salesWith = (...changes: object[]): any[] =>
  changes.map((change, id) => ({
    id,
    state: 'open',
    price: 100,
    limitPerBuyer: 1,
    startsAt: new Date(NOW - id).toISOString(),
    ...change,
  }));

describe("a campaign's usual terms", () => {
  it('are those of most of its running sales', () => {
    const sales = salesWith(
      { limitPerBuyer: 9 },
      {},
      {},
      ...[1, 2, 3].map(() => ({ limitPerBuyer: 9, state: 'ended' })),
    );
    expect(usualTerms(sales, NOW)).to.include({ price: 100, limitPerBuyer: 1 });
    expect(usualTerms(sales.slice(3), NOW)).to.equal(undefined);
  });

  it('point out the one size with another price or a later start', () => {
    const sales = salesWith({}, { price: 10 }, {}, { startsAt: new Date(NOW + 1).toISOString() });
    expect([...findDifferences(sales, NOW)]).to.deep.equal([
      [1, ['price']],
      [3, ['start']],
    ]);
  });

  it('do not point out the prices of tiers', () => {
    expect(findDifferences(salesWith({}, { price: 200 }, { price: 300 }), NOW).size).to.equal(0);
  });
});
