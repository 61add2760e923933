import { expect } from 'chai';
import { useCampaigns } from '../support/campaigns.ts';
import { eventually } from '../support/wait.ts';
import { Caller } from './caller.ts';
import { judgeCampaign, liveUnitsOfCampaign, readCampaignRows, violationsInCampaignRun } from './campaign-auditor.ts';
import { CampaignCrowd } from './campaign-crowd.ts';
import type { Request } from './connection-pool.ts';
import { Random } from './random.ts';
import { RunLog } from './run-log.ts';

const EXPECTED_ANSWERS = [
  'ordered',
  'sold_out',
  'limit_reached',
  'invalid_code',
  'pay: done',
  'pay: refund_due',
  'cancelAsBuyer: done',
];

describe('overlapping carts on two instances, with cancellations and late payments', () => {
  const { shop } = useCampaigns();
  const log = new RunLog();
  const sql = (...query: Parameters<typeof shop.sql>) => shop.sql(...query);

  async function send({ method, path, token, key, json, respondAsync }: Request) {
    const headers = { 'idempotency-key': key, prefer: respondAsync ? 'respond-async' : undefined };
    const answer = await shop.call(method, path, { token, json, headers });
    return { ...answer, location: answer.headers.location };
  }

  it('pass no capacity, limit or code, strand no seat and split no cart', async function () {
    this.timeout(180_000);
    const random = new Random(14, 'campaigns');
    const crowd = new CampaignCrowd(new Caller([{ pool: { send } } as any], log, random), log, random);
    const end = new AbortController();
    const working = crowd.work(40, end.signal);
    await eventually(() => {
      expect(log.campaigns.length).to.be.at.least(8);
      expect(log.carts.counts).to.include.keys(EXPECTED_ANSWERS);
    }, 90_000).finally(() => end.abort());
    await working;

    const expectNone = (rows: string) =>
      eventually(async () => expect(await sql(`SELECT 1 FROM ${rows} LIMIT 1`)).to.be.empty);
    await expectNone("orders WHERE status = 'unpaid'");
    await crowd.buyTheRest((offer) => liveUnitsOfCampaign(sql, offer));
    await expectNone('stock_logs WHERE unsettled');
    for (const offer of log.campaigns) log.violations.push(...(await judgeCampaign(sql, offer)).violations);
    expect(log.violations).to.deep.equal([]);
    expect(
      await sql('SELECT 1 FROM orders WHERE cart_id IS NOT NULL AND expired_at < paid_at LIMIT 1'),
      'a late payment',
    ).to.have.length(1);
  });

  const faults = {
    'over its capacity': (offer) => offer.capacity--,
    'stranded seats': (offer) => offer.capacity++,
    'pass the limit': (offer) => Object.assign(offer, { limit: 1 }),
    'pass its uses': (_, { codes }) => codes.map((code) => Object.assign(code, { uses: 0 })),
    'is half made': (_, { orders }) =>
      orders.splice(
        orders.findIndex(({ cart_id }) => cart_id),
        1,
      ),
    'half paid, expired or cancelled': (_, { orders }) =>
      orders.map((order, index) => Object.assign(order, { expired_at: index })),
  };
  for (const [words, plant] of Object.entries<any>(faults)) {
    it(`have an auditor that can say "${words}"`, async () => {
      const offer = { ...log.campaigns[0]! };
      const rows = await readCampaignRows(sql, offer);
      plant(offer, rows);
      expect([...violationsInCampaignRun(offer, rows)].join()).to.include(words);
    });
  }
});
