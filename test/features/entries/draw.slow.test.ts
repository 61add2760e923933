import { expect } from 'chai';
import { useCampaigns } from '../../support/campaigns.ts';
import { inOrderOf, lotsOf } from '../../support/draw-formula.ts';
import { Entries, openDraw } from '../../support/entries.ts';
import { bodyOf, expectProblem } from '../../support/http.ts';
import { atOnce, secondsFromNow } from '../../support/wait.ts';

describe('a draw', () => {
  const { shop, campaigns } = useCampaigns({ instances: 1 });
  const entries = new Entries(shop);
  const patch = (sale, terms) => shop.admin('PATCH', `/sales/${sale.id}`, terms);
  const inOrder = (ids: string[], made: any[]) => ids.map((id) => made.find((entry) => entry.id === id));

  it('publishes a commitment, then the seed and the list, and gives the units to the first that are drawn', async () => {
    const sale = await entries.draw({ quantity: 3 });
    const made = await atOnce(7, () => entries.enter(sale));
    expect(made[0]).to.include({ status: 'waiting', position: null, drawPosition: null });
    bodyOf(await entries.withdraw(made.pop()));
    const before = await entries.published(sale);
    expect(before).to.deep.include({ closesAt: sale.draw.closesAt, entries: 6, seed: null });
    expectProblem(await shop.call('GET', `/v1/sales/${sale.id}/draw/entries`), 409, 'not_drawn');
    expectProblem(await shop.order(sale), 409, 'draw_only');
    expect(bodyOf(await shop.call('GET', `/v1/sales/${sale.id}`))).to.include({
      remaining: 3,
      waitingEntries: 6,
      isDrawPending: true,
    });

    await entries.close(sale);
    const line = inOrder(await entries.drawn(sale), made);
    expect(line).to.have.members(made);
    expect((await entries.published(sale)).commitment).to.equal(before.commitment);
    await entries.untilStanding(line, ['won', 'won', 'won', 1, 2, 3]);
    expect(await entries.read(line[4])).to.include({ drawPosition: 5 });
    expectProblem(await shop.order(sale), 409, 'sold_out');

    line.push(await entries.enter(sale));
    const order = await entries.orderOf(line[0]);
    expect(Date.parse(order.payBy) - Date.parse(order.createdAt)).to.equal(86_400_000);
    bodyOf(await entries.withdraw(line[3]));
    await shop.expire(order);
    await entries.untilStanding(line, ['won', 'won', 'won', 'withdrawn', 'won', 1, 2]);
    expect(await entries.drawn(sale), 'the list never changes').to.deep.equal(line.slice(0, 6).map(({ id }) => id));
    await entries.expectNoJumping(sale);
  });

  it('closes by itself, and sells what nobody entered for to anyone', async () => {
    const sale = await shop.sale({ quantity: 2, draw: { closesAt: secondsFromNow(1.5), payWithinSeconds: 60 } });
    const order = await entries.orderOf(await entries.enter(sale));
    expect(Date.parse(order.createdAt)).to.be.at.least(Date.parse(sale.draw.closesAt));
    await shop.buy(sale);

    const empty = await entries.draw();
    await entries.close(empty);
    expect(await entries.drawn(empty)).to.deep.equal([]);
    await shop.buy(empty);
  });

  it('keeps its units back from the sales that share its capacity, and from their entries', async () => {
    const { sales } = await campaigns.open({ capacity: 5 }, { ...openDraw(), quantity: 3 }, { waitlist: {} });
    const [drawn, direct] = sales;
    expect(await campaigns.remaining(drawn, direct)).to.deep.equal([3, 2]);
    expectProblem(await shop.order(direct, { quantity: 3 }), 409, 'not_enough_stock');
    await shop.buy(direct, { quantity: 2 });
    expectProblem(await shop.order(direct), 409, 'sold_out');
    const early = await entries.lineUp(direct, 1, 1);
    const made = await atOnce(2, () => entries.enter(drawn));
    await shop.change(drawn, { paused: true });
    await entries.close(drawn);
    const line = [...inOrder(await entries.drawn(drawn), made), ...early];
    expectProblem(await shop.order(direct), 409, 'sold_out');
    expect(await entries.standing(line)).to.deep.equal([1, 2, 3, 4]);
    await shop.change(drawn, { paused: false });
    await entries.untilStanding(line, ['won', 'won', 'won', 1]);
  });

  it('is merged by lot with the draws that share its capacity and close with it', async () => {
    const terms = openDraw();
    const { sales } = await campaigns.open({ capacity: 7 }, terms, terms, terms);
    const made = await atOnce(24, (index) => entries.enter(sales[index % 2]));
    await entries.close(...sales);
    const lots = new Map();
    for (const sale of sales) {
      const ids = await entries.drawn(sale);
      for (const [id, lot] of lotsOf(Buffer.from((await entries.published(sale)).seed, 'hex'), ids)) lots.set(id, lot);
    }
    const expected = made.map((_, index) => (index < 7 ? 'won' : index - 6));
    await entries.untilStanding(inOrder(inOrderOf(lots), made), expected);
    await entries.expectNoJumping(...sales);
  });

  it('tells every entry that it has lost if the sale is ended first', async () => {
    const sale = await entries.draw();
    const made = await atOnce(3, () => entries.enter(sale));
    bodyOf(await shop.admin('POST', `/sales/${sale.id}/end`));
    await entries.untilStanding(made, ['lost', 'lost', 'lost']);
    expect(await shop.change(sale, { listed: false })).to.include({ claimed: 0, waitingEntries: 0 });
  });

  it('must close in the future, between the start and the end', async () => {
    const times = { startsAt: secondsFromNow(100), endsAt: secondsFromNow(200) };
    const cases = [
      [{ ...times, draw: { closesAt: secondsFromNow(50) } }, 'after the start'],
      [{ ...times, draw: { closesAt: times.endsAt } }, 'before the end'],
      [{ startsAt: secondsFromNow(-100), draw: { closesAt: secondsFromNow(-5) } }, 'in the future'],
      [{ draw: {} }, 'ISO 8601'],
    ] as const;
    for (const [terms, cause] of cases) {
      const answer = await shop.offer(terms);
      expectProblem(answer, 400, 'invalid_request');
      expect(answer.body.detail).to.include('draw.closesAt').and.include(cause);
    }
    expectProblem(await patch(await entries.draw(), { endsAt: secondsFromNow(60) }), 400, 'invalid_request');
    expectProblem(await shop.call('GET', `/v1/sales/${(await shop.sale()).id}/draw`), 404, 'not_found');
  });

  it('keeps its seed, moves only later once it has entries, and is never reopened', async () => {
    const sale = await entries.draw();
    const { commitment } = await entries.published(sale);
    await shop.change(sale, { draw: null });
    await shop.change(sale, { draw: { closesAt: secondsFromNow(600) } });
    const entry = await entries.enter(sale);
    expectProblem(await patch(sale, { draw: { closesAt: secondsFromNow(300) } }), 409, 'has_entries');
    expectProblem(await patch(sale, { draw: null, waitlist: {} }), 409, 'has_entries');
    await shop.change(sale, { draw: { closesAt: secondsFromNow(900) } });

    await entries.close(sale);
    await entries.orderOf(entry);
    expectProblem(await patch(sale, openDraw()), 400, 'invalid_request');
    expectProblem(await patch(sale, { draw: null }), 409, 'has_entries');
    await shop.change(sale, await shop.read(`/sales/${sale.id}`));
    bodyOf(await shop.admin('POST', `/sales/${sale.id}/end`));
    await shop.change(sale, { draw: null });
    expectProblem(await patch(sale, { ...openDraw(), endsAt: null }), 400, 'invalid_request');
    expect(await entries.drawn(sale)).to.deep.equal([entry.id]);
    expect(await entries.published(sale)).to.include({ commitment });
  });
});
