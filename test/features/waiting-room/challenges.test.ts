import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { bodyOf, expectInvalid, expectProblem, tally } from '../../support/http.ts';
import { atOnce, eventually } from '../../support/wait.ts';
import { useGate } from './visitors.ts';

describe('a captcha at the gate', () => {
  const { shop, gate } = useGate();
  const CAPTCHA = { gate: { captcha: true } };

  async function solved(sale, buyer) {
    const { id, image } = bodyOf(await gate.challenge(sale, buyer), 201);
    const key = `{${shop.settings.NAMESPACE}}:challenge:${sale.id}:${id}:${buyer}`;
    return { key, image, json: { challengeId: id, answer: (await shop.redis.get(key))! } };
  }

  async function expectFailure(sale, buyer, json?) {
    expectProblem(await gate.ask(sale, buyer, { json }), 403, 'challenge_failed');
  }

  it('is a raster image of four characters, whose answer earns a pass that buys', async () => {
    const sale = await shop.sale(CAPTCHA);
    await expectFailure(sale, 'ann');
    const { image, json } = await solved(sale, 'ann');
    expect(image).to.match(/^data:image\/(png|jpeg|webp|gif);base64,/);
    expect(json.answer).to.have.length(4);
    bodyOf(await gate.order(sale, 'ann', await gate.pass(sale, 'ann', { json })), 201);
    await gate.audit(sale, 1);
  });

  it('gives no pass for the right answer after a wrong one', async () => {
    const sale = await shop.sale(CAPTCHA);
    const { json } = await solved(sale, 'ann');
    await expectFailure(sale, 'ann', { ...json, answer: 'wrong' });
    await expectFailure(sale, 'ann', json);
    expect(await gate.count(sale)).to.eql({ waiting: 0, passesOut: 0 });
  });

  it('gives one pass for the right answer 20 times at once', async () => {
    const sale = await shop.sale(CAPTCHA);
    const { json } = await solved(sale, 'ann');
    expect(tally(await atOnce(20, () => gate.ask(sale, 'ann', { json })))).to.eql({ 201: 1, challenge_failed: 19 });
    expect(await gate.count(sale)).to.eql({ waiting: 0, passesOut: 1 });
  });

  it('can be neither used nor spoiled by another buyer, or in another sale', async () => {
    const [sale, other] = await atOnce(2, () => shop.sale(CAPTCHA));
    const { json } = await solved(sale, 'ann');
    await expectFailure(sale, 'bob', json);
    await expectFailure(other, 'ann', json);
    await gate.pass(sale, 'ann', { json });
  });

  it('lasts 60 seconds', async () => {
    const sale = await shop.sale(CAPTCHA);
    const { key, json } = await solved(sale, 'ann');
    expect(await shop.redis.pttl(key)).to.be.within(55_000, 60_000);
    await shop.redis.pexpire(key, 1);
    await eventually(async () => expect(await shop.redis.exists(key)).to.equal(0));
    await expectFailure(sale, 'ann', json);
  });

  it('takes any letter case, spaces and full-width letters', async () => {
    const sale = await shop.sale(CAPTCHA);
    for (const answer of ['ACEF', 'acef', 'aCeF', ' ac ef ', 'ａｃＥＦ']) {
      const buyer = randomUUID();
      const { key, json } = await solved(sale, buyer);
      // A drawn text may be all digits, which have no case.
      await shop.redis.set(key, 'ACEF', 'KEEPTTL');
      await gate.pass(sale, buyer, { json: { ...json, answer } });
    }
  });

  it('is solved once for a place, and again after the pass has lapsed', async () => {
    const sale = await shop.sale({ quantity: 1, gate: { captcha: true, passesPerUnit: 1, passSeconds: 1 } });
    const [ann, bob] = await Promise.all([solved(sale, 'ann'), solved(sale, 'bob')]);
    await gate.pass(sale, 'ann', { json: ann.json });
    expect(await gate.position(sale, 'bob', { json: bob.json })).to.equal(1);
    await gate.admitted(sale, 'bob');
    await expectFailure(sale, 'ann');
  });

  it('cannot be dodged through a sale of the campaign that has none', async () => {
    const campaign = randomUUID();
    const [strict, lax, open] = await Promise.all(
      [CAPTCHA, { gate: {} }, {}].map((terms) => shop.sale({ campaign, ...terms })),
    );
    await expectFailure(lax, 'ann');
    expectProblem(await gate.order(strict, 'ann', await gate.pass(open, 'ann')), 403, 'pass_required');
  });

  it('is not drawn for a sale without one, or for an unknown caller', async () => {
    for (const sale of [await shop.sale(), await shop.sale({ gate: {} })]) {
      expectProblem(await gate.challenge(sale, 'ann'), 404, 'not_found');
    }
    expectProblem(await gate.challenge(await shop.sale(CAPTCHA), 'ann', { token: undefined }), 401, 'unauthorized');
  });

  it('names what is wrong with a solution, which costs no attempt', async () => {
    const sale = await shop.sale(CAPTCHA);
    const { json } = await solved(sale, 'ann');
    for (const [field, value] of [
      ['answer', undefined],
      ['answer', 1234],
      ['answer', 'a'.repeat(65)],
      ['challengeId', undefined],
      ['challengeId', ''],
      ['challengeId', 7],
    ] as const) {
      expectInvalid(await gate.ask(sale, 'ann', { json: { ...json, [field]: value } }), field);
    }
    await gate.pass(sale, 'ann', { json });
  });
});
