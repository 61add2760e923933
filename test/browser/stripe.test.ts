import { expect } from 'chai';
import { expectAccessible, PHONE, useBrowser } from '../support/browser.ts';
import { bodyOf } from '../support/http.ts';
import { useStripe } from '../support/stripe.ts';
import { tokenFor } from '../support/tokens.ts';
import { eventually } from '../support/wait.ts';
import { button, consoleUrl, link, status, submit } from './console-page.ts';
import { sees } from './shoppers.ts';

describe('A sale that is paid at Stripe', () => {
  const { shop, campaigns, stripe, ledger, openPage, paidOrder, expectRefunds } = useStripe();
  const browser = useBrowser();
  const arrive = (path: string, buyer: string) =>
    browser.open(`${shop.settings.PUBLIC_URL}/#/${path}?token=${tokenFor(buyer)}`, PHONE);

  it(
    'is bought, paid, shipped with tracking and partly returned, and the refund arrives',
    browser.cleanly(async () => {
      const sale = await shop.sale({ limitPerBuyer: 3 });
      const staff = await browser.open(consoleUrl(shop, `/sales/${sale.id}/edit`));
      await submit(staff, 'Save', { 'Shipping rate': '4,95', 'Ships to': 'de; at' });
      await staff.waitForURL(`**/sales/${sale.id}`);

      const buyer = await arrive(`sales/${sale.id}`, 'buyer of three');
      await sees(buyer, 'plus $4.95 shipping');
      await submit(buyer, 'Buy now', { Quantity: '3' });
      await button(buyer, 'Pay').click();
      await link(buyer, 'Back').click();
      await button(buyer, 'Pay').click();
      await button(buyer, 'Pay 6492').click();
      await sees(buyer, 'Ships to Buyer One, 1 Example Street');
      await sees(buyer, 'Paid: $64.92');

      const [order] = (await shop.read(`/orders?saleId=${sale.id}`)).data;
      await staff.goto(consoleUrl(shop, `/orders/${order.id}`));
      await submit(staff, 'Mark as shipped', {
        Carrier: 'DHL',
        'Tracking number': '0042',
        'Tracking link': 'https://example.com/0042',
      });
      await status(staff, 'Shipped').waitFor();
      expect(await link(buyer, 'DHL 0042').getAttribute('href')).to.equal('https://example.com/0042');

      await staff.getByLabel('Sell these units again').check();
      await submit(staff, 'Refund', { 'Amount to refund': '19.99', 'Units given back': '1' });
      await status(staff, 'being sent to Stripe').waitFor();
      await sees(buyer, '$19.99 was refunded');
      await sees(buyer, '1 unit given back');
      expect(ledger.repaid(order.paymentId)).to.equal(1999);
      expect((await shop.read(`/orders/${order.id}`)).shipping).to.deep.include(order.shipping);
      expect(await shop.read(`/sales/${sale.id}`)).to.include({ remaining: 3 });
      await Promise.all([expectAccessible(buyer), expectAccessible(staff)]);
    }),
  );

  it(
    'thanks the buyer of a cart while the webhook is on its way, and offers no second payment',
    browser.cleanly(async () => {
      const cart = await campaigns.buyCart((await campaigns.open({}, {}, {})).sales);
      const buyer = await arrive('orders', cart.buyerId);
      stripe.onEvent = () => {};
      stripe.faultOf = (call) => (call.startsWith('GET') ? 500 : undefined);
      await button(buyer, 'Pay').click();
      await button(buyer, 'Pay 3998').click();
      await sees(buyer, 'Your payment is being confirmed');
      expect(await buyer.getByRole('main').getByRole('button').count()).to.equal(0);
      bodyOf(await stripe.deliver(ledger.events.at(-1)));
      await eventually(async () =>
        expect(await buyer.locator('.badge').allInnerTexts()).to.deep.equal(['Paid', 'Paid']),
      );
    }),
  );

  it(
    'tells the buyer of a payment that settles too late, and of its refund',
    browser.cleanly(async () => {
      const sale = await shop.sale({ quantity: 1 });
      const order = await shop.buy(sale);
      const { id } = await openPage(order);
      ledger.pay(id, { later: true });
      const buyer = await arrive('orders', order.buyerId);
      await sees(buyer, 'has yet to settle');
      expect(await button(buyer, 'Pay').count()).to.equal(0);
      await shop.expire(order);
      await eventually(() => shop.buy(sale));
      ledger.settle(id, true);
      await sees(buyer, 'Your payment came too late. $19.99 was refunded');
    }),
  );

  it(
    'shows staff a refund that failed, and sends it again',
    browser.cleanly(async () => {
      const order = await paidOrder();
      bodyOf(await shop.refund(order, { amount: 500 }), 201);
      await expectRefunds(order, [['return', 'refunded', 500]]);
      ledger.endRefund(ledger.refundsOf(order.paymentId)[0], false);
      const staff = await browser.open(consoleUrl(shop, '/payments'), PHONE);
      await sees(staff.getByRole('table', { name: 'Refunds that failed' }), 'expired_or_canceled_card');
      await expectAccessible(staff);
      await button(staff, 'Send again').click();
      await sees(staff.getByRole('table', { name: 'Finished refunds' }), order.paymentId);
      expect(ledger.repaid(order.paymentId)).to.equal(500);
    }),
  );
});
