import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { expect } from 'chai';
import { expectAccessible, PHONE, useBrowser } from '../support/browser.ts';
import { Campaigns, useCampaigns } from '../support/campaigns.ts';
import { Entries, openDraw } from '../support/entries.ts';
import { bodyOf } from '../support/http.ts';
import { atOnce, eventually } from '../support/wait.ts';
import { consoleUrl, expectFault, expectFigures, field, heading, link, submit } from './console-page.ts';
import { button, CART_CHECKOUT_URL, sees, useStorefront } from './shoppers.ts';

const expects = /ERR_FAILED|status of 4/;

describe('Draws and waiting lists in the storefront', () => {
  const { shop, cleanly, arrive, visit } = useStorefront({ CART_CHECKOUT_URL });
  const entries = new Entries(shop);
  const entriesIn = async ({ id }) => (await shop.read(`/entries?saleId=${id}`)).data;

  it(
    'enter a draw on a phone, show that it has won, and check it',
    cleanly(async () => {
      const sale = await entries.draw({ quantity: 2, limitPerBuyer: 2 });
      const page = await arrive(`sales/${sale.id}`, PHONE);
      await sees(page, /Draw in (59|1:00):\d\d/);
      await sees(page, (await entries.published(sale)).commitment);
      await page.getByLabel('Quantity').fill('2');
      await expectAccessible(page);
      await button(page, 'Enter the draw').dblclick();
      await sees(page, 'You are in the draw');
      expect((await entriesIn(sale)).map(({ quantity, status }) => [quantity, status])).to.deep.equal([[2, 'waiting']]);

      await entries.close(sale);
      await sees(page, 'You won: pay by');
      await link(page, 'Go to checkout').waitFor();
      await button(page, 'Check the draw').click();
      await sees(page, /The draw checks out.*that this browser saw.*Yours is number 1/);
      await expectAccessible(page);
      await link(page, 'My entries').click();
      await heading(page, 'My entries').waitFor();
      await sees(page, 'You won: pay by');
      await link(page, 'Go to checkout').waitFor();
      await expectAccessible(page);
    }),
  );

  it(
    'tell a visitor if the seed was changed after the commitment',
    cleanly(async () => {
      const sale = await entries.draw();
      await atOnce(3, () => entries.enter(sale));
      const page = await visit(`sales/${sale.id}`);
      await sees(page, (await entries.published(sale)).commitment);
      await shop.sql("UPDATE draws SET seed = UNHEX(SHA2('rigged', 256)) WHERE sale_id = ?", sale.id);
      await entries.close(sale);
      await button(page, 'Check the draw').click();
      await sees(page, 'This draw fails the check. The commitment is not the one');
    }),
  );

  it(
    'offer the waiting list when sold out, and follow the position',
    cleanly(async () => {
      const sale = await shop.sale({ quantity: 1, waitlist: {} });
      const page = await arrive(`sales/${sale.id}`);
      await button(page, 'Buy now').waitFor();
      const order = await shop.buy(sale);
      const ahead = await entries.lineUp(sale, 1, 1);
      await button(page, 'Join the waiting list').click();
      await sees(page, 'You are number 3 in line');
      bodyOf(await shop.cancel(order));
      await sees(page, 'You are number 2 in line');
      await page.reload();
      await button(page, 'Withdraw').click();
      await sees(page, 'You withdrew this entry');

      await button(page, 'Join the waiting list').click();
      await sees(page, 'You are number 2 in line');
      bodyOf(await shop.admin('POST', `/sales/${sale.id}/end`));
      await sees(page, 'The sale ended before it was your turn');
      expect(await entries.standing(ahead)).to.deep.equal(['won', 'lost']);
    }),
  );

  it(
    'take the captcha once, though the answer to the entry is lost',
    cleanly(async () => {
      const sale = await entries.draw({ gate: { captcha: true } });
      const page = await arrive(`sales/${sale.id}`, { expects });
      await button(page, 'Enter the draw').click();
      const solve = async (text?: string) => {
        const input = page.getByLabel('Type the four characters');
        await input.waitFor();
        await input.fill(text ?? (await shop.redis.get((await shop.redis.keys(`*challenge:${sale.id}*`))[0]))!);
        await button(page, 'Continue').click();
      };
      await solve('????');
      await sees(page, 'That was wrong');
      await page.route('**/entries', (route) => route.fetch().then(() => route.abort()), { times: 1 });
      await solve();
      await sees(page, 'You are in the draw');
      expect(await entriesIn(sale)).to.have.lengthOf(1);
    }),
  );

  it(
    "lead from a campaign's page to its draws, and say why a second entry is refused",
    cleanly(async () => {
      const sizes = ['41', '42'].map((Size) => ({ ...openDraw(), options: { Size } }));
      const { path, sales } = await new Campaigns(shop).open({}, ...sizes, { options: { Size: '43' } });
      await eventually(async () => expect(bodyOf(await shop.call('GET', `/v1${path}`)).sales).to.have.length(3));
      const buyer = randomUUID();
      await entries.enter(sales[0], { buyer });
      const page = await arrive(path.slice(1), { buyer, expects });
      await page.getByRole('link', { name: /42.*draw/ }).click();
      await button(page, 'Enter the draw').click();
      await sees(page, 'You have an entry already');
      await link(page, 'See my entries').click();
      await sees(page, 'Kettle · 41');
    }),
  );
});

