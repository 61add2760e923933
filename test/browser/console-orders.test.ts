import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import type { Locator, Page } from 'playwright-core';
import { expectAccessible, PHONE, useBrowser } from '../support/browser.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import { eventually } from '../support/wait.ts';
import { alert, button, consoleUrl, expectFault, field, link, status, submit } from './console-page.ts';

/** Lets something happen after the operator has pressed the button, and before the request arrives. */
function justBefore(page: Page, url: string, happen: () => Promise<unknown>) {
  return page.route(url, (route) => happen().then(() => route.continue()), { times: 1 });
}

async function centreOf(control: Locator): Promise<[number, number]> {
  await control.click({ trial: true });
  const { x, y, width, height } = (await control.boundingBox())!;
  return [x + width / 2, y + height / 2];
}

describe("The console's actions", () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  const browser = useBrowser();
  const visit = (path: string, options = {}) => browser.open(consoleUrl(shop, path), options);
  const paidOrder = async (sale, purchase = {}) => bodyOf(await shop.pay(await shop.buy(sale, purchase)));

  for (const [screen, options] of Object.entries({ desktop: {}, phone: PHONE })) {
    it(
      `leave a sale paused after a slow double click on Pause, on a ${screen}`,
      browser.cleanly(async () => {
        const sale = await shop.sale();
        const page = await visit(`/sales/${sale.id}`, options);
        const changes: unknown[] = [];
        page.on('request', (request) => request.method() === 'PATCH' && changes.push(request.postDataJSON()));
        const pause = await centreOf(button(page, 'Pause'));
        await page.mouse.click(...pause);
        await status(page, 'Paused').waitFor();
        await page.mouse.click(...pause);
        await page.waitForResponse('**/pulse');
        expect(changes).to.deep.equal([{ paused: true }]);
      }),
    );
  }

  it(
    "give a second click to no other row's refund",
    browser.cleanly(async () => {
      const sale = await shop.sale({ rehearsal: true });
      const orders = [await paidOrder(sale), await paidOrder(sale)];
      for (const order of orders) bodyOf(await shop.transition('cancel', order));
      const page = await visit(`/sales/${sale.id}`);
      await page.getByRole('main').getByRole('link', { name: 'Payments' }).click();
      const row = page.getByRole('table', { name: 'Refunds due' }).locator('tr', { hasText: orders[0].paymentId });
      const first = await centreOf(row.getByRole('button'));
      // In the page, so that the second click comes as the row goes, however busy the machine is.
      await page.evaluate(`new MutationObserver((_, observer) => {
        if (document.querySelector('tbody').rows.length > 1) return;
        observer.disconnect();
        setTimeout(() => document.elementFromPoint(${first.join()}).click());
      }).observe(document.querySelector('tbody'), { childList: true })`);
      await page.mouse.click(...first);
      await row.waitFor({ state: 'detached' });
      await button(page, 'Mark as refunded').click({ trial: true });
      expect((await shop.read(`/refunds?saleId=${sale.id}`)).data).to.have.length(1);
    }),
  );

  it(
    'download what the form shows, with no Find',
    browser.cleanly(async () => {
      const sale = await shop.sale({ rehearsal: true });
      const [paid] = [await paidOrder(sale), await shop.buy(sale)];
      const page = await visit(`/orders?saleId=${sale.id}`);
      await field(page, 'Status').selectOption('Paid');
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
      const [, ...lines] = (await text(await download.createReadStream())).trim().split('\n');
      expect(lines).to.have.length(1);
      expect(lines[0]).to.include(paid.id);
      await eventually(async () => expect(await page.locator('tbody .badge').allInnerTexts()).to.deep.equal(['Paid']));

      await submit(page, 'Download CSV', { Id: paid.id });
      await alert(page, 'cannot be narrowed to one order id').waitFor();
    }),
  );

  it(
    'cancel no order that was paid meanwhile, ship none that was cancelled, and keep saying so',
    browser.cleanly(async () => {
      const order = await shop.buy(await shop.sale());
      const page = await visit(`/orders/${order.id}`, { expects: /status of 409/ });
      await justBefore(page, '**/cancel', () => shop.pay(order));
      await button(page, 'Cancel order').click();
      await status(page, 'Paid').waitFor();
      await alert(page, /paid/).waitFor();
      expect(await shop.read(`/orders/${order.id}`)).to.include({ status: 'paid' });

      await justBefore(page, '**/ship', () => shop.transition('cancel', order));
      await button(page, 'Mark as shipped').click();
      await status(page, 'Cancelled').waitFor();
      await alert(page, /cancelled/).waitFor();
    }),
  );

  it(
    "store and correct a tracking number, apart from the buyer's metadata",
    browser.cleanly(async () => {
      const order = await paidOrder(await shop.sale(), { metadata: { tracking: 'forged' } });
      const page = await visit(`/orders/${order.id}`, PHONE);
      expect(await field(page, 'Tracking number').inputValue()).to.equal('');
      await submit(page, 'Mark as shipped', { 'Tracking number': 'DHL 1' });
      await status(page, 'Shipped').waitFor();
      await submit(page, 'Save shipping details', { 'Tracking number': 'DHL 2' });
      await eventually(async () =>
        expect((await shop.read(`/orders/${order.id}`)).shipping).to.deep.equal({ trackingNumber: 'DHL 2' }),
      );
      await page.locator('h3:text("The buyer\'s metadata") + pre', { hasText: 'forged' }).waitFor();
      await expectAccessible(page);
    }),
  );

  it(
    'make one refund when the answer is lost and the form is sent again',
    browser.cleanly(async () => {
      const order = await paidOrder(await shop.sale());
      const page = await visit(`/orders/${order.id}`, { expects: /ERR_FAILED|status of 422/ });
      await submit(page, 'Refund', { 'Amount to refund': '20' });
      await expectFault(page, 'Amount to refund', 'at most');
      await page.route('**/refunds', (route) => route.fetch().then(() => route.abort()), { times: 1 });
      await submit(page, 'Refund', { 'Amount to refund': '4,99' });
      await page.getByText('may have been saved').waitFor();
      await button(page, 'Refund').click();
      await status(page, 'Recorded a refund of $4.99').waitFor();
      expect(await shop.read(`/orders/${order.id}`)).to.include({ amountRefunded: 499 });
    }),
  );

  it(
    'tell of a free order without a payment or a refund',
    browser.cleanly(async () => {
      const page = await visit(`/orders/${(await shop.buy(await shop.sale({ price: 0 }))).id}`);
      await page.getByText('Free, so nothing to pay').waitFor();
      const [dialog] = await Promise.all([page.waitForEvent('dialog'), button(page, 'Cancel order').click()]);
      expect(dialog.message()).to.include('free order').and.not.include('refund');
      await status(page, 'Cancelled').waitFor();
    }),
  );

  it(
    'lead from the first page to an unmatched payment, and make it due',
    browser.cleanly(async () => {
      const order = await shop.buy(await shop.sale());
      expectProblem(await shop.pay(order, { paymentId: 'too-much', amount: 2495 }), 422, 'wrong_amount');
      const page = await visit('/sales', PHONE);
      await link(page, 'See the unmatched payments').click();
      const row = (table: string) => page.getByRole('table', { name: table }).locator('tr', { hasText: 'too-much' });
      expect(await row('Unmatched payments').innerText()).to.include('$24.95');
      await expectAccessible(page);
      await button(page, 'Make refund due').click();
      await row('Refunds due').waitFor();
      await row('Unmatched payments').waitFor({ state: 'detached' });
    }),
  );
});
