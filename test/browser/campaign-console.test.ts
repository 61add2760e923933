import { readFile } from 'node:fs/promises';
import { expect } from 'chai';
import { expectAccessible, PHONE, useBrowser } from '../support/browser.ts';
import { useCampaigns } from '../support/campaigns.ts';
import { bodyOf } from '../support/http.ts';
import { eventually, secondsFromNow } from '../support/wait.ts';
import {
  button,
  consoleUrl,
  expectFault,
  expectFigures,
  field,
  heading,
  link,
  status,
  submit,
} from './console-page.ts';

const expects = /ERR_FAILED|status of 4/;

describe("A campaign's pages in the console", () => {
  const { shop, campaigns } = useCampaigns({ instances: 1 });
  const browser = useBrowser();
  const open = ({ name }, options = {}) =>
    browser.open(consoleUrl(shop, `/campaigns/view?name=${name}`), { expects, ...options });

  it(
    'create a campaign with a sale, start the next from its terms, and point out a copy that differs',
    browser.cleanly(async () => {
      await shop.item({ name: 'Seat', stock: 50 });
      const page = await browser.open(consoleUrl(shop, '/campaigns'), { expects });
      await link(page, 'New campaign').click();
      await submit(page, 'Create campaign', { Name: 'gig/1', Title: 'The gig', Capacity: '50' });
      await link(page, 'Add a sale').click();
      const terms = {
        'Units on sale': '50',
        'Sale price': '45',
        'Units for each buyer': '4',
        Starts: '2099-05-01T10:00',
      };
      await submit(page, 'Create sale', { ...terms, Options: 'Standard' });
      await expectFault(page, 'Options', 'a colon');
      await submit(page, 'Create sale', {
        Options: 'Tier: Standard',
        'Early start': '2099-05-01T09:00',
        'Early start: required claims': '{"tier": "gold"}',
      });

      await link(page, 'gig/1').click();
      await link(page, 'Add a sale').click();
      await expectAccessible(page);
      await submit(page, 'Create sale', { 'Units on sale': '50', Options: 'Tier: Student' });
      await heading(page, 'Seat · Student').waitFor();
      await link(page, 'Copy').click();
      await submit(page, 'Create sale', { Options: 'Tier: Box', 'Units for each buyer': '40' });
      await page.getByText('This sale differs from the others in: limit.').waitFor();

      const { data } = await shop.read('/sales?campaign=gig%2F1');
      const early = [{ startsAt: '2099-05-01T07:00:00.000Z', requireCode: false, requireClaims: { tier: 'gold' } }];
      for (const sale of data)
        expect(sale).to.deep.include({ price: 4500, earlyAccess: early, startsAt: '2099-05-01T08:00:00.000Z' });
      expect(data.map(({ limitPerBuyer }) => limitPerBuyer)).to.deep.equal([4, 4, 40]);
      await link(page, 'gig/1').click();
      await page.getByRole('row', { name: /Box.*Differs in limit/ }).waitFor();
    }),
  );

  it(
    'follow the sales live, and pause, change and end them all',
    browser.cleanly(async () => {
      const campaign = await campaigns.open(
        { capacity: 6 },
        { price: 100 },
        { price: 200, endsAt: secondsFromNow(600) },
      );
      const page = await open(campaign);
      await campaigns.buyCart([[campaign.sales[0], 3], campaign.sales[1]]);
      await expectFigures(page, { 'Units left': '2', 'Units sold': '4', Capacity: '6' });
      await button(page, 'Pause all').dblclick();
      await status(page, 'Paused').waitFor();
      await button(page, 'Resume all').click();
      await status(page, 'Open').waitFor();

      await link(page, 'Change all').click();
      await submit(page, 'Save in all sales', { 'Units for each buyer': '2' });
      await link(page, 'Edit').click();
      const { data } = await shop.read(`/sales?campaign=${campaign.name}`);
      expect(data).to.deep.equal(
        campaign.sales.map((sale, at) => ({
          ...data[at],
          price: sale.price,
          startsAt: sale.startsAt,
          endsAt: sale.endsAt,
          limitPerBuyer: 2,
        })),
      );
      await submit(page, 'Save', { Capacity: '3' });
      await expectFault(page, 'Capacity', 'at least 4');
      await submit(page, 'Save', { Capacity: '5' });
      await button(page, 'End all').click();
      await status(page, 'Ended').waitFor();
    }),
  );

  it(
    'show the report as a chart and a table, on a phone too, and cancel an unpaid cart whole',
    browser.cleanly(async () => {
      const campaign = await campaigns.open({}, { options: { Size: '42' }, quantity: 2 }, { options: { Size: '43' } });
      bodyOf(await campaigns.pay(await campaigns.buyCart(campaign.sales)));
      const unpaid = await campaigns.buyCart(campaign.sales);
      for (const screen of [PHONE, {}]) {
        const page = await open(campaign, screen);
        await page
          .getByRole('table', { name: 'Report' })
          .getByRole('row', { name: /In all.*39\.98/ })
          .waitFor();
        await page
          .getByRole('listitem')
          .filter({ hasText: /^42\d+\.\d s$/ })
          .waitFor();
        await page.getByRole('listitem').filter({ hasText: '43Not sold out' }).waitFor();
        await expectAccessible(page);
      }
      const page = await browser.open(consoleUrl(shop, `/orders/${unpaid.orders[1].id}`));
      await button(page, 'Cancel cart').click();
      await status(page, 'Cancelled').waitFor();
      await link(page, "See the cart's orders").click();
      await eventually(async () => expect(await page.getByRole('row', { name: /Cancelled/ }).count()).to.equal(2));
    }),
  );

  it(
    'generate codes once through a lost answer, and add, find, revoke and download them',
    browser.cleanly(async () => {
      const campaign = await campaigns.open({});
      const page = await open(campaign);
      await page.route('**/codes', (route) => route.fetch().then(() => route.abort()), { times: 1 });
      await submit(page, 'Generate', { 'How many': '30' });
      await page.getByText('The last attempt got no answer').waitFor();
      await button(page, 'Generate').click();
      await status(page, 'Added 30 codes').waitFor();
      await submit(page, 'Add codes', { Codes: 'press 1\r\n\n=press2, Press-1', 'Uses of each code': '5' });
      await status(page, 'Added 2 codes').waitFor();

      await field(page, 'Code').fill('PRESS1');
      await button(page, 'Find code').click();
      await eventually(async () => expect(await button(page, 'Revoke').count()).to.equal(1));
      await button(page, 'Revoke').click();
      await button(page, 'Allow again').waitFor();
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download codes').click()]);
      const rows = (await readFile(await download.path(), 'utf8')).trim().split('\r\n');
      expect(rows).to.have.length(33).and.include('"press 1",5,0,true').and.include(`"'=press2",5,0,false`);
    }),
  );
});
