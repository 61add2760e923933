import { expect } from 'chai';
import fc from 'fast-check';
import { decideGroup } from '../../src/domain/decide-group.ts';
import { newStockLogId } from '../../src/domain/ids.ts';
import { NO_ENTRIES, NOT_RESERVED } from '../../src/domain/sale.ts';

const NOW = 1_800_000_000_000;
const SALE_IDS = ['a', 'b', 'c'];

const world = fc.record({
  capacity: fc.option(fc.nat(12)),
  uses: fc.nat(6),
  sales: fc.array(
    fc.record({ quantity: fc.nat(8), limitPerBuyer: fc.integer({ min: 1, max: 6 }), requireCode: fc.boolean() }),
    { minLength: 3, maxLength: 3 },
  ),
  requests: fc.array(
    fc.record({
      account: fc.nat(5),
      code: fc.constantFrom('GOOD', 'GOOD', 'GOOD', undefined),
      saleIds: fc.shuffledSubarray(SALE_IDS, { minLength: 1 }),
      quantity: fc.integer({ min: 1, max: 2 }),
    }),
    { maxLength: 12 },
  ),
});

const unitsOf = (lines) => lines.reduce((sum, { quantity }) => sum + quantity, 0);

function permutationsOf(lines: any[]): any[][] {
  if (lines.length < 2) return [lines];
  return lines.flatMap((first) =>
    permutationsOf(lines.filter((line) => line !== first)).map((rest) => [first, ...rest]),
  );
}

/** The plain model: a cart fits if its lines could be bought one by one, in some order. */
function fits({ capacity, uses, sales }, won: any[], request) {
  const saleOf = ({ saleId }) => sales[SALE_IDS.indexOf(saleId)];
  const needsCode = ({ lines }) => lines.some((line) => saleOf(line).requireCode);
  if (needsCode(request) && (!request.code || won.filter(needsCode).length >= uses)) return false;
  const sold = won.flatMap(({ lines }) => lines);
  if (unitsOf(sold) + unitsOf(request.lines) > (capacity ?? Infinity)) return false;
  const held = unitsOf(won.filter(({ person }) => person === request.person).flatMap(({ lines }) => lines));
  return permutationsOf(request.lines).some((lines) =>
    lines.every(
      (line, index) =>
        held + unitsOf(lines.slice(0, index + 1)) <= saleOf(line).limitPerBuyer &&
        unitsOf(sold.filter(({ saleId }) => saleId === line.saleId)) + line.quantity <= saleOf(line).quantity,
    ),
  );
}

describe('deciding a group of carts', () => {
  it('makes each whole or not at all, exactly where a model finds that it fits', () => {
    const seen = new Set();
    const property = fc.property(world, (drawn) => {
      const shared = { capacity: drawn.capacity, claimed: 0, unpaid: 0, limitBy: 'phone', version: 0 };
      const terms = {
        campaign: 'show',
        shared,
        claimed: 0,
        price: 5,
        payWithinSeconds: 60,
        startsAt: new Date(0),
        endsAt: null,
        earlyAccess: [],
        draw: null,
        waitlist: null,
        entries: NO_ENTRIES,
        reserved: NOT_RESERVED,
      };
      const requests: any[] = drawn.requests.map(({ account, code, saleIds, quantity }, index) => ({
        buyerId: `account ${account}`,
        person: `person ${account % 3}`,
        claims: { phone: account % 3 },
        key: String(index),
        lines: saleIds.map((saleId) => ({ saleId, quantity, expectedPrice: null })),
        isCart: true,
        code,
        deadline: NOW + 1,
      }));
      const snapshot: any = {
        now: NOW,
        sales: drawn.sales.map((sale, index) => ({ ...sale, ...terms, id: SALE_IDS[index] })),
        persons: new Map(requests.map((request) => [request, request.person])),
        personUnits: new Map(),
        codeUsesLeft: new Map([['show\nGOOD', drawn.uses]]),
        ...Object.fromEntries(['usage', 'releases', 'orders', 'carts'].map((name) => [name, []])),
      };
      const grants = new Map(SALE_IDS.map((id) => [id, { stockLogId: newStockLogId(), units: 100 }]));
      const { decisions, added } = decideGroup(requests, snapshot, grants);

      const won: any[] = [];
      for (const [index, request] of requests.entries()) {
        const decision: any = decisions[index];
        seen.add(decision.code);
        expect('orders' in decision).to.equal(fits(drawn, won, request));
        if (decision.orders) won.push(request);
      }
      expect(added.orders.map(({ saleId }) => saleId)).to.deep.equal(
        won.flatMap(({ lines }) => lines.map(({ saleId }) => saleId)),
      );
      expect(added.codeUses.length).to.be.at.most(drawn.uses);
      expect(new Set([...added.orders, ...added.carts].map(({ id }) => id)).size).to.equal(
        added.orders.length + won.length,
      );
    });
    fc.assert(property, { seed: 14, numRuns: 1500 });
    expect([...seen]).to.have.members([undefined, 'invalid_code', 'limit_reached', 'sold_out', 'not_enough_stock']);
  });
});
