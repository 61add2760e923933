import { expect } from 'chai';
import { useDeployment } from '../../support/deployment.ts';
import { Entries } from '../../support/entries.ts';
import { bodyOf } from '../../support/http.ts';
import { violationsInLine } from '../../support/line-auditor.ts';

describe('the audits of a line', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  const entries = new Entries(shop);

  /** The first entry has won, and the second waits. */
  async function served() {
    const { sale, orders } = await entries.soldOut();
    const line = await entries.lineUp(sale, 1, 1);
    bodyOf(await shop.cancel(orders[0]));
    const order = await entries.orderOf(line[0]);
    expect([await kindsIn(sale), await replay(sale)]).to.deep.equal([[], []]);
    return { sale, line, order };
  }
  const kindsIn = async (sale) => (await shop.read(`/sales/${sale.id}/audit`)).problems.map(({ kind }) => kind);
  const replay = (sale) => violationsInLine((statement, ...values) => shop.sql(statement, ...values), [sale.id]);

  it('find a winner who was behind a waiting entry', async () => {
    const { sale, line } = await served();
    await shop.sql('UPDATE line_places SET number = 9 WHERE entry_id = ?', line[0].id);
    expect(await kindsIn(sale)).to.deep.equal(['line_jumped']);
    const swap = "UPDATE events SET subjects = IF(subjects = ?, ?, ?) WHERE type = 'entry.created' AND subjects IN (?)";
    await shop.sql(swap, line[0].id, line[1].id, line[0].id, [line[0].id, line[1].id]);
    expect(await replay(sale)).to.deep.equal([`entry ${line[0].id} won, but it was the turn of ${line[1].id}`]);
  });

  it('find a direct order that took a unit while an entry waited', async () => {
    const { sale, line, order } = await served();
    await shop.sql("UPDATE entries SET status = 'withdrawn', order_id = NULL WHERE id = ?", line[0].id);
    await shop.sql("UPDATE events SET type = 'entry.withdrawn' WHERE type = 'entry.won' AND subjects = ?", line[0].id);
    expect(await kindsIn(sale)).to.deep.equal(['order_jumped_line']);
    expect(await replay(sale)).to.deep.equal([
      `order.created took units for ${order.id}, but it was the turn of ${line[1].id}`,
    ]);
  });

  for (const [kind, damage] of Object.entries({
    winner_without_order: "UPDATE entries SET unit_price = 1 WHERE status = 'won' AND sale_id = ?",
    entries_miscounted: 'DELETE FROM line_demand WHERE sale_id = ?',
    duplicate_entry: `INSERT INTO entries (id, sale_id, buyer_id, quantity, unit_price, currency, in_draw, created_at)
      SELECT UUID(), sale_id, buyer_id, 1, 1, 'USD', 0, UTC_TIMESTAMP(3) FROM entries WHERE status = 'waiting' AND sale_id = ?`,
  })) {
    it(`find ${kind}`, async () => {
      const { sale } = await served();
      await shop.sql(damage, sale.id);
      expect(await kindsIn(sale)).to.include(kind);
    });
  }

  it('find a draw that no worker makes', async () => {
    const sale = await entries.draw();
    await shop.instances[0].kill();
    await shop.sql('UPDATE sales SET draw_closes_at = UTC_TIMESTAMP() - INTERVAL 1 HOUR WHERE id = ?', sale.id);
    const { stdout } = await shop.run(['audit', sale.id]);
    expect(stdout).to.include('not_drawn');
  });
});
