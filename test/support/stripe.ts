import { expect } from 'chai';
import getPort from 'get-port';
import { Campaigns } from './campaigns.ts';
import { Deployment } from './deployment.ts';
import { bodyOf } from './http.ts';
import { INSTALL_MS } from './servers.ts';
import { StripeStandIn } from './stripe-stand-in.ts';
import { tokenFor } from './tokens.ts';
import { eventually } from './wait.ts';

/** A deployment with Stripe's stand-in. Its first instance is at PUBLIC_URL. At the end all must pass the audit. */
export function useStripe() {
  const shop = new Deployment();
  const campaigns = new Campaigns(shop);
  const stripe = new StripeStandIn(() => shop.instances[0]!.url);
  const { ledger, onEvent, faultOf } = stripe;
  const { refundStatus } = ledger;

  before(async function () {
    this.timeout(INSTALL_MS);
    await shop.open({ broker: 'embedded', instances: 0 });
    const port = await getPort();
    Object.assign(shop.settings, await stripe.open(`http://127.0.0.1:${port}`));
    await shop.start({ PORT: String(port) });
    await shop.start();
  });
  afterEach(() => {
    Object.assign(stripe, { onEvent, faultOf });
    Object.assign(ledger, { refundStatus });
  });
  after(() =>
    campaigns.expectAuditPasses().finally(() => {
      stripe.server.close();
      return shop.close();
    }),
  );

  /** For an order or a cart. */
  function checkOut({ id, buyerId, orders }: any, json?: object) {
    return shop.call('POST', `/v1/${orders ? 'carts' : 'orders'}/${id}/checkout`, { token: tokenFor(buyerId), json });
  }

  async function openPage(purchase: any, json?: object) {
    return ledger.session(
      bodyOf(await checkOut(purchase, json))
        .url.split('/')
        .at(-1),
    );
  }

  /** Waits until the operator sees these fields in the order. */
  function expectOrder({ id }: any, fields: object, withinMs?: number) {
    return eventually(async () => {
      const order = await shop.read(`/orders/${id}`);
      expect(order).to.deep.include(fields);
      return order;
    }, withinMs);
  }

  /** An order of three units at 19.99, paid at Stripe. */
  async function paidOrder(terms = {}) {
    const order = await shop.buy(await shop.sale({ limitPerBuyer: 3, ...terms }), { quantity: 3 });
    ledger.pay((await openPage(order)).id);
    return expectOrder(order, { status: 'paid' });
  }

  /** Waits until the order's refunds, oldest first, have these reasons, statuses and amounts. */
  function expectRefunds({ id }: any, wanted: [string, string, number][], withinMs?: number) {
    return eventually(async () => {
      const { data } = await shop.read(`/refunds?status=any&orderId=${id}`);
      expect(data.map(({ reason, status, amount }) => [reason, status, amount])).to.deep.equal(wanted);
      return data;
    }, withinMs);
  }

  return { shop, campaigns, stripe, ledger, checkOut, openPage, expectOrder, paidOrder, expectRefunds };
}
