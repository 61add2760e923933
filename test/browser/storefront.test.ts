import { expect } from 'chai';
import { expectAccessible, PHONE } from '../support/browser.ts';
import { bodyOf } from '../support/http.ts';
import { tokenFor } from '../support/tokens.ts';
import { secondsFromNow } from '../support/wait.ts';
import { button, CHECKOUT_URL, LOGIN_URL, sees, seesInTime, skipAhead, useStorefront } from './shoppers.ts';

describe('the pages of the storefront', () => {
  const { shop, cleanly, address, visit, arrive } = useStorefront();

  async function saleOf(item, terms = {}) {
    return shop.sale({ sku: (await shop.item(item)).sku, ...terms });
  }

  it(
    'say when there is nothing to show',
    cleanly(async () => {
      // The only listed sales are those of later tests.
      const page = await arrive('', { expects: /status of 404/ });
      await sees(page, 'Nothing is on sale just now.');
      await expectAccessible(page);
      await page.getByRole('link', { name: 'My orders' }).click();
      await sees(page, 'You have no orders yet.');
      for (const path of ['nowhere', 'sales/01900000-0000-7000-8000-000000000000', 'sales/nonsense']) {
        await page.goto(address(path));
        await page.reload();
        await sees(page, 'There is nothing at this address.');
      }
      await expectAccessible(page);
    }),
  );

  it(
    "show prices in the visitor's format, and names as text",
    cleanly(async () => {
      const name = `<img src=x onerror="throw 1">${'W'.repeat(60)}`;
      const description = '<script>throw 2</script><b>bold</b>';
      await saleOf({ name: 'Teapot' }, { price: 1500, currency: 'JPY' });
      await saleOf({ name, description, listPrice: 259_900 }, { price: 129_950, currency: 'EUR' });
      const page = await visit('', { ...PHONE, locale: 'de-DE' });
      await sees(page.getByRole('listitem').filter({ hasText: 'Teapot' }), /^1\.500\s¥$/);
      await expectAccessible(page);

      await page.getByRole('link', { name }).click();
      await page.getByRole('heading', { level: 1, name }).waitFor();
      for (const text of [/^1\.299,50\s€$/, '50% off', '5 of 5 left', description]) await sees(page, text);
      expect(await page.locator('s').textContent()).to.match(/^was 2\.599,00\s€$/);
      expect(await page.locator('main img, main script').count()).to.equal(0);
      await expectAccessible(page);
    }),
  );

  it(
    "gather a campaign's sizes on one card, and let the visitor choose",
    cleanly(async () => {
      // With no CART_CHECKOUT_URL there is no cart, though the limit would allow one.
      const terms = { campaign: 'runner', quantity: 1, limitPerBuyer: 2 };
      const small = await saleOf({ name: 'Runner' }, { ...terms, options: { Size: '42' } });
      await saleOf({ name: 'Runner' }, { ...terms, options: { Size: '43' }, price: 2500 });
      await shop.buy(small);
      const page = await arrive('');
      const card = page.getByRole('listitem').filter({ hasText: 'Runner' });
      await sees(card, '2 options');
      await sees(card, '1 of 2 left');
      await card.getByRole('link', { name: 'Runner', exact: true }).click();
      await page.getByRole('link', { name: '43 $25.00', exact: true }).click();
      await button(page, 'Buy now').waitFor();
      await sees(page.locator('.options [aria-current=true]'), '43');
      await expectAccessible(page);
      await page.getByRole('link', { name: '42 $19.99 · sold out' }).click();
      await sees(page, 'Size: 42');
      expect(await button(page, 'Sold out').isDisabled()).to.equal(true);
    }),
  );

  it(
    "count down on the service's clock, and wake the button at the start",
    cleanly(async () => {
      const sale = await shop.sale({ startsAt: secondsFromNow(3600) });
      const page = await arrive(`sales/${sale.id}`);
      await page.clock.install({ time: secondsFromNow(86_400) });
      await page.reload();
      await sees(page.getByRole('timer'), /^59:\d\d$/);
      expect(await button(page, 'Not started').isDisabled()).to.equal(true);
      await expectAccessible(page);
      // The service still says "upcoming", so only the countdown can do this.
      await skipAhead(page, '01:00:00');
      expect(await button(page, 'Buy now').isEnabled()).to.equal(true);
    }),
  );

  it(
    'let a buyer check out, cancel, and confirm receipt',
    cleanly(async () => {
      const sale = await shop.sale({ limitPerBuyer: 3, payWithinSeconds: 600 });
      const shipped = await shop.buy(sale, { buyer: 'ann' });
      bodyOf(await shop.pay(shipped));
      bodyOf(await shop.transition('ship', shipped, {}));
      const unpaid = await shop.buy(sale, { buyer: 'ann', quantity: 2 });
      const page = await arrive('orders', { ...PHONE, buyer: 'ann' });
      const cardOf = ({ id }) => page.locator('.order', { hasText: id });
      await sees(cardOf(unpaid), '2 × $19.99 = $39.98');
      await sees(cardOf(unpaid), /Time left to pay: 9:\d\d/);
      const checkout = page.getByRole('link', { name: 'Go to checkout' });
      expect(await checkout.getAttribute('href')).to.equal(`${CHECKOUT_URL}?order=${unpaid.id}`);
      await expectAccessible(page);

      await button(page, 'Cancel order').click();
      await sees(cardOf(unpaid), 'Cancelled');
      await button(page, 'It has arrived').click();
      await button(page, 'It has arrived').waitFor({ state: 'detached' });
      expect((await shop.read(`/orders/${unpaid.id}`)).status).to.equal('cancelled');
      expect((await shop.read(`/orders/${shipped.id}`)).status).to.equal('received');
      await expectAccessible(page);
    }),
  );

  it(
    'take the token out of the address, and keep it until the buyer signs out',
    cleanly(async () => {
      const page = await arrive('orders', { buyer: 'bob' });
      await sees(page.getByRole('banner'), 'bob');
      expect(page.url()).to.equal(address('orders'));
      await page.reload();
      await button(page, 'Sign out').click();
      await page.reload();
      await sees(page, 'Sign in to see your orders');
    }),
  );

  it(
    'offer to sign in again when the token has expired',
    cleanly(async () => {
      const path = `sales/${(await shop.sale()).id}`;
      const page = await visit(`${path}?token=${tokenFor('cy', { exp: 1 })}`, { expects: /status of 401/ });
      await sees(page.getByRole('alert'), 'Your sign-in has run out');
      const href = await page.getByRole('link', { name: 'Sign in to buy' }).getAttribute('href');
      expect(href).to.equal(`${LOGIN_URL}?next=${encodeURIComponent(`/${path}`)}`);
      await expectAccessible(page);
      await page.goto(address(`${path}?token=${tokenFor('cy')}`));
      await button(page, 'Buy now').waitFor();
      expect(await page.getByRole('alert').count()).to.equal(0);
    }),
  );

  it(
    'say when the service does not answer, and recover',
    cleanly(async () => {
      const sale = await shop.sale();
      const page = await visit('orders', { expects: /ERR_FAILED/ });
      await page.route('**/v1/sales/*', (route) => route.abort());
      await page.goto(address(`sales/${sale.id}`));
      await sees(page.getByRole('alert'), 'The service did not answer.');
      await button(page, 'Try again').waitFor();
      await expectAccessible(page);
      await page.unrouteAll();
      await sees(page, '5 of 5 left');
      expect(await page.getByRole('alert').count()).to.equal(0);
    }),
  );

  it(
    "keep the service's time when the device's clock is set, even while the time cannot be read",
    cleanly(async () => {
      const sale = await shop.sale({ endsAt: secondsFromNow(3600) });
      const page = await arrive(`sales/${sale.id}`, { expects: /ERR_FAILED/ });
      await page.clock.install();
      await page.reload();
      await sees(page.getByRole('timer'), /^59:\d\d$/);
      await page.route('**/v1/time', (route) => route.abort());
      await page.clock.setSystemTime(secondsFromNow(7200));
      await page.clock.fastForward('02:00');
      await sees(page.getByRole('timer'), /^57:\d\d$/);
      expect(await button(page, 'Buy now').isEnabled()).to.equal(true);
    }),
  );

  it(
    'do not wake the button early after a slow reading of the time',
    cleanly(async () => {
      const page = await arrive('', { expects: /ERR_FAILED/ });
      await page.clock.install();
      const sale = await shop.sale({ startsAt: secondsFromNow(3600) });
      // The first page may still be reading the time, and would take the one answer.
      const { origin } = new URL(page.url());
      await page.goto('about:blank');
      let readings = 0;
      await page.route('**/v1/time', async (route) => {
        if (readings++ > 0) return route.abort();
        // Eight of the page's seconds pass before the request arrives, a minute before the start.
        await page.clock.fastForward(8000);
        await route.fulfill({ json: { now: new Date(Date.parse(sale.startsAt) - 60_000) } });
      });
      await page.goto(`${origin}/#/sales/${sale.id}`);
      const first = await page
        .getByRole('timer')
        .filter({ hasText: /\d:\d\d/ })
        .textContent();
      // Half of the round trip would make it 0:56.
      expect(first).to.match(/1:00|0:5[789]/);
    }),
  );

  it(
    'show nothing as left of a sale that has ended',
    cleanly(async () => {
      const terms = { campaign: 'boots', quantity: 4 };
      const ending = await saleOf({ name: 'Boot' }, { ...terms, options: { Size: '40' }, endsAt: secondsFromNow(600) });
      await saleOf({ name: 'Boot' }, { ...terms, options: { Size: '41' } });
      const page = await arrive(`sales/${ending.id}`);
      await page.clock.install();
      await page.reload();
      await sees(page, '4 of 4 left');
      await sees(page.getByRole('timer'), /\d/);
      await skipAhead(page, '10:00');
      await page.getByRole('link', { name: '40 $19.99 · ended' }).waitFor();
      expect(await page.getByText(/ left$/).count()).to.equal(0);
      await expectAccessible(page);
      await page.getByRole('link', { name: 'Sales', exact: true }).click();
      await sees(
        page.getByRole('listitem').filter({ hasText: '2 options' }).filter({ hasText: 'Boot' }),
        '4 of 4 left',
      );
    }),
  );

  it(
    "show each sale's own list price",
    cleanly(async () => {
      const { sku } = await shop.item();
      const euros = await shop.sale({ sku, price: 9900, currency: 'EUR', listPrice: 12_000 });
      const yen = await shop.sale({ sku, price: 14_000, currency: 'JPY', listPrice: 16_000 });
      const page = await visit(`sales/${euros.id}`);
      await sees(page.locator('s'), '€120.00');
      await page.goto(address(`sales/${yen.id}`));
      await sees(page.locator('s'), '¥16,000');
    }),
  );

  describe('follow an order on its sale page', () => {
    async function watch({ paid }: { paid: boolean }) {
      const sale = await shop.sale();
      const order = await shop.buy(sale);
      if (paid) bodyOf(await shop.pay(order));
      const page = await arrive(`sales/${sale.id}`, { ...PHONE, buyer: order.buyerId, expects: /ERR_FAILED/ });
      await page.clock.install();
      await page.reload();
      await sees(page.locator('.order'), paid ? 'Paid' : 'Go to checkout');
      return { order, page };
    }

    it(
      'when it is shipped',
      cleanly(async () => {
        const { order, page } = await watch({ paid: true });
        bodyOf(await shop.transition('ship', order, {}));
        await seesInTime(page, 'Shipped');
      }),
    );

    it(
      'when it is cancelled after its payment',
      cleanly(async () => {
        const { order, page } = await watch({ paid: true });
        bodyOf(await shop.transition('cancel', order, {}));
        await seesInTime(page, 'The shop refunds your $19.99.');
        await expectAccessible(page);
      }),
    );

    it(
      'when it expires, and is then paid late',
      cleanly(async () => {
        const { order, page } = await watch({ paid: false });
        await shop.expire(order);
        await seesInTime(page, 'It was not paid in time');
        expect(await page.getByText('Go to checkout').count()).to.equal(0);
        await expectAccessible(page);
        bodyOf(await shop.pay(order));
        await seesInTime(page, /^Paid$/);
      }),
    );

    it(
      'when it cannot be read, with no checkout after the time to pay',
      cleanly(async () => {
        const { order, page } = await watch({ paid: false });
        await page.route('**/v1/orders?*', (route) => route.abort());
        await seesInTime(page, 'The time to pay has run out.', 300_000);
        expect(await page.getByText('Go to checkout').count()).to.equal(0);
        await page.reload();
        await sees(page, 'We could not read your orders');
        await expectAccessible(page);
        await page.unrouteAll();
        await seesInTime(page, order.id);
      }),
    );
  });
});
