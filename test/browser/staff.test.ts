import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { expectAccessible, PHONE, useBrowser } from '../support/browser.ts';
import { useCampaigns } from '../support/campaigns.ts';
import { bodyOf } from '../support/http.ts';
import { button, consoleUrl, field, heading, link, status, submit } from './console-page.ts';
import { sees } from './shoppers.ts';

describe('The console, for a team', () => {
  const { shop, campaigns } = useCampaigns({ instances: 1 });
  const browser = useBrowser();
  const address = (path: string) => `${shop.instances[0]!.url}/admin#${path}`;

  it(
    "makes a key, shows its holder's change on the sale's page, and signs them out once it is revoked",
    browser.cleanly(async () => {
      const sale = await shop.sale({ price: 18_900, currency: 'EUR' });
      const owner = await browser.open(consoleUrl(shop, '/keys'), PHONE);
      await field(owner, 'Role').selectOption('manager');
      await submit(owner, 'Make key', { Name: '<b>Night shift' });
      const token = await status(owner, 'Copy the token').locator('code').innerText();
      await expectAccessible(owner);

      const manager = await browser.open(address(`/sales/${sale.id}/edit`), { expects: /status of 401/ });
      await submit(manager, 'Sign in', { "Operator's token": token });
      await submit(manager, 'Save', { 'Sale price': '1.89' });
      await sees(manager.getByRole('row').filter({ hasText: '<b>Night shift' }), 'price: €189.00 → €1.89');
      expect(await link(manager, 'Keys').count()).to.equal(0);
      await expectAccessible(manager);

      await button(owner, 'Revoke').click();
      await heading(manager, 'Sign in').waitFor();
    }),
  );

  for (const [role, buttons] of Object.entries({
    viewer: [],
    warehouse: ['Save shipping details', 'Mark as shipped'],
    payments: ['Cancel order', 'Refund'],
  })) {
    it(
      `shows the role ${role} only what it may do, and asks for nothing else`,
      browser.cleanly(async () => {
        const { name, sales } = await campaigns.open({}, {});
        const order = bodyOf(await shop.pay(await shop.buy(sales[0]!)));
        const page = await browser.open(address(`/orders/${order.id}?token=${(await shop.key(role)).token}`));
        await heading(page, 'History').waitFor();
        expect(await page.getByRole('main').getByRole('button').allInnerTexts()).to.deep.equal(buttons);
        for (const path of [
          '/sales',
          `/sales/${order.saleId}`,
          `/campaigns/view?name=${name}`,
          `/items/edit?sku=${order.sku}`,
          '/webhooks',
        ]) {
          await page.goto(address('/sales/new'));
          await heading(page, 'Not allowed').waitFor();
          await page.goto(address(path));
          await heading(page, 'Not allowed').waitFor({ state: 'detached' });
          await page.locator('h1').waitFor();
          expect(await page.locator('main :is(a.button, button)').allInnerTexts(), path).to.satisfy((labels) =>
            labels.every((label) => !/^(New|Edit|Pause|Save|Put|Send|Add)/.test(label)),
          );
        }
      }),
    );
  }

  it(
    'exports and erases a buyer',
    browser.cleanly(async () => {
      const order = bodyOf(await shop.cancel(await shop.buy(await shop.sale())));
      const page = await browser.open(consoleUrl(shop, `/orders?buyerId=${order.buyerId}`), PHONE);
      await link(page, 'Action log').waitFor();
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export as JSON').click()]);
      expect(JSON.parse(await text(await download.createReadStream())).orders[0].id).to.equal(order.id);
      await button(page, 'Erase this buyer').click();
      await status(page, 'erased from 1 order').waitFor();
      await link(page, 'Action log').click();
      await sees(page, 'erase buyer: erased:');
      await expectAccessible(page);
    }),
  );
});
