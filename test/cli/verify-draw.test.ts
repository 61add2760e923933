import { expect } from 'chai';
import { Doorbuster } from '../../src/client/index.ts';
import { useDeployment } from '../support/deployment.ts';
import { Entries } from '../support/entries.ts';
import { run } from '../support/program.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce, eventually } from '../support/wait.ts';

describe('doorbuster verify-draw', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  const entries = new Entries(shop);
  const addressOf = ({ id }) => `${shop.instances[0]!.url}/v1/sales/${id}`;
  /** With no settings, as a buyer would run it. */
  const verify = (...args: string[]) => run(['verify-draw', ...args], {});

  async function drawOf(count: number) {
    const sale = await entries.draw();
    for (let made = 0; made < count; made += 30) await atOnce(30, () => entries.enter(sale));
    await entries.close(sale);
    return sale;
  }

  it('passes a true draw of several pages, by any address of its sale', async () => {
    const sale = await drawOf(1020);
    const ids = await entries.drawn(sale);
    const storefront = ` ${shop.instances[0]!.url}/#/sales/${sale.id.toUpperCase()}?code=X `;
    for (const address of [addressOf(sale), `${addressOf(sale)}/draw/`, storefront]) {
      const { code, stdout, stderr } = await verify(address);
      expect(code, stderr).to.equal(0);
      expect(stdout).to.include('ok: all 1,020 entries');
    }
    const { commitment } = await entries.published(sale);
    const { stdout } = await verify(
      addressOf(sale),
      '--json',
      '--commitment',
      commitment.toUpperCase(),
      '--entry',
      ids[1001],
    );
    expect(JSON.parse(stdout)).to.include({ ok: true, position: 1002 });

    for (const [option, fault] of [
      ['--commitment', 'published earlier'],
      ['--entry', 'not in the list'],
    ]) {
      const failed = await verify(addressOf(sale), option, 'abc');
      expect(failed.code).to.equal(1);
      expect(failed.stdout).to.include(fault);
    }
  });

  it('exits 1 if two entries were swapped', async () => {
    const sale = await drawOf(30);
    await eventually(async () => expect(await shop.read(`/sales/${sale.id}`)).to.include({ claimed: 5 }));
    const swap = 'UPDATE line_places SET number = ? WHERE sale_id = ? AND number = ?';
    for (const [to, from] of [
      [0, 1],
      [1, 30],
      [30, 0],
    ])
      await shop.sql(swap, to, sale.id, from);
    const { code, stdout } = await verify(addressOf(sale));
    expect(code).to.equal(1);
    expect(stdout).to.include('FAILED: Entry');
  });

  it('says why it cannot check', async () => {
    for (const [address, cause] of [
      [addressOf(await entries.draw()), 'has not been made yet'],
      [addressOf(await shop.sale()), 'has no draw'],
      ['shop.example', 'Give the address of a sale'],
    ]) {
      const { code, stderr } = await verify(address);
      expect(code).to.equal(1);
      expect(stderr).to.include(cause);
    }
  });

  it('agrees with the client, which also enters, reads and withdraws', async () => {
    const sale = await entries.draw({ quantity: 1, price: 500 });
    const [ann, bob] = ['ann', 'bob'].map(
      (buyer) => new Doorbuster({ url: shop.instances[0]!.url, token: tokenFor(buyer) }),
    );
    await bob.sale(sale.id);
    const { commitment } = await ann.draw(sale.id);
    const entry = await ann.enter(sale.id, { metadata: { size: 42 } });
    await shop.change(sale, { price: 600 });
    expect(await bob.enter(sale.id).catch((problem) => problem)).to.include({ code: 'price_changed' });
    expect(await bob.withdraw((await bob.enter(sale.id, { expectedPrice: 600 })).id)).to.include({
      status: 'withdrawn',
    });
    expect((await ann.entries({ status: 'waiting' })).data).to.deep.equal([entry]);
    await entries.close(sale);
    await entries.orderOf(entry);
    expect(await ann.order((await ann.entry(entry.id)).orderId!)).to.include({ total: 500 });
    expect(await ann.verifyDraw(sale.id, { commitment, entryId: entry.id })).to.include({
      fault: undefined,
      position: 1,
      entries: 1,
    });
  });
});
