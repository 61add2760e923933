import { hash } from 'node:crypto';
import { expect } from 'chai';
import fc from 'fast-check';
import { crowdOf, START, useRooms } from './simulated-rooms.ts';

describe('admission from the waiting room', () => {
  const rooms = useRooms();

  async function admittedEachSecond(seconds: number) {
    const counts = [rooms.admitted.length];
    while (counts.length <= seconds) {
      await rooms.run(1);
      counts.push(rooms.admitted.length);
    }
    return counts;
  }

  describe('lets place beat speed', () => {
    for (const passesPerUnit of [1, 2, 10, 1000]) {
      it(`with one pass a unit for two seconds, and then up to ${passesPerUnit}`, async () => {
        const crowd = crowdOf(2 * passesPerUnit + 10);
        await rooms.wait(rooms.sale({ free: 2, passesPerUnit }), crowd);
        const counts = await admittedEachSecond(9);
        expect(counts.slice(0, 3)).to.eql([2, 2, 2]);
        expect(counts[4]).to.be.at.most(Math.ceil(2 * Math.sqrt(passesPerUnit)));
        expect(rooms.admitted).to.have.members(crowd.slice(0, 2 * passesPerUnit));
      });
    }

    it('from the first admission, however long the sale was open or paused before', async () => {
      const sale = rooms.sale({ free: 2, paused: true, startsAt: START - 3_600_000 });
      await rooms.wait(sale, crowdOf(30));
      await rooms.run(60);
      rooms.change(sale, { paused: false });
      await rooms.run(3);
      expect(rooms.admitted).to.have.members(crowdOf(2));
    });

    it('at a start with 20,000 buyers, whose front is back in time', async () => {
      const crowd = crowdOf(20_000);
      const terms = { free: 5, startsAt: START + 40_000 };
      const sale = rooms.sale(terms);
      await rooms.wait(sale, crowd);
      await rooms.run(42);
      expect(rooms.admissions.map(({ second }) => second)).to.eql([40, 40, 40, 40, 40]);
      const winners = rooms.admitted;

      // The same draw again, with no unit, shows the places.
      await rooms.empty();
      rooms.reset();
      await rooms.ask(rooms.change(sale, { free: 0 }), crowd);
      await rooms.run(40);
      expect(await rooms.positions(sale, winners)).to.have.members([1, 2, 3, 4, 5]);
    });

    it('for units that come back one by one, just after a sell-out', async () => {
      const [sale, crowd] = [rooms.sale({ free: 2 }), crowdOf(60)];
      await rooms.wait(sale, crowd);
      await rooms.run(7);
      await rooms.buy(sale, crowd.slice(0, 2));
      for (const next of crowd.slice(20, 25)) {
        rooms.admissions = [];
        rooms.change(sale, { free: 1 });
        await rooms.run(3);
        expect(rooms.admitted).to.eql([next]);
        await rooms.buy(sale, [next]);
      }
    });

    it('in each size of a campaign', async () => {
      const [wanted, other] = [2, 50].map((free) => rooms.sale({ free }));
      await rooms.wait(other, ['odd one']);
      await rooms.wait(wanted, crowdOf(30));
      await rooms.run(2);
      expect(rooms.admitted).to.eql(['odd one', ...crowdOf(2)]);
    });

    it("although an instance's reading is older than the last order", async () => {
      const sale = rooms.sale({ passesPerUnit: 1 });
      const older = { ...sale };
      await rooms.ask(sale, ['ann']);
      await rooms.buy(sale, ['ann']);
      expect(await rooms.positions(older, ['bob'])).to.eql([1]);
    });
  });

  describe('admits someone within 15 s', () => {
    it('past idle holders at one pass a unit, again and again, in order', async () => {
      await rooms.wait(rooms.sale({ passesPerUnit: 1 }), crowdOf(10));
      await rooms.run(45);
      expect(rooms.admissions).to.eql(crowdOf(5).map((buyer, index) => ({ buyer, second: 10 * index })));
      expect(await rooms.count('sale'), 'idle passes stay valid').to.eql({ waiting: 5, passesOut: 5 });
    });

    it('at once, for a free size behind 6,000 who want a sold-out one', async () => {
      await rooms.wait(rooms.sale({ free: 0 }), crowdOf(6000));
      await rooms.wait(rooms.sale(), ['ann']);
      expect(rooms.admitted).to.eql(['ann']);
    });

    for (const [what, terms, change] of [
      ['a unit comes back', { free: 0 }, { free: 1 }],
      ['a pause ends', { paused: true }, { paused: false }],
      ['the only pass lies idle', { passesPerUnit: 1 }, {}],
    ] as const) {
      it(`when ${what}, and the 12,000 ahead have just left`, async () => {
        const sale = rooms.sale(terms);
        await rooms.ask(sale, crowdOf(12_000));
        await rooms.wait(sale, ['ann']);
        rooms.change(sale, change);
        await rooms.run(14);
        expect(rooms.admitted).to.include('ann');
      });
    }

    it('when the start is brought forward, and those ahead were told to stay away for 30 s', async () => {
      const sale = rooms.sale({ startsAt: START + 3_600_000 });
      await rooms.wait(sale, crowdOf(10));
      await rooms.wait(rooms.change(sale, { startsAt: START - 60_000 }), ['ann']);
      await rooms.run(10);
      expect(rooms.admitted, 'those ahead have a chance first').to.eql([]);
      await rooms.run(4);
      expect(rooms.admitted).to.eql(['ann']);
    });

    it('whatever the gate, and however buyers come, leave, buy and cancel', async () => {
      const gates = fc.record({
        free: fc.integer({ min: 0, max: 3 }),
        passesPerUnit: fc.constantFrom(1, 2, 10),
        passSeconds: fc.constantFrom(1, 5, 600),
      });
      const events = fc.array(
        fc.tuple(fc.constantFrom('join', 'join and leave', 'buy', 'return', 'pause'), fc.integer({ min: 0, max: 12 })),
        { minLength: 8, maxLength: 14 },
      );
      const property = fc.asyncProperty(gates, events, async (gate, history) => {
        await rooms.empty();
        rooms.reset();
        const sale = rooms.sale(gate);
        const patient: string[] = [];
        let stalled = 0;
        for (const [index, [event, seconds]] of history.entries()) {
          const group = crowdOf(25, `group ${index}`);
          if (event === 'join') patient.push(...group);
          if (event === 'join') await rooms.wait(sale, group);
          if (event === 'join and leave') await rooms.ask(sale, group);
          if (event === 'buy' && sale.free > 0) await rooms.buy(sale, rooms.admitted.slice(-1));
          if (event === 'return') rooms.change(sale, { free: sale.free + 1 });
          if (event === 'pause') rooms.change(sale, { paused: !sale.paused });
          for (let second = 0; second < seconds; second++) {
            const before = new Set(rooms.admitted);
            await rooms.run(1);
            const mustAdmit = sale.free > 0 && !sale.paused && patient.some((buyer) => !before.has(buyer));
            stalled = mustAdmit && rooms.admitted.length === before.size ? stalled + 1 : 0;
            expect(stalled).to.be.below(15);
          }
        }
        const seconds = patient.map((buyer) => rooms.admissions.find((each) => each.buyer === buyer)?.second ?? 1e9);
        expect(seconds, 'those who keep asking are admitted in order').to.eql(seconds.toSorted((a, b) => a - b));
      });
      await fc.assert(property, { seed: 12, numRuns: 25 });
    });
  });

  describe('keeps places', () => {
    it('for five minutes of absence, which holds up nobody', async () => {
      const sale = rooms.sale({ free: 0, passSeconds: 5 });
      await rooms.ask(sale, ['ann']);
      await rooms.wait(sale, ['bob', 'cat', 'dan']);
      await rooms.run(20);
      rooms.change(sale, { free: 1 });
      await rooms.run(1);
      await rooms.buy(sale, ['bob']);
      await rooms.run(300);
      expect((await rooms.ask(sale, ['ann'], false))[0]).to.eql(['wait', 1, 1]);
      rooms.change(sale, { free: 1 });
      await rooms.run(1);
      await rooms.ask(sale, ['ann']);
      expect(rooms.admitted).to.eql(['bob', 'ann']);
    });

    for (const seconds of [4, 36, 3600, -600]) {
      it(`and their order through ${seconds < 0 ? 'a step back of the clock' : `an outage of ${seconds} s`}`, async () => {
        const sale = rooms.sale({ free: 0, startsAt: START - 3_600_000 });
        await rooms.ask(sale, ['ann', 'bob', 'cat']);
        rooms.now += seconds * 1000;
        // The last in line is the first one back, and a unit has come free.
        await rooms.wait(rooms.change(sale, { free: 1 }), ['cat']);
        await rooms.run(8);
        expect(await rooms.positions(sale, ['cat', 'bob'])).to.eql([3, 2]);
        await rooms.ask(sale, ['ann'], false);
        expect(rooms.admitted).to.eql(['ann']);
      });
    }

    it('and gives a pass back the time that an outage took', async () => {
      const sale = rooms.sale({ passSeconds: 60 });
      await rooms.ask(sale, ['ann']);
      await rooms.run(20);
      rooms.now += 3_600_000;
      const [answer] = await rooms.ask(sale, ['ann'], false);
      expect(answer.slice(0, 3)).to.eql(['holder', START, rooms.now + 40_000]);
    });

    it('that version 0.1.0 gave', async () => {
      const key = Buffer.from('a key');
      rooms.useKey(key);
      const secret = hash('sha256', Buffer.concat([key, Buffer.from('lots')]), 'base64url').slice(0, 22);
      for (const [index, buyer] of ['ann', 'bob'].entries()) {
        const name = hash('sha256', `${secret}sale\n${buyer}`, 'base64url').slice(0, 14);
        const score = (2 ** 32 + 7 + index) * 2 ** 20 + ((START / 1000 + 30) % 2 ** 20);
        await rooms.redis.zadd('room:places:sale', score, name);
      }
      await rooms.redis.hset('room:state:sale', 'arrivals', 8);
      const sale = rooms.sale({ free: 0 });
      await rooms.ask(sale, ['newcomer']);
      await rooms.ask(sale, ['bob', 'ann'], false);
      expect(await rooms.positions(sale, ['ann', 'bob', 'newcomer'])).to.eql([1, 2, 3]);
    });
  });

  it('leaves nothing in Redis once the places and passes have lapsed, and no key without an expiry before', async () => {
    const [now, later] = [START, START + 60_000].map((startsAt) => rooms.sale({ free: 3, passSeconds: 60, startsAt }));
    await rooms.ask(now, crowdOf(1200));
    await rooms.ask(later, crowdOf(1200));
    await rooms.buy(now, ['buyer 0']);
    await rooms.run(1);
    for (const key of await rooms.keys()) expect(await rooms.redis.pttl(key), key).to.be.above(0);
    await rooms.run(370);
    expect(await rooms.keys()).to.eql([]);
  });
});
