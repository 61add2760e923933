import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { settled } from '../support/auditor.ts';
import { useDeployment } from '../support/deployment.ts';

describe('doorbuster audit', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });

  it('exits 0 while the promises hold, and 1 for the sale that breaks one', async () => {
    const [sound, broken] = [await shop.sale(), await shop.sale()];
    for (const sale of [sound, broken]) {
      await shop.buy(sale);
      await settled(shop, sale);
    }
    expect((await shop.run(['audit'])).code).to.equal(0);

    await shop.sql('UPDATE orders SET quantity = 9 WHERE sale_id = ?', broken.id);
    const [all, ofBroken, ofSound] = await Promise.all(
      [[], [broken.id], [sound.id]].map((sale) => shop.run(['audit', ...sale])),
    );
    expect([all.code, ofBroken.code, ofSound.code]).to.deep.equal([1, 1, 0]);
    expect(all.stdout).to.include(broken.id);
  });

  it('does not pass a sale that does not exist', async () => {
    for (const id of [randomUUID(), 'é']) {
      const { code, stderr } = await shop.run(['audit', id]);
      expect(code).to.equal(1);
      expect(stderr)
        .to.include(id)
        .and.not.match(/^\s+at /m);
    }
  });
});