describe('Draws and waiting lists in the console', () => {
  const { shop } = useCampaigns({ instances: 1 });
  const entries = new Entries(shop);
  const browser = useBrowser();

  it(
    'make a draw, show its entries and winners, reject one, and download them',
    browser.cleanly(async () => {
      await shop.item({ name: 'Boot' });
      const page = await browser.open(consoleUrl(shop, '/sales/new'), { expects });
      await submit(page, 'Create sale', {
        'Units on sale': '2',
        'Sale price': '45',
        'Draw closes': '2020-05-01T10:00',
      });
      await expectFault(page, 'Draw closes', 'after the start');
      await submit(page, 'Create sale', { 'Draw closes': '2099-05-01T10:00' });
      await sees(page, 'The draw closes at May 1, 2099');
      const [sale] = (await shop.read('/sales')).data;
      const [bot] = await atOnce(4, (index) => entries.enter(sale, { buyer: `<b>buyer ${index}` }));
      await expectFigures(page, { 'Entries waiting': '4' });
      await page.getByRole('img', { name: '4 entries have been made so far' }).waitFor();

      await link(page, 'Edit').click();
      await submit(page, 'Save', { 'Draw closes': '2098-05-01T10:00' });
      await expectFault(page, 'Draw closes', 'can only move later');
      await page.goBack();
      await link(page.getByRole('main') as any, 'Entries').click();
      await submit(page, 'Find', { 'Buyer id': bot.buyerId });
      await eventually(async () => expect(await button(page, 'Reject').count()).to.equal(1));
      await button(page, 'Reject').click();
      await entries.untilStanding([bot], ['rejected']);

      await entries.close(sale);
      await eventually(async () => bodyOf(await shop.pay((await shop.read(`/orders?saleId=${sale.id}`)).data[1])));
      await field(page, 'Buyer id').fill('');
      await field(page, 'Status').selectOption('won');
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
      expect((await readFile(await download.path(), 'utf8')).match(/"won"|"waiting"|"rejected"/g)).to.deep.equal([
        '"won"',
        '"won"',
      ]);
      await link(page, 'Its order').nth(1).waitFor();
      await expectAccessible(page);

      await page.getByRole('table').getByRole('link').first().click();
      await expectFigures(page, {
        Winners: '2',
        'Winners who have paid': '1',
        'Entries waiting': '1',
        'Withdrawn or rejected': '1',
      });
      await page.setViewportSize(PHONE.viewport);
      await eventually(() => expectAccessible(page));
    }),
  );
});
