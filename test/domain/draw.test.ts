import { createHash } from 'node:crypto';
import { expect } from 'chai';
import fc from 'fast-check';
import { chiSquaredDistributionTable } from 'simple-statistics';
import { orderId } from '../../src/domain/ids.ts';
import { countDepartures, emptyLine, lengthOf, positionOf } from '../../src/domain/line.ts';
import { findDrawFault } from '../../src/domain/verify-draw.ts';
import { Shuffle } from '../../src/features/entries/shuffle.ts';
import { inOrderOf, lotsOf, sha256 } from '../support/draw-formula.ts';

const seedOf = (run: number) => createHash('sha256').update(`seed ${run}`).digest();
/** As the service makes them: they rise with the time of entry, and differ in their last digits only. */
const idsOf = (count: number, group = 0) =>
  Array.from({ length: count }, (_, index) =>
    orderId(`0195a7c3-${String(group).padStart(4, '0')}-7000-8000-000000000000`, index + 1),
  );

function shuffled(...draws: { seed: Buffer; ids: string[] }[]) {
  const shuffle = new Shuffle(draws.reduce((sum, { ids }) => sum + ids.length, 0));
  for (const [index, { seed, ids }] of draws.entries()) {
    shuffle.add(ids.map((id) => ({ id, quantity: 1 })));
    shuffle.closeSale(`sale ${index}`, seed);
  }
  shuffle.drawLots(0, shuffle.size);
  shuffle.sort();
  return Array.from({ length: shuffle.size }, (_, rank) => shuffle.at(rank).id);
}

/** Pearson's test that the counts are even, at the 1% level. */
function isEven(counts: number[]) {
  const expected = counts.reduce((sum, count) => sum + count) / counts.length;
  const statistic = counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0);
  return statistic < chiSquaredDistributionTable[counts.length - 1][0.01];
}

describe('the order of a draw', () => {
  it('follows the published formula, also where several draws are merged', () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 4 }), fc.nat(), (sizes, run) => {
        const draws = sizes.map((size, index) => ({ seed: seedOf(run + index), ids: idsOf(size, index) }));
        expect(shuffled(...draws)).to.deep.equal(
          inOrderOf(new Map(draws.flatMap(({ seed, ids }) => [...lotsOf(seed, ids)]))),
        );
      }),
      { seed: 15, numRuns: 50 },
    );
  });

  it('tells apart lots that begin with the same four bytes', () => {
    const [seed, ids] = [seedOf(69), idsOf(20_000)];
    const lots = lotsOf(seed, ids);
    const line = inOrderOf(lots);
    const isTieAgainstIds = (id, index) =>
      index > 0 && id < line[index - 1] && lots.get(id)!.startsWith(lots.get(line[index - 1])!.slice(0, 8));
    expect(line.some(isTieAgainstIds), 'this seed has such a pair').to.equal(true);
    expect(shuffled({ seed, ids }).join()).to.equal(line.join());
  });

  describe('over 3,000 seeded draws of 20 entries for 5 units', () => {
    const ids = idsOf(20);
    const runs = Array.from({ length: 3000 }, (_, run) => run);

    it('favours no time of entry', () => {
      const wins = ids.map(() => 0);
      for (const run of runs)
        for (const id of shuffled({ seed: seedOf(run), ids }).slice(0, 5)) wins[ids.indexOf(id)]++;
      expect(isEven(wins), wins.join()).to.equal(true);
      expect(
        isEven(wins.map((count, index) => count + (index < 2 ? 150 : 0))),
        'a fifth more for the first two',
      ).to.equal(false);
    });

    it('favours no buyer, with one seed and buyers who always enter in the same order', () => {
      const wins = ids.map(() => 0);
      for (const run of runs) {
        const ofBuyers = idsOf(20, run);
        for (const id of shuffled({ seed: seedOf(0), ids: ofBuyers }).slice(0, 5)) wins[ofBuyers.indexOf(id)]++;
      }
      expect(isEven(wins), wins.join()).to.equal(true);
    });
  });
});

describe('checking a draw', () => {
  const [seed, ids] = [seedOf(1), idsOf(1500)];
  const draw = { seed: seed.toString('hex'), commitment: sha256(seed), entries: ids.length };
  const line = inOrderOf(lotsOf(seed, ids));
  const faultIn = (list: string[], more = {}) =>
    findDrawFault(
      { ...draw, entries: list.length, ...more },
      list.map((id, index) => ({ id, position: index + 1 })),
    );

  it('accepts the true list', async () => {
    expect(await faultIn(line)).to.equal(undefined);
  });

  it('finds another seed, a swap, and an entry that is dropped, added or listed twice', async () => {
    expect(await faultIn(line, { seed: seedOf(2).toString('hex') })).to.include('commitment');
    expect(await faultIn(line, { entries: 1501 })).to.include('1500 entries');
    const swapped = line.with(999, line[1000]).with(1000, line[999]);
    for (const list of [swapped, line.slice(0, -1), [...line, idsOf(1, 1)[0]], [line[0], ...line]]) {
      expect(await faultIn(list)).to.include('was drawn earlier');
    }
  });
});

describe('a position in line', () => {
  it('is the number of waiting entries up to it, whoever has joined at either end or left', () => {
    const step = fc.tuple(fc.constantFrom('front', 'back', 'leave'), fc.integer({ min: 1, max: 70 }));
    fc.assert(
      fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
        const [line, tree, waiting] = [emptyLine(''), new Map(), [] as number[]];
        for (const [kind, size] of steps) {
          if (kind === 'leave') {
            const left = waiting.splice(size % (waiting.length || 1), size % 9);
            line.departures += left.length;
            for (const [node, count] of countDepartures(left)) tree.set(node, (tree.get(node) ?? 0) + count);
          } else
            for (let n = 0; n < size; n++)
              kind === 'front' ? waiting.unshift(--line.firstPlace) : waiting.push(++line.lastPlace);
        }
        expect(waiting.map((place) => positionOf(place, line, tree))).to.deep.equal(
          waiting.map((_, index) => index + 1),
        );
        expect(lengthOf(line)).to.equal(waiting.length);
      }),
      { seed: 15, numRuns: 100 },
    );
  });
});
