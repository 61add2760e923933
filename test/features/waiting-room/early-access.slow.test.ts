import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { bodyOf, expectProblem, tally } from '../../support/http.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../../support/wait.ts';
import { Visitors } from './visitors.ts';

const GOLD = { tier: 'gold' };

describe('early access with a waiting room', () => {
  const { shop, campaigns } = useCampaigns();
  const gate = new Visitors(shop);
  const ask = (sale, buyer: string, claims = {}, json?: object) =>
    gate.ask(sale, buyer, { token: tokenFor(buyer, claims), json });
  const admitted = (...asking: Parameters<typeof ask>) =>
    eventually(async () => bodyOf(await ask(...asking), 201).pass);

  const early = (seconds: number, needs: object = { requireClaims: GOLD }) => ({
    gate: { passesPerUnit: 1 },
    startsAt: secondsFromNow(3600),
    earlyAccess: [{ startsAt: secondsFromNow(seconds), ...needs }],
  });

  it('admits members at their start, while the public waits for its own', async () => {
    const terms = early(2);
    const { sales } = await campaigns.open({}, { ...terms, quantity: 2 }, { ...terms, quantity: 2 });
    for (const sale of sales) await atOnce(8, (index) => gate.position(sale, `public ${index}`));
    expect(bodyOf(await ask(sales[0], 'public 0'), 202)).to.deep.equal({ position: 8, startsAt: terms.startsAt });

    const pass = await admitted(sales[0], 'member', GOLD);
    expectProblem(await campaigns.cart(sales, { buyer: 'member', claims: GOLD }), 403, 'pass_required');
    await campaigns.buyCart(sales, { buyer: 'member', claims: GOLD, pass });
    await gate.position(sales[0], 'public 0');

    await shop.change(sales[0], { startsAt: secondsFromNow(0) });
    const winner = await eventually(async () => {
      const answers = await atOnce(8, (index) => ask(sales[0], `public ${index}`));
      expect(tally(answers)).to.deep.equal({ 201: 1, 202: 7 });
      const index = answers.findIndex(({ status }) => status === 201);
      return { buyer: `public ${index}`, pass: answers[index].body.pass };
    });
    await shop.buy(sales[0], winner);
  });

  it("keeps a member's pass good after the public's start, and puts a member who comes later behind the public", async () => {
    const sale = await shop.sale({ ...early(-60), quantity: 2 });
    const pass = await admitted(sale, 'early', GOLD);
    await atOnce(5, (index) => gate.position(sale, `public ${index}`));
    const { startsAt } = await shop.change(sale, { startsAt: secondsFromNow(0) });
    await gate.hearsEverywhere(sale, 'public 0', ({ status, body }) =>
      expect(status === 201 || body.startsAt === startsAt).to.equal(true),
    );
    const place = bodyOf(await ask(sale, 'late', GOLD), 202);
    expect(place.startsAt).to.equal(startsAt);
    expect(place.position).to.be.at.least(5);
    await shop.buy(sale, { buyer: 'early', claims: GOLD, pass });
  });

  it("does not let a pass for another sale skip the public's shuffle", async () => {
    const {
      sales: [open, later],
    } = await campaigns.open({}, { gate: {} }, early(-60));
    const pass = await admitted(open, 'ann');
    await shop.change(later, { startsAt: secondsFromNow(0.2) });
    await eventually(async () => expectProblem(await shop.order(later, { buyer: 'ann', pass }), 403, 'pass_required'));
  });

  it('checks a code without using it, and limits guesses there too', async () => {
    const campaign = await campaigns.open({}, early(-60, { requireCode: true }), { gate: {}, requireCode: true });
    const [sale, closed] = campaign.sales;
    await campaigns.addCodes(campaign, { codes: ['VIP'] });
    expectProblem(await ask(closed, 'ann'), 403, 'invalid_code');
    const pass = await admitted(sale, 'ann', {}, { code: 'v-i-p' });
    expect(await campaigns.usedOf(campaign, 'VIP')).to.equal(0);
    await shop.buy(sale, { buyer: 'ann', pass, code: 'vip' });
    expectProblem(await ask(sale, 'bo', {}, { code: 'vip' }), 403, 'invalid_code');

    const guesses = await atOnce(15, (index) =>
      gate.ask(sale, 'eve', { json: { code: `guess ${index}` }, via: shop.instances[0] }),
    );
    expect(tally(guesses)).to.deep.equal({ invalid_code: 10, rate_limited: 5 });
  });

  it("keeps buyers waiting while another tier's unpaid order can return a seat", async () => {
    const {
      sales: [cheap, dear],
    } = await campaigns.open({ capacity: 1 }, {}, { gate: {} });
    const order = await shop.buy(cheap);
    await gate.hearsEverywhere(dear, 'ann', (answer) => bodyOf(answer, 202));
    bodyOf(await shop.cancel(order));
    bodyOf(await shop.pay(await gate.buy(dear, 'ann')));
    await gate.hearsEverywhere(dear, 'bo', (answer) => expectProblem(answer, 409, 'sold_out'));
  });

  it('gives a cart one pass for all of its sales, though others contest each of them', async () => {
    const { sales } = await campaigns.open({}, ...[0, 1].map(() => ({ quantity: 1, gate: { passesPerUnit: 10 } })));
    const buyer = randomUUID();
    await admitted(sales[1], 'rival');
    await gate.position(sales[1], 'behind the rival');
    const first = await admitted(sales[0], buyer);
    await gate.position(sales[0], 'behind the cart');
    const refused = await campaigns.cart(sales, { buyer, pass: first });
    expect(refused.body).to.include({ code: 'pass_required', saleId: sales[1].id });
    const pass = await eventually(async () => {
      await ask(sales[0], 'behind the cart');
      return bodyOf(await ask(sales[1], buyer), 201).pass;
    });
    await campaigns.buyCart(sales, { buyer, pass });
  });
});
