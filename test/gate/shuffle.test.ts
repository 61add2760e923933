import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { WaitingRooms } from '../../src/gate/waiting-rooms.ts';
import { connectRedis, createRedis } from '../../src/redis/client.ts';
import { INSTALL_MS, sharedRedis } from '../support/servers.ts';

const KEY = Buffer.from('the seed of every draw in these tests');
const START = Date.UTC(2030, 0, 1);
const TEN = crowdOf(10);
/** Chance passes this once in a thousand, with 81 degrees of freedom. */
const CHI_SQUARE_LIMIT = 126.1;

function crowdOf(size: number) {
  return Array.from({ length: size }, (_, index) => `buyer ${index}`);
}

/** Of the places that ten buyers drew, by their order of arrival, against an even spread. */
function chiSquare(draws: number[][]) {
  const expected = draws.length / TEN.length;
  const counts = TEN.flatMap((_, arrival) =>
    TEN.map((__, place) => draws.filter((drawn) => drawn[arrival] === place + 1).length),
  );
  // Each draw fills every place once, which widens the plain sum by 10/9.
  return 0.9 * counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0);
}

describe('the shuffle', () => {
  let redis;
  let now = 0;
  let rooms: WaitingRooms;

  function useKey(key: Buffer) {
    rooms = new WaitingRooms(redis, key, { now: () => now });
  }

  async function emptyRooms() {
    const prefix = redis.options.keyPrefix;
    await redis.del((await redis.keys(`${prefix}*`)).map((key) => key.slice(prefix.length)));
  }

  /** No pass is allowed, so every answer is a position. */
  async function ask(scope: string, buyers: string[], msFromStart: number) {
    now = START + msFromStart;
    const room = { scope, captcha: false, passSeconds: 600, startsAt: START, passesAllowed: 0, readAt: now };
    const askings = buyers.map((buyerId) => ({ buyerId, mayJoin: true }));
    return (await rooms.ask(room, askings)).map(([, position]) => position!);
  }

  async function draw(scope: string, buyers: string[], msFromStart = -1) {
    await ask(scope, buyers, msFromStart);
    return ask(scope, buyers, 0);
  }

  async function thousandDraws(msFromStart: number) {
    const draws: number[][] = [];
    for (let first = 0; first < 1000; first += 50) {
      const scopes = Array.from({ length: 50 }, (_, index) => `sale ${first + index}`);
      draws.push(...(await Promise.all(scopes.map((scope) => draw(scope, TEN, msFromStart)))));
    }
    return draws;
  }

  before(async function () {
    this.timeout(INSTALL_MS);
    redis = createRedis((await sharedRedis()).url, randomUUID());
    await connectRedis(redis, new AbortController().signal);
  });
  beforeEach(() => useKey(KEY));
  afterEach(emptyRooms);
  after(() => redis.disconnect());

  it('gives each early buyer each place equally often, over 1,000 sales', async () => {
    expect(chiSquare(await thousandDraws(-1))).to.be.below(CHI_SQUARE_LIMIT);
  });

  it('leaves out those who come at the start, which the same measure shows', async () => {
    const draws = await thousandDraws(0);
    expect(new Set(draws.map(String))).to.eql(new Set(['1,2,3,4,5,6,7,8,9,10']));
    expect(chiSquare(draws)).to.be.above(CHI_SQUARE_LIMIT);
  });

  it('leaves no link between arrival and place, in a crowd of 2,000', async () => {
    const size = 2000;
    const places = await draw('sale', crowdOf(size));
    expect(new Set(places).size).to.equal(size);
    const squares = places.reduce((sum, place, arrival) => sum + (place - arrival - 1) ** 2, 0);
    const spearman = 1 - (6 * squares) / (size * (size ** 2 - 1));
    expect(Math.abs(spearman) * Math.sqrt(size - 1), 'standard deviations').to.be.below(3.3);
  });

  it('draws the same places whoever came first, and however early', async () => {
    const places = await draw('sale', TEN);
    await emptyRooms();
    for (const [index, buyer] of TEN.toReversed().entries()) await ask('sale', [buyer], -20_000 + index * 2000);
    expect(await ask('sale', TEN, 0)).to.eql(places);
  });

  it('gives nothing for leaving and joining again, and the last place for doing so after the start', async () => {
    const places = await draw('sale', TEN);
    await emptyRooms();
    for (const minutes of [30, 20, 10]) {
      await ask('sale', TEN, -minutes * 60_000);
      now += 120_000;
      await rooms.pass();
      expect(await rooms.count('sale')).to.include({ waiting: 0 });
    }
    expect(await draw('sale', TEN)).to.eql(places);

    const front = places.indexOf(1);
    await ask('sale', TEN.toSpliced(front, 1), 20_000);
    expect(await ask('sale', [TEN[front]], 40_000)).to.eql([10]);
  });

  it('cannot be foretold without the key', async () => {
    const places = await draw('sale', TEN);
    await emptyRooms();
    useKey(Buffer.from('another key'));
    expect(await draw('sale', TEN)).not.to.eql(places);
  });
});
