import { expect } from 'chai';
import { settled } from '../support/auditor.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, expectInvalid } from '../support/http.ts';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';

const ROWS = 6;
const LISTS = {
  '/v1/admin/items': ADMIN_TOKEN,
  '/v1/admin/sales': ADMIN_TOKEN,
  '/v1/admin/orders': ADMIN_TOKEN,
  '/v1/admin/stock-logs': ADMIN_TOKEN,
  '/v1/orders': tokenFor('A'),
  '/v1/sales': undefined,
};

describe('lists', () => {
  const shop = useDeployment({ broker: 'embedded' });

  before(async () => {
    for (let row = 0; row < ROWS; row++) {
      const sale = await shop.sale();
      await shop.buy(sale, { buyer: 'A' });
      await settled(shop, sale);
    }
  });

  for (const [path, token] of Object.entries(LISTS)) {
    const get = (query: string) => shop.call('GET', `${path}?${query}`, { token });
    const idsIn = (page) => page.data.map((row) => row.id ?? row.sku);

    it(`pages through ${path} with no gap and no repeat`, async () => {
      const all = idsIn(bodyOf(await get('limit=1000')));
      expect(new Set(all)).to.have.lengthOf(ROWS);
      for (const limit of [1, 4, ROWS]) {
        let page = bodyOf(await get(`limit=${limit}`));
        const seen = idsIn(page);
        expect(seen).to.have.lengthOf(limit);
        while (page.next !== null) {
          page = bodyOf(await get(`limit=${limit}&after=${encodeURIComponent(page.next)}`));
          seen.push(...idsIn(page));
        }
        expect(seen).to.deep.equal(all);
      }
    });

    it(`refuses a bad limit or cursor on ${path}`, async () => {
      for (const limit of ['0', '1001', '-1', '1.5', 'ten', '', '1&limit=2']) {
        expectInvalid(await get(`limit=${limit}`), 'limit');
      }
      for (const after of ['%00', 'x'.repeat(500), 'a&after=b']) expectInvalid(await get(`after=${after}`), 'after');
    });
  }
});
