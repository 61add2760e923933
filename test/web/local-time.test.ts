import { expect } from 'chai';
import fc from 'fast-check';
import { Problem } from '../../src/client/api.ts';
import { changesFrom, FormValues, fromLocalTime, toLocalTime } from '../../src/web/console/form-values.ts';

/** A time that the zone skips in 2027, and one that it has twice. Their clocks move by 60, 30 and 120 minutes. */
const CHANGES = {
  'America/New_York': ['2027-03-14T02:30', '2027-11-07T01:30'],
  'Europe/Berlin': ['2027-03-28T02:00', '2027-10-31T02:59:59'],
  'Australia/Lord_Howe': ['2027-10-03T02:15', '2027-04-04T01:45'],
  'Antarctica/Troll': ['2027-03-28T02:30', '2027-10-31T01:30'],
};
const DAY_SECONDS = 86_400;

function entriesOf(fields: Record<string, string>) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) data.set(name, value);
  return new FormValues(data);
}

describe("local times in the console's forms", () => {
  const { TZ } = process.env;
  afterEach(() => {
    if (TZ === undefined) delete process.env.TZ;
    else process.env.TZ = TZ;
  });

  it("goes by the zone's offset on that day", () => {
    for (const [zone, typed, isoTime] of [
      ['America/New_York', '2027-03-14T01:59:59', '2027-03-14T06:59:59.000Z'],
      ['America/New_York', '2027-03-14T03:00:00', '2027-03-14T07:00:00.000Z'],
      ['America/New_York', '2027-11-07T00:59:59', '2027-11-07T04:59:59.000Z'],
      ['America/New_York', '2027-11-07T02:00:00', '2027-11-07T07:00:00.000Z'],
      ['Asia/Kathmandu', '2027-01-01T00:00:00', '2026-12-31T18:15:00.000Z'],
    ]) {
      process.env.TZ = zone;
      expect(fromLocalTime(typed)).to.deep.equal({ isoTime });
      expect(toLocalTime(isoTime)).to.equal(typed);
    }
    expect(toLocalTime(null)).to.equal('');
    for (const typed of ['soon', '2027-02-30T09:00']) expect(fromLocalTime(typed)).to.have.keys('fault');
  });

  for (const [zone, [skipped, repeated]] of Object.entries(CHANGES)) {
    it(`refuses what ${zone} skips or repeats, and never reads another moment`, () => {
      process.env.TZ = zone;
      expect(fromLocalTime(skipped)).to.have.property('fault').that.includes('does not exist');
      expect(fromLocalTime(repeated)).to.have.property('fault').that.includes('twice');

      const offsets = fc.integer({ min: -DAY_SECONDS, max: DAY_SECONDS });
      const readsBack = fc.property(fc.constantFrom(skipped, repeated), offsets, (change, seconds) => {
        const isoTime = new Date(Date.parse(change) + seconds * 1000).toISOString();
        const read = fromLocalTime(toLocalTime(isoTime));
        if (change === repeated && Math.abs(seconds) <= 4 * 3600 && 'fault' in read) return;
        expect(read).to.deep.equal({ isoTime });
      });
      fc.assert(readsBack, { seed: 7, numRuns: 500, includeErrorInReport: true });
    });
  }

  it('keeps an untouched time to the millisecond, even in the repeated hour', () => {
    process.env.TZ = 'America/New_York';
    const before = '2027-11-07T06:30:00.250Z';
    const values = entriesOf({ same: '2027-11-07T01:30', moved: '2027-11-07T09:00', cleared: '' });
    const after = Object.fromEntries(['same', 'moved', 'cleared'].map((name) => [name, values.time(name, before)]));
    values.check();
    const changes = changesFrom({ same: before, moved: before, cleared: before }, after);
    expect(changes).to.deep.equal({ moved: '2027-11-07T14:00:00.000Z', cleared: null });
  });

  it('asks for a year of four digits', () => {
    for (const typed of ['0027-11-26T09:00', '202711-02-06T09:00']) {
      expect(fromLocalTime(typed)).to.have.property('fault').that.includes('four digits');
    }
  });

  it('keeps untouched text as it is stored', () => {
    const values = entriesOf({ same: ' a\nb ', changed: ' c ' });
    expect([values.text('same', ' a\r\nb '), values.text('changed', 'b')]).to.deep.equal([' a\r\nb ', 'c']);
  });

  it("gathers every field's fault", () => {
    process.env.TZ = 'America/New_York';
    const values = entriesOf({ startsAt: '2027-03-14T02:30', price: '1,299', listPrice: '19,99', claims: '{tier' });
    expect([values.time('startsAt'), values.money('price', 'USD'), values.json('claims')]).to.eql([null, null, null]);
    expect(values.money('listPrice', 'USD')).to.equal(1999);
    expect(() => values.check())
      .to.throw(Problem)
      .that.satisfies(({ errors }) => errors.map(({ field }) => field).join() === 'startsAt,price,claims');
  });
});
