import { randomBytes, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { settled } from '../support/auditor.ts';
import { expectAccessible, PHONE, useBrowser } from '../support/browser.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import { MockServer } from '../support/mock-server.ts';
import type { Settings } from '../support/program.ts';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { eventually, secondsFromNow } from '../support/wait.ts';
import { button, expectFault, expectFigures, field, heading, link, panel, status, submit } from './console-page.ts';

describe("The operator's console", () => {
  const settings: Settings = { WEBHOOK_SECRET: `whsec_${randomBytes(32).toString('base64')}` };
  let rejectedBuyer: string | undefined;
  const receiver = new MockServer((request, response) => {
    void text(request).then((body) =>
      response.writeHead(JSON.parse(body).data.buyerId === rejectedBuyer ? 400 : 204).end(),
    );
  });
  before(async () => {
    await receiver.open();
    settings.WEBHOOK_URL = receiver.url;
  });
  const shop = useDeployment({ broker: 'embedded', instances: 2, settings });
  after(() => receiver.close());
  const browser = useBrowser();

  const origin = () => shop.instances[0]!.url;
  const visit = (path: string, options = {}) => browser.open(`${origin()}/admin#${path}?token=${ADMIN_TOKEN}`, options);

  async function paidOrder(sale, purchase = {}, paymentId: string = randomUUID()) {
    return bodyOf(await shop.pay(await shop.buy(sale, purchase), { paymentId }));
  }

  it(
    'refuses a wrong token, and keeps the right one until signing out',
    browser.cleanly(async () => {
      const page = await browser.open(`${origin()}/admin`, { ...PHONE, expects: /status of 401/ });
      await submit(page, 'Sign in', { "Operator's token": 'not-the-token' });
      await page.getByRole('alert').getByText("That is not this service's ADMIN_TOKEN").waitFor();
      await expectAccessible(page);

      await submit(page, 'Sign in', { "Operator's token": ADMIN_TOKEN });
      await heading(page, 'Sales').waitFor();
      await page.reload();
      await button(page, 'Sign out').click();
      await page.reload();
      await heading(page, 'Sign in').waitFor();
    }),
  );

  it(
    'creates and edits an item',
    browser.cleanly(async () => {
      const sku = 'lamp/blue #1?';
      const page = await visit('/items');
      await link(page, 'New item').click();
      await submit(page, 'Create item', { Name: 'Lamp', SKU: sku, Stock: '1200', Description: 'Bright' });
      await expectFigures(page, { Supplied: '1,200', Sold: '0' });
      await expectAccessible(page);

      await submit(page, 'Restock', { 'Units to add': '-200' });
      await expectFigures(page, { Supplied: '1,000' });
      await submit(page, 'Save', { Name: 'Desk lamp', Description: '' });
      await link(page, 'Desk lamp').waitFor();
      await expectAccessible(page);
      expect(await shop.read(`/items/${encodeURIComponent(sku)}`)).to.include({
        name: 'Desk lamp',
        description: null,
        supplied: 1000,
      });
    }),
  );

  it(
    'creates a sale in local time and ordinary prices, and loses nothing typed to a fault',
    browser.cleanly(async () => {
      await shop.item({ sku: 'a-first-choice' });
      const { sku } = await shop.item({ sku: 'toaster', name: 'Toaster' });
      const page = await visit('/sales', { ...PHONE, expects: /status of 400/ });
      await link(page, 'New sale').click();
      await field(page, 'Item').selectOption(sku);
      await field(page, 'Gate').selectOption('Waiting room');
      await field(page, 'Show it in the list of sales').uncheck();
      await submit(page, 'Create sale', {
        'Units on sale': '40',
        Currency: 'eur',
        'Sale price': '1,999',
        'List price': '1.299,00 €',
        Starts: '2040-07-01T10:00',
        Ends: '2040-03-25T02:30',
        'Units for each buyer': '2',
      });
      await expectFault(page, 'Sale price', 'could mean two amounts');
      await expectAccessible(page);
      await submit(page, 'Create sale', { 'Sale price': '19,99' });
      await expectFault(page, 'Ends', 'does not exist in your time zone');
      await submit(page, 'Create sale', { Ends: '2040-06-01T10:00' });
      await page.getByText('must be after the start').waitFor();
      await expectFault(page, 'Ends', 'must be after the start');
      expect((await shop.read(`/sales?sku=${sku}`)).data).to.be.empty;

      await submit(page, 'Create sale', { Ends: '2040-12-01T10:00' });
      await page.getByText('€19.99 · from Jul 1, 2040, 10:00:00').waitFor();
      const { data } = await shop.read(`/sales?sku=${sku}`);
      expect(data).to.have.length(1);
      expect(data[0]).to.deep.include({
        quantity: 40,
        currency: 'EUR',
        price: 1999,
        listPrice: 129_900,
        maxAbandonedOrders: 3,
        startsAt: '2040-07-01T08:00:00.000Z',
        endsAt: '2040-12-01T09:00:00.000Z',
        limitPerBuyer: 2,
        listed: false,
        gate: { captcha: false, passesPerUnit: 10, passSeconds: 600 },
      });
      expect(await shop.read(`/items/${sku}`), "the item's other sales are untouched").to.include({ listPrice: null });
    }),
  );

  it(
    'edits only what was touched in a sale',
    browser.cleanly(async () => {
      const sale = await shop.sale({
        endsAt: secondsFromNow(3600),
        gate: { captcha: true },
        requireClaims: { tier: { anyOf: ['gold', 'vip'] }, 'realm_access.roles': 'member' },
        listPrice: 4999,
        maxAbandonedOrders: null,
      });
      await shop.sql('UPDATE sales SET campaign = ? WHERE id = ?', ' spring ', sale.id);
      const page = await visit(`/sales/${sale.id}`);
      await link(page, 'Edit').click();
      expect(await field(page, 'Sale price').inputValue()).to.equal('19.99');
      await expectAccessible(page);
      const meanwhile = await shop.change(sale, { limitPerBuyer: 3 });
      await submit(page, 'Save', { 'Sale price': '$25' });
      await page.getByText('$25.00').first().waitFor();
      expect(await shop.read(`/sales/${sale.id}`)).to.deep.equal({
        ...meanwhile,
        price: 2500,
        version: meanwhile.version + 1,
      });
    }),
  );

  it(
    'follows a sale on both instances, and pauses, resumes and restocks it',
    browser.cleanly(async () => {
      const sale = await shop.sale({ sku: (await shop.item()).sku, quantity: 4 });
      for (const via of shop.instances) await paidOrder(sale, { via });
      const page = await visit(`/sales/${sale.id}`);
      await expectFigures(page, { 'Units left': '2', 'Units sold': '2', 'Of those, unpaid': '0' });
      await expectFigures(panel(page, 'Stock logs'), { Committed: '2', Pending: '0' });
      await expectFigures(panel(page, 'Servers'), { MySQL: 'Up', Redis: 'Up', Broker: 'Up' });

      for (const via of shop.instances) await shop.buy(sale, { via });
      for (const via of shop.instances) expectProblem(await shop.order(sale, { via }), 409, 'sold_out');
      await expectAccessible(page);
      await expectFigures(page, { 'Units left': '0', 'Units sold': '4', 'Of those, unpaid': '2' });
      await expectFigures(panel(page, 'Refusals'), { 'Sold out': '2' });
      await page.getByRole('img', { name: /^At most [1-4] orders and [12] refusals a second/ }).waitFor();

      await submit(page, 'Restock', { 'Units to add': '3' });
      await status(page, 'Added 3 units.').waitFor();
      await expectFigures(page, { 'Units left': '3' });
      await button(page, 'Pause').click();
      await status(page, 'Paused').waitFor();
      expect(await shop.read(`/sales/${sale.id}`)).to.include({ paused: true, quantity: 7 });
      await button(page, 'Resume').click();
      await status(page, 'Open').waitFor();
      expect(await shop.read(`/sales/${sale.id}`)).to.include({ state: 'open' });
    }),
  );

  it(
    'counts the waiting room',
    browser.cleanly(async () => {
      const sale = await shop.sale({ quantity: 1, gate: { captcha: false, passesPerUnit: 1 } });
      const page = await visit(`/sales/${sale.id}`, PHONE);
      await expectFigures(page, { 'In the waiting room': '0', 'Passes out': '0' });
      const ask = (buyer: string) => shop.call('POST', `/v1/sales/${sale.id}/passes`, { token: tokenFor(buyer) });
      await eventually(async () => bodyOf(await ask('first'), 201));
      for (const buyer of ['second', 'third']) bodyOf(await ask(buyer), 202);
      await expectFigures(page, { 'In the waiting room': '2', 'Passes out': '1' });
      await expectAccessible(page);
    }),
  );

  it(
    'audits a sale, and names a broken promise',
    browser.cleanly(async () => {
      const sale = await shop.sale();
      await shop.buy(sale);
      await settled(shop, sale);
      const page = await visit(`/sales/${sale.id}`);
      await button(page, 'Audit now').click();
      await status(page, 'Every promise holds').waitFor();
      await shop.sql('UPDATE orders SET quantity = 6 WHERE sku = ?', sale.sku);
      await button(page, 'Audit now').click();
      await status(page, /A promise is broken.*oversold/).waitFor();
      await expectAccessible(page);
    }),
  );

  it(
    'finds an order by its id, buyer or payment, ships it and tells its history',
    browser.cleanly(async () => {
      const sale = await shop.sale();
      const orders = [await paidOrder(sale), await paidOrder(sale), await paidOrder(sale, {}, 'pay 1&2')];
      const page = await visit('/orders', { expects: /status of 404/ });
      const rows = page.locator('tbody tr');
      async function find(by: string, id: string) {
        await field(page, 'Find by').selectOption(by);
        await submit(page, 'Find', { Id: id });
      }
      for (const [index, [by, name]] of [
        ['Order id', 'id'],
        ['Buyer id', 'buyerId'],
        ['Payment id', 'paymentId'],
      ].entries()) {
        await find(by, orders[index][name]);
        await eventually(async () =>
          expect(await page.locator('td[data-title="Buyer"]').allTextContents()).to.deep.equal([orders[index].buyerId]),
        );
      }
      await expectAccessible(page);
      for (const unknown of [randomUUID(), '.']) {
        await find('Order id', unknown);
        await page.getByText('No order matches.').waitFor();
        await page.goBack();
        await rows.waitFor();
      }

      await rows.getByRole('link').click();
      await button(page, 'Mark as shipped').click();
      await status(page, 'Shipped').waitFor();
      expect((await page.getByRole('listitem').allInnerTexts()).map((step) => step.split('\n')[0])).to.deep.equal([
        'Placed',
        'Paid by pay 1&2',
        'Shipped',
      ]);
      expect(await shop.read(`/orders/${orders[2].id}`)).to.include({ status: 'shipped' });
      await expectAccessible(page);
    }),
  );

  it(
    'cancels a paid order, and marks the refund that is then due',
    browser.cleanly(async () => {
      const order = await paidOrder(await shop.sale());
      const page = await visit(`/orders/${order.id}`, PHONE);
      await button(page, 'Cancel order').click();
      await page.getByText(`$19.99 of payment ${order.paymentId} became due for refund`).waitFor();
      await expectAccessible(page);

      await link(page, 'Payments').click();
      const row = page.getByRole('table', { name: 'Refunds due' }).locator('tr', { hasText: order.paymentId });
      expect(await row.innerText()).to.include('$19.99');
      await expectAccessible(page);
      await row.getByRole('button', { name: 'Mark as refunded' }).click();
      await row.waitFor({ state: 'detached' });
      expect((await shop.read(`/refunds?orderId=${order.id}&status=refunded`)).data).to.have.length(1);
      await page.goBack();
      await page.getByText(`$19.99 of payment ${order.paymentId} was refunded`).waitFor();
    }),
  );

  it(
    'lists a failing webhook, and sends it again',
    browser.cleanly(async () => {
      rejectedBuyer = randomUUID();
      await shop.buy(await shop.sale(), { buyer: rejectedBuyer });
      await eventually(async () => expect((await shop.read('/failing-webhooks')).data).to.have.length(1));
      // So that it is the button that brings the next attempt about.
      const postpone =
        'UPDATE webhook_deliveries SET next_attempt_at = UTC_TIMESTAMP(3) + INTERVAL 1 DAY WHERE failures > 0';
      await shop.sql(postpone);
      const page = await visit('/webhooks', PHONE);
      await page.getByText('The receiver answered 400').waitFor();
      await expectAccessible(page);
      rejectedBuyer = undefined;
      await button(page, 'Send them again now').click();
      await page.getByText('No webhook is failing.').waitFor();
    }),
  );

  it(
    "downloads one sale's orders as CSV",
    browser.cleanly(async () => {
      const [sale, other] = [await shop.sale(), await shop.sale()];
      const [order] = [await shop.buy(sale), await shop.buy(other)];
      const page = await visit(`/sales/${sale.id}`);
      await page.getByRole('main').getByRole('link', { name: 'Orders' }).click();
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
      expect(download.suggestedFilename()).to.equal('orders.csv');
      const lines = (await text(await download.createReadStream())).trim().split('\n');
      expect(lines).to.have.length(2);
      expect(lines[1]).to.include(order.id);
    }),
  );

  it(
    'shows names that look like markup as text, however long',
    browser.cleanly(async () => {
      const name = `<img src=x onerror=alert(1)>${'W'.repeat(60)}`;
      const sale = await shop.sale({ sku: (await shop.item({ name, description: name })).sku });
      const order = await paidOrder(sale, { buyer: name, metadata: { name } }, name);
      bodyOf(await shop.transition('cancel', order));
      const paths = [
        '/items',
        `/items/edit?sku=${sale.sku}`,
        '/sales',
        `/sales/${sale.id}`,
        '/orders',
        `/orders/${order.id}`,
        '/payments',
      ];
      const page = await visit('/nowhere', PHONE);
      for (const path of paths) {
        await page.goto(`${origin()}/admin#/nowhere`);
        await heading(page, 'Not found').waitFor();
        await page.goto(`${origin()}/admin#${path}`);
        await page.getByText(name).first().waitFor();
        expect(await page.locator('main img').count(), path).to.equal(0);
        expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth'), path).to.be.at.most(0);
        if (path === '/sales') await expectAccessible(page);
      }
    }),
  );
});
