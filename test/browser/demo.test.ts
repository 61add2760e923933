import { expect } from 'chai';
import { expectAccessible, useBrowser } from '../support/browser.ts';
import { useDeployment } from '../support/deployment.ts';
import { expectProblem, send } from '../support/http.ts';
import { Program } from '../support/program.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { button, expectFigures, heading, link, submit } from './console-page.ts';

describe('The demo', () => {
  const browser = useBrowser();

  describe('under dev', () => {
    let dev: Program;
    let storefront: string;
    let consoleLink: string;
    before(async function () {
      this.timeout(INSTALL_MS);
      dev = new Program(['dev'], { DATA_DIR: await temporaryDir(), PORT: '0' });
      [, storefront, consoleLink] = await dev.printed(/Storefront +(\S+)\s+Console +(\S+)\n/);
    });
    after(() => dev?.stop());

    it(
      'lets a guest buy and pretend to pay, which the printed link to the console shows',
      browser.cleanly(async () => {
        const guest = await browser.open(storefront);
        await guest.getByRole('link', { name: 'Midnight Runner' }).click();
        for (const name of ['Continue as a guest', 'Buy now', 'Pretend to pay']) await button(guest, name).click();
        await guest.getByText('Paid', { exact: true }).waitFor();

        const operator = await browser.open(consoleLink);
        await link(operator, 'Midnight Runner').click();
        expect(operator.url()).not.to.include('token');
        await expectFigures(operator, { 'Units left': '19', 'Units sold': '1', 'Of those, unpaid': '0' });
      }),
    );

    it(
      'has a drop that takes its code, and a concert whose cart can be paid',
      browser.cleanly(async () => {
        const guest = await browser.open(storefront);
        await link(guest, 'Court Classic drop').click();
        await guest.getByRole('link', { name: /^42 / }).click();
        await button(guest, 'Continue as a guest').click();
        await submit(guest, 'Buy with early access', { 'Access code, if you have one': 'member' });
        await guest.getByText('It is yours!').waitFor();

        await link(guest, 'Sales').click();
        await link(guest, 'Spring concert').click();
        await submit(guest, 'Buy now', { Standard: '2', Student: '1' });
        await button(guest, 'Pretend to pay').click();
        await guest.getByText('Paid', { exact: true }).nth(1).waitFor();
        await guest.getByText('97 of 100 left').waitFor();
      }),
    );

    it(
      'sends a crowd from the console, and shows its sale',
      browser.cleanly(async () => {
        const page = await browser.open(consoleLink);
        await link(page, 'Midnight Runner').waitFor();
        await expectAccessible(page);
        await submit(page, 'Send a crowd', { Buyers: '60', Units: '25' });
        await expectFigures(page, { 'Units left': '0', 'Units sold': '25' });
        await page.getByRole('img', { name: /^At most [1-9]\d* orders and [1-9]\d* refusals/ }).waitFor();
        await button(page, 'Audit now').click();
        await page.getByText('Every promise holds').waitFor();
      }),
    );

    it('sends no crowd for an unknown caller', async () => {
      const json = { buyers: 1, units: 1 };
      expectProblem(await send(storefront, 'POST', '/demo/crowds', { json }), 401, 'unauthorized');
    });
  });

  describe('under serve', () => {
    const shop = useDeployment({ broker: 'embedded', instances: 1 });

    it(
      'has no guests, pretend payments or crowds, as routes or as buttons',
      browser.cleanly(async () => {
        const sale = await shop.sale();
        const order = await shop.buy(sale);
        const token = tokenFor(order.buyerId);
        for (const [path, call] of Object.entries({
          '/demo/guests': {},
          [`/demo/orders/${order.id}/pay`]: { token },
          '/demo/crowds': { token: ADMIN_TOKEN, json: { buyers: 1, units: 1 } },
        })) {
          expectProblem(await shop.call('POST', path, call), 404, 'not_found');
        }

        const { url } = shop.instances[0]!;
        const page = await browser.open(`${url}/#/sales/${sale.id}`);
        await page.getByText('Sign in at the shop').waitFor();
        expect(await button(page, 'Continue as a guest').count()).to.equal(0);
        await page.goto(`${url}/#/orders?token=${token}`);
        await button(page, 'Cancel order').waitFor();
        expect(await button(page, 'Pretend to pay').count()).to.equal(0);
        await page.goto(`${url}/admin#/?token=${ADMIN_TOKEN}`);
        await heading(page, 'Sales').waitFor();
        expect(await button(page, 'Send a crowd').count()).to.equal(0);
      }),
    );
  });
});
