import { expect } from 'chai';
import fc from 'fast-check';
import { decideGroup } from '../../src/domain/decide-group.ts';
import { newStockLogId } from '../../src/domain/ids.ts';
import { NO_ENTRIES, NOT_RESERVED } from '../../src/domain/sale.ts';

const NOW = 1_800_000_000_000;
const SALE_IDS = ['a', 'b', 'c'];

const saleTerms = fc.record({
  quantity: fc.integer({ min: 0, max: 8 }),
  limitPerBuyer: fc.integer({ min: 1, max: 4 }),
  maxAbandonedOrders: fc.constantFrom(null, 1, 2),
  campaign: fc.constantFrom(null, 'shoe', 'shoe', 'a'),
  requireClaims: fc.constantFrom(null, null, { tier: 'gold' }),
  state: fc.constantFrom('open', 'open', 'open', 'open', 'paused', 'not_started', 'ended'),
});

const request = fc.record({
  saleId: fc.constantFrom(...SALE_IDS, 'missing'),
  buyerId: fc.constantFrom('ann', 'Ann', 'ann ', 'bo'),
  key: fc.constantFrom('k', 'K', 'k2'),
  quantity: fc.integer({ min: 1, max: 3 }),
  expectedPrice: fc.constantFrom(null, null, 249, 250, 251),
  metadata: fc.constant(null),
  claims: fc.constantFrom<Record<string, unknown>>({}, { tier: 'gold' }, { tier: ['new', 'gold'] }, { tier: 'Gold' }),
  deadline: fc.constantFrom(NOW + 1, NOW + 1, NOW + 1, NOW),
});

const group = fc.record({
  requests: fc.array(request, { maxLength: 25 }),
  granted: fc.array(fc.integer({ min: 0, max: 12 }), { minLength: 3, maxLength: 3 }),
  cancelFirst: fc.boolean(),
});

const unitsOf = (orders) => orders.reduce((sum, order) => sum + (order.live ? order.quantity : 0), 0);

/** The plain model: one request at a time, over a list of every order. */
function decideOne(sale, orders, asked, budget) {
  if (!sale) return 'not_found';
  const own = orders.filter((order) => order.buyerId === asked.buyerId);
  const earlier = own.find((order) => order.saleId === sale.id && order.key === asked.key);
  if (earlier) return earlier.quantity === asked.quantity ? earlier : 'key_reused';
  if (sale.state !== 'open') return sale.state;
  const abandoned = own.filter(({ saleId, live }) => saleId === sale.id && !live);
  if (abandoned.length >= (sale.maxAbandonedOrders ?? Infinity)) return 'too_many_abandoned';
  if (sale.requireClaims && !String(asked.claims.tier).includes('gold')) return 'not_eligible';
  const counted = own.filter(({ saleId, campaign }) => saleId === sale.id || (campaign && campaign === sale.campaign));
  if (unitsOf(counted) + asked.quantity > sale.limitPerBuyer) return 'limit_reached';
  const left = sale.quantity - unitsOf(orders.filter(({ saleId }) => saleId === sale.id));
  if (left === 0) return 'sold_out';
  if (left < asked.quantity) return 'not_enough_stock';
  if (asked.expectedPrice === 249) return 'price_changed';
  if (asked.deadline <= NOW) return 'overloaded';
  if (budget[sale.id] < asked.quantity) return 'wait';
  budget[sale.id] -= asked.quantity;
  orders.push({ ...asked, campaign: sale.campaign, live: true });
  return orders.at(-1);
}

function snapshotOf(sales, orders) {
  return {
    now: NOW,
    sales: sales.map((sale) => ({
      ...sale,
      shared: null,
      earlyAccess: [],
      draw: null,
      waitlist: null,
      entries: NO_ENTRIES,
      reserved: NOT_RESERVED,
      price: 250,
      payWithinSeconds: 60,
      claimed: unitsOf(orders.filter(({ saleId }) => saleId === sale.id)),
      paused: sale.state === 'paused',
      startsAt: new Date(sale.state === 'not_started' ? NOW + 1 : NOW),
      endsAt: new Date(sale.state === 'ended' ? NOW : NOW + 1),
    })),
    usage: orders.map((order) => ({
      saleId: order.saleId,
      campaign: order.campaign,
      buyerId: order.buyerId,
      units: unitsOf([order]),
    })),
    releases: orders
      .filter(({ live }) => !live)
      .map(({ saleId, buyerId }, _, released) => ({
        saleId,
        buyerId,
        abandoned: released.filter((other) => other.saleId === saleId && other.buyerId === buyerId).length,
        lastCreatedAt: new Date(NOW),
      })),
    orders: orders.map((order) => order.made),
    carts: [],
    persons: new Map(),
    personUnits: new Map(),
    codeUsesLeft: new Map(),
  };
}

describe('deciding a group', () => {
  it('agrees with a model that takes one request at a time, over any run of groups', () => {
    const seen = new Set();
    fc.assert(
      fc.property(
        fc.array(saleTerms, { minLength: 3, maxLength: 3 }),
        fc.array(group, { maxLength: 5 }),
        (terms, groups) => {
          const sales = terms.map((sale, index) => ({ ...sale, id: SALE_IDS[index] }));
          const orders: any[] = [];
          for (const { requests, granted, cancelFirst } of groups) {
            const first = orders.find(({ live }) => live);
            if (cancelFirst && first) first.live = false;
            const grants = new Map(
              SALE_IDS.map((id, index) => [id, { stockLogId: newStockLogId(), units: granted[index] }]),
            );
            const withLines = requests.map((asked) => ({ ...asked, lines: [asked], isCart: false }));
            const { decisions, added, stock } = decideGroup(withLines, snapshotOf(sales, orders), grants);

            const before = orders.length;
            const budget = Object.fromEntries(SALE_IDS.map((id, index) => [id, granted[index]]));
            for (const [index, asked] of requests.entries()) {
              const expected = decideOne(
                sales.find(({ id }) => id === asked.saleId),
                orders,
                asked,
                budget,
              );
              seen.add(typeof expected === 'string' ? expected : 'order');
              if (typeof expected === 'string') expect(decisions[index]).to.equal(expected);
              else {
                expected.made ??= decisions[index];
                expect(decisions[index]).to.equal(expected.made);
                expect(decisions[index]).to.include({ buyerId: asked.buyerId, total: 250 * asked.quantity });
              }
            }
            expect(added.orders).to.deep.equal(orders.slice(before).map((order) => order.made));
            for (const [index, id] of SALE_IDS.entries())
              expect(stock.takenFrom(id)).to.equal(granted[index] - budget[id]);
          }
          expect(new Set(orders.map((order) => order.made.id)).size).to.equal(orders.length);
        },
      ),
      { seed: 20, numRuns: 1500 },
    );
    expect(seen.size, 'every kind of decision was met').to.equal(14);
  });
});
