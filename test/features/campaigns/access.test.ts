import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { bodyOf, expectInvalid, expectProblem, tally } from '../../support/http.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';

const GOLD = { tier: 'gold' };

describe('access to a sale', () => {
  const { shop, campaigns } = useCampaigns();

  const early = (...starts: [seconds: number, needs: object][]) => ({
    startsAt: secondsFromNow(3600),
    earlyAccess: starts.map(([seconds, needs]) => ({ startsAt: secondsFromNow(seconds), ...needs })),
  });

  async function withCode(uses: number, terms: object = { requireCode: true }) {
    const campaign = await campaigns.open({}, terms, terms);
    await campaigns.addCodes(campaign, { codes: ['Fan-Club 7'], uses });
    return {
      ...campaign,
      sale: campaign.sales[0],
      code: 'fanclub7',
      used: () => campaigns.usedOf(campaign, 'FANCLUB7'),
    };
  }

  describe('early', () => {
    it('is for those who qualify, from their own start, and sells the same stock', async () => {
      const terms = early([-60, { requireClaims: GOLD }], [600, { requireClaims: { tier: 'silver' } }]);
      const sale = await shop.sale({ quantity: 3, limitPerBuyer: 2, ...terms });
      await shop.buy(sale, { claims: GOLD, quantity: 2 });
      for (const claims of [{}, { tier: 'silver' }])
        expectProblem(await shop.order(sale, { claims }), 409, 'not_started');
      expect(await shop.read(`/sales/${sale.id}`)).to.include({ state: 'upcoming', remaining: 1 });
      await shop.change(sale, { startsAt: secondsFromNow(-1), earlyAccess: null });
      expectProblem(await shop.order(sale, { quantity: 2 }), 409, 'not_enough_stock');
    });

    it("does not get past a pause, or the sale's own required claims", async () => {
      const sale = await shop.sale({ ...early([-60, { requireClaims: GOLD }]), requireClaims: { adult: true } });
      expectProblem(await shop.order(sale, { claims: GOLD }), 403, 'not_eligible');
      await shop.change(sale, { paused: true });
      expectProblem(await shop.order(sale, { claims: { ...GOLD, adult: true } }), 409, 'paused');
    });

    it('by a code takes a use only from a buyer who needs it', async () => {
      const { sale, code, used } = await withCode(
        5,
        early([-60, { requireCode: true }], [-60, { requireClaims: GOLD }]),
      );
      expectProblem(await shop.order(sale), 409, 'not_started');
      expectProblem(await shop.order(sale, { code: 'wrong' }), 403, 'invalid_code');
      await shop.buy(sale, { code, claims: GOLD });
      expect(await used()).to.equal(0);
      await shop.buy(sale, { code });
      await shop.change(sale, { startsAt: secondsFromNow(-1) });
      await shop.buy(sale, { code });
      expect(await used()).to.equal(1);
    });

    it('needs both the claims and the code where one start names both', async () => {
      const { sale, code } = await withCode(5, early([-60, { requireCode: true, requireClaims: GOLD }]));
      for (const half of [{ code }, { claims: GOLD }]) expectProblem(await shop.order(sale, half), 409, 'not_started');
      await shop.buy(sale, { code, claims: GOLD });
    });

    it('is refused if it is for everyone, is not early, or takes codes with no campaign', async () => {
      expectInvalid(await shop.offer(early([60, {}])), 'earlyAccess.0');
      expectInvalid(await shop.offer(early([60, { requireClaims: {} }])), 'earlyAccess.0');
      expectInvalid(
        await shop.offer(early([60, { requireClaims: GOLD }], [7200, { requireClaims: GOLD }])),
        'earlyAccess.1.startsAt',
      );
      expectInvalid(await shop.offer(early([60, { requireCode: true }])), 'earlyAccess');
      expectInvalid(await shop.offer({ requireCode: true }), 'requireCode');
      const sale = await shop.sale(early([60, { requireClaims: GOLD }]));
      expect(await shop.change(sale, sale)).to.deep.equal({ ...sale, version: 2 });
    });
  });

  describe('by a code', () => {
    it('takes it however it is typed, and no code of another campaign', async () => {
      const { sale, used } = await withCode(9);
      for (const code of ['Fan-Club 7', ' FANCLUB7\n', 'fan\u2013club\u00a07', 'ＦＡＮＣＬＵＢ７'])
        await shop.buy(sale, { code });
      expect(await used()).to.equal(4);
      for (const code of [undefined, null, ' - ', 'fanclub'])
        expectProblem(await shop.order(sale, { code }), 403, 'invalid_code');
      expectInvalid(await shop.order(sale, { code: 7 }), 'code');
      const other = await campaigns.open({}, { requireCode: true }, {});
      expectProblem(await shop.order(other.sales[0], { code: 'fanclub7' }), 403, 'invalid_code');
      await shop.buy(other.sales[1], { code: 'ignored by a sale that takes none' });
    });

    it('gives a crowd on two instances exactly its uses, and a retry its order', async () => {
      const { sales, code, used } = await withCode(3);
      const ask = (index: number) => shop.order(sales[index % 2], { code, buyer: `fan ${index}`, key: 'k' });
      for (let round = 0; round < 2; round++)
        expect(tally(await atOnce(40, ask))).to.deep.equal({ 201: 3, invalid_code: 37 });
      expect(await used()).to.equal(3);
    });

    it('gets the use back only from an order that ends with nothing paid', async () => {
      const { sale, code, used } = await withCode(1);
      bodyOf(await shop.cancel(await shop.buy(sale, { code })));
      const expired = await shop.expire(await shop.buy(sale, { code }));
      const paid = await shop.buy(sale, { code });
      expectProblem(await shop.pay(expired), 409, 'refund_due');
      bodyOf(await shop.pay(paid));
      bodyOf(await shop.transition('cancel', paid));
      expect(await used()).to.equal(1);
      expectProblem(await shop.order(sale, { code }), 403, 'invalid_code');
    });

    it('takes one use for a whole cart, again for its late payment, and none for a refused one', async () => {
      const { sales, code, used } = await withCode(1);
      expectProblem(await campaigns.cart([sales[0], [sales[1], 10]], { code }), 409, 'limit_reached');
      const cart = await campaigns.buyCart(sales, { code });
      expect(await used()).to.equal(1);
      await campaigns.expire(cart);
      expect(await used()).to.equal(0);
      bodyOf(await campaigns.pay(cart));
      expect(await used()).to.equal(1);
    });

    it('can be revoked, and given more uses', async () => {
      const { sale, code, path } = await withCode(2);
      const change = (json: object) => shop.admin('PATCH', `${path}/codes/fan-club7`, json);
      const [order] = await atOnce(2, () => shop.buy(sale, { code }));
      expectInvalid(await change({ uses: 1 }), 'uses');
      expect(bodyOf(await change({ uses: 3, revoked: true }))).to.deep.equal({
        code: 'Fan-Club 7',
        uses: 3,
        used: 2,
        revoked: true,
      });
      bodyOf(await shop.cancel(order));
      expectProblem(await shop.order(sale, { code }), 403, 'invalid_code');
      bodyOf(await change({ revoked: false }));
      await shop.buy(sale, { code });
      expectProblem(await shop.admin('PATCH', `${path}/codes/none`, {}), 404, 'not_found');
    });

    it('stops a buyer after ten wrong ones, even sent at once, before looking at the right one', async () => {
      const { sale, code } = await withCode(5);
      const [via, other] = shop.instances;
      const guess = (typed: string, instance = via) =>
        shop.order(sale, { buyer: 'guesser', code: typed, via: instance });
      expect(tally(await atOnce(40, (index) => guess(`guess ${index}`)))).to.deep.equal({
        invalid_code: 10,
        rate_limited: 30,
      });
      const refused = await guess(code);
      expectProblem(refused, 429, 'rate_limited');
      expect(Number(refused.headers['retry-after'])).to.be.within(500, 600);
      await shop.buy(sale, { code, via });

      let tries = 0;
      await eventually(async () => expectProblem(await guess(`more ${tries++}`, other), 429, 'rate_limited'));
      expect(tries, 'the other instance hears of the count from Redis').to.be.below(10);
    });

    it('does not stop a buyer who repeats one wrong code, or uses many right ones', async () => {
      const campaign = await campaigns.open({}, { requireCode: true, quantity: 20, limitPerBuyer: 20 });
      const order = (code: string) => shop.order(campaign.sales[0], { buyer: 'agent', code, via: shop.instances[0] });
      expect(tally(await atOnce(20, () => order('typo')))).to.deep.equal({ invalid_code: 20 });
      for (const { code } of await campaigns.addCodes(campaign, { count: 15 })) bodyOf(await order(code), 201);
    });
  });

  describe("the operator's codes", () => {
    it('are generated once for a key, from 80 bits each, and listed whole as JSON and CSV', async () => {
      const campaign = await campaigns.open({});
      const generate = (key: string) =>
        campaigns.addCodes(campaign, { count: 700, uses: 2 }, { headers: { 'idempotency-key': key + campaign.name } });
      const [first, repeat, second] = await Promise.all([generate('a'), generate('a'), generate('b')]);
      expect(repeat).to.deep.equal(first);
      const all = [...first, ...second].map(({ code }) => code).sort((one, other) => (one < other ? -1 : 1));
      expect(new Set(all).size).to.equal(1400);
      for (const code of all) expect(code).to.match(/^[2-9A-HJ-NP-Z]{4}(-[2-9A-HJ-NP-Z]{4}){3}$/);
      expect(new Set(all.join('')).size, 'all 32 characters, and the hyphen').to.equal(33);

      const page = await shop.read(`${campaign.path}/codes?limit=1000`);
      const rest = await shop.read(`${campaign.path}/codes?limit=1000&after=${page.next}`);
      expect([...page.data, ...rest.data].map(({ code }) => code)).to.deep.equal(all);
      const csv = bodyOf(
        await shop.admin('GET', `${campaign.path}/codes`, undefined, { headers: { accept: 'text/csv' } }),
      );
      expect(csv.trim().split('\r\n')).to.deep.equal([
        '"code","uses","used","revoked"',
        ...all.map((code) => `"${code}",2,0,false`),
      ]);
    });

    it('can be given twice, but not with other uses, and never half', async () => {
      const campaign = await campaigns.open({});
      const add = (json: object) => shop.admin('POST', `${campaign.path}/codes`, json);
      expect(await campaigns.addCodes(campaign, { codes: [' a-1\r', 'A 1', 'b'] })).to.have.length(2);
      expect((await campaigns.addCodes(campaign, { codes: ['A1'] }))[0]).to.include({ code: 'a-1', uses: 1 });
      expectProblem(await add({ codes: ['c', 'B'], uses: 2 }), 409, 'already_exists');
      expectInvalid(await add({ codes: ['d', '--', 5] }), 'codes.1', 'codes.2');
      for (const json of [{}, { codes: ['e'], count: 1 }]) expectInvalid(await add(json), 'codes');
      expectInvalid(await add({ count: 10_001 }), 'count');
      expect((await shop.read(`${campaign.path}/codes`)).data).to.have.length(2);
    });
  });

  describe('for each person', () => {
    const open = () => campaigns.open({ limitBy: 'profile.phone' }, { limitPerBuyer: 2 }, { limitPerBuyer: 2 });
    const withPhone = (phone: unknown) => ({ claims: { profile: { phone } } });

    it('holds ten accounts with one phone number, however it is written, to one limit', async () => {
      const { sales } = await open();
      const spellings = ['+49 170 555-0123', '+491705550123', 491705550123, ['49 (170) 5550123']];
      const answers = await atOnce(10, (index) => shop.order(sales[index % 2], withPhone(spellings[index % 4])));
      expect(tally(answers)).to.deep.equal({ 201: 2, limit_reached: 8 });
      await shop.buy(sales[0], withPhone('+49 170 5550124'));
      expect(JSON.stringify(await shop.sql('SELECT * FROM order_persons JOIN orders ON id = order_id'))).not.to.include(
        '5550123',
      );
    });

    it('still holds one account to the limit when its number changes', async () => {
      const { sales } = await open();
      await shop.buy(sales[0], { buyer: 'ann', quantity: 2, ...withPhone('1') });
      expectProblem(await shop.order(sales[1], { buyer: 'ann', ...withPhone('2') }), 409, 'limit_reached');
    });

    it('refuses a token that identifies nobody, also in the waiting room', async () => {
      const { sales } = await open();
      for (const phone of [undefined, null, '', ' ', true, {}, ['1', '2']]) {
        expectProblem(await shop.order(sales[0], withPhone(phone)), 403, 'not_eligible');
      }
      expectProblem(
        await shop.call('POST', `/v1/sales/${sales[0].id}/passes`, { token: tokenFor('ann') }),
        403,
        'not_eligible',
      );
    });

    it('frees the limit when an order ends, and judges a late payment by it', async () => {
      const { sales } = await open();
      const person = withPhone('Ann@example.com');
      const expired = await campaigns.expire(await campaigns.buyCart(sales, person));
      const second = await shop.buy(sales[0], withPhone('ann@example.com'));
      expectProblem(await campaigns.pay(expired), 409, 'refund_due');
      bodyOf(await shop.cancel(second));
      bodyOf(await campaigns.pay(expired));
      expectProblem(await shop.order(sales[1], person), 409, 'limit_reached');
    });
  });
});
