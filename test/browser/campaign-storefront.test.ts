import { expect } from 'chai';
import type { Page } from 'playwright-core';
import { expectAccessible, PHONE } from '../support/browser.ts';
import { Campaigns } from '../support/campaigns.ts';
import { bodyOf } from '../support/http.ts';
import { eventually, secondsFromNow } from '../support/wait.ts';
import { button, CART_CHECKOUT_URL, sees, seesInTime, useStorefront, WON } from './shoppers.ts';

const expects = /ERR_FAILED|status of 4/;

describe("A campaign's pages in the storefront", () => {
  const { shop, cleanly, arrive } = useStorefront({ CART_CHECKOUT_URL });
  const campaigns = new Campaigns(shop);

  async function concert(terms = {}) {
    const tiers = [
      { options: { Tier: 'Standard' }, price: 4500 },
      { options: { Tier: '<b>Student' }, price: 2500 },
    ];
    const details = { name: `Chor/ü ${crypto.randomUUID()}`, title: 'Choir night', capacity: 8 };
    const campaign = await campaigns.open(details, ...tiers.map((tier) => ({ ...tier, limitPerBuyer: 6, ...terms })));
    await eventually(async () => expect(bodyOf(await shop.call('GET', `/v1${campaign.path}`)).sales).to.have.length(2));
    return {
      ...campaign,
      page: campaign.path.slice(1),
      orders: async () => (await shop.read(`/orders?campaign=${encodeURIComponent(campaign.name)}`)).data,
    };
  }

  async function choose(page: Page, standard: number, student: number) {
    await page.getByLabel('Standard').fill(String(standard));
    await page.getByLabel('<b>Student').fill(String(student));
  }

  it(
    'sell two tiers as one cart on a phone, with one checkout, and show each order once it is paid',
    cleanly(async () => {
      const { orders } = await concert();
      const page = await arrive('', PHONE);
      await page.getByRole('link', { name: 'Choir night' }).click();
      await sees(page, '8 of 8 left');
      await button(page, 'Choose a quantity').waitFor();
      await choose(page, 2, 1);
      await sees(page, '$115.00');
      await expectAccessible(page);
      await button(page, 'Buy now').dblclick();
      await sees(page, WON);
      await sees(page, '1 × Kettle · <b>Student, $25.00');
      const [{ cartId }, , third] = await orders();
      expect(third).to.equal(undefined);
      expect(await page.getByRole('link', { name: 'Go to checkout' }).getAttribute('href')).to.equal(
        `${CART_CHECKOUT_URL}?cart=${cartId}`,
      );
      await expectAccessible(page);

      bodyOf(await campaigns.pay({ id: cartId, total: 11_500 }));
      await page.getByRole('link', { name: 'My orders' }).click();
      await eventually(async () => expect(await page.getByText('Paid', { exact: true }).count()).to.equal(2));
    }),
  );

  it(
    'name the tier that ran short, and cancel a whole cart',
    cleanly(async () => {
      const { page: path, sales, orders } = await concert({ quantity: 2 });
      const page = await arrive(path, { expects });
      await choose(page, 1, 2);
      await shop.buy(sales[1]);
      await button(page, 'Buy now').click();
      await sees(page, /<b>Student: Fewer are left.*Nothing in your cart was ordered/);
      await choose(page, 1, 1);
      await button(page, 'Buy now').click();
      await button(page, 'Cancel cart').click();
      await sees(page, 'cancelled unpaid');
      expect((await orders()).map(({ status }) => status)).to.deep.equal(['unpaid', 'cancelled', 'cancelled']);
    }),
  );

  it(
    'find a cart whose answer was lost after a reload, and order nothing more',
    cleanly(async () => {
      const { page: path, orders } = await concert();
      const page = await arrive(path, { expects });
      await choose(page, 1, 1);
      await page.route('**/v1/carts', (route) => route.fetch().then(() => route.abort()));
      await button(page, 'Buy now').click();
      await sees(page, 'We keep trying');
      await page.unrouteAll({ behavior: 'ignoreErrors' });
      await page.reload();
      await sees(page, 'Your cart');
      expect(await orders()).to.have.length(2);
    }),
  );

  it(
    'keep a cart in the waiting room through a reload, and ask before a higher price',
    cleanly(async () => {
      const campaign = await concert({ gate: {}, startsAt: secondsFromNow(3600) });
      const page = await arrive(campaign.page, { expects });
      await page.clock.install();
      await choose(page, 2, 1);
      await button(page, 'Join the waiting room').click();
      await sees(page, 'You are in the waiting room');
      await page.reload();
      await sees(page, 'You are in the waiting room');
      await sees(page, '$115.00');
      await shop.change(campaign.sales[0], { price: 5000 });
      await button(page, 'Accept $125.00, and stay in line').click();
      bodyOf(await shop.admin('PATCH', `${campaign.path}/sales`, { startsAt: secondsFromNow(0) }));
      await seesInTime(page, WON);
      expect((await campaign.orders()).map(({ total }) => total)).to.have.members([10_000, 2500]);
    }),
  );

  it(
    'tell who may buy from when, and take a code from the field or from a link',
    cleanly(async () => {
      const earlyAccess = [
        { startsAt: '2020-01-01T08:00:00Z', requireClaims: { tier: 'gold' } },
        { startsAt: '2020-01-01T08:30:00Z', requireCode: true },
      ];
      const campaign = await concert({ limitPerBuyer: 1, earlyAccess, startsAt: '2099-01-01T09:00:00Z' });
      await campaigns.addCodes(campaign, { codes: ['FAN-1', 'FAN-2'] });
      const page = await arrive(`sales/${campaign.sales[0].id}`, { expects, ...PHONE });
      await sees(page, /^Members from .*9:00.AM, with a code from .*9:30.AM, everyone from .*10:00.AM$/);
      await button(page, 'Buy with early access').click();
      await sees(page, 'You have no early access yet');
      for (const [code, answer] of [
        ['fan 3', 'That access code is not valid'],
        ['fan 1', WON],
      ]) {
        await page.getByLabel('Access code').fill(code);
        await expectAccessible(page);
        await button(page, 'Buy with early access').click();
        await sees(page, answer);
      }

      const linked = await arrive(`${campaign.page}?code=FAN-2`);
      await linked.getByRole('link', { name: 'Standard $45.00 · early access' }).click();
      const member = await arrive(`sales/${campaign.sales[1].id}`, { claims: { tier: 'gold' } });
      for (const buyer of [linked, member]) {
        await button(buyer, 'Buy with early access').click();
        await sees(buyer, WON);
      }
      expect(await campaigns.usedOf(campaign, 'FAN2')).to.equal(1);
    }),
  );
});
