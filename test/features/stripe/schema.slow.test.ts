// Stripe's own mock holds each request against the schema of the real API. It keeps no state, so the stand-in answers.
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import getPort from 'get-port';
import { cacheDir } from '../../../src/tools/dev-stack/files.ts';
import { ensureProgram } from '../../../src/tools/dev-stack/install.ts';
import { bodyOf } from '../../support/http.ts';
import { INSTALL_MS } from '../../support/servers.ts';
import { useStripe } from '../../support/stripe.ts';
import { eventually } from '../../support/wait.ts';

const GO = {
  title: 'Go 1.22 or later',
  commands: ['go'],
  apt: ['golang-go'],
  brew: 'go',
  accepts: async (path: string) => Number(/go1\.(\d+)/.exec((await execa(path, ['version'])).stdout)?.[1]) >= 22,
};

describe('our requests to Stripe', () => {
  const { shop, stripe, openPage, paidOrder, expectRefunds } = useStripe();
  let mock: ReturnType<typeof execa>;
  let origin: string;

  async function askMock({ method, url, body }: (typeof stripe.requests)[number]) {
    const headers = { authorization: 'Bearer sk_test_mock', 'content-type': 'application/x-www-form-urlencoded' };
    const response = await fetch(origin + url, { method, headers, body: body || undefined });
    return { status: response.status, text: await response.text() };
  }

  before(async function () {
    this.timeout(INSTALL_MS);
    const GOBIN = await cacheDir('stripe-mock');
    await execa(await ensureProgram(GO), ['install', 'github.com/stripe/stripe-mock@v0.208.0'], { env: { GOBIN } });
    const address = `127.0.0.1:${await getPort()}`;
    mock = execa(join(GOBIN, 'stripe-mock'), ['-http-addr', address], { reject: false, stdio: 'ignore' });
    origin = `http://${address}`;
    await eventually(() => fetch(origin));
  });
  after(() => mock?.kill());

  it("all fit Stripe's schema", async () => {
    const order = await paidOrder({ shippingRate: 495, shippingCountries: ['DE', 'US'] });
    stripe.faultOf = () => 500;
    const { id } = bodyOf(await shop.refund(order, { amount: 100 }), 201);
    await eventually(async () =>
      expect((await expectRefunds(order, [['return', 'sending', 100]]))[0].failure).to.be.a('string'),
    );
    stripe.faultOf = () => undefined;
    await shop.sql(
      'UPDATE refunds SET next_attempt_at = UTC_TIMESTAMP(3), due_at = due_at - INTERVAL 1 DAY WHERE id = ?',
      id,
    );
    const [checked, cancelled] = [await shop.buy(await shop.sale()), await shop.buy(await shop.sale())];
    await Promise.all([openPage(checked), openPage(cancelled)]);
    await shop.sql('UPDATE checkouts SET next_check_at = UTC_TIMESTAMP(3) WHERE purchase_id = ?', checked.id);
    bodyOf(await shop.cancel(cancelled));

    await eventually(() => {
      const calls = stripe.requests.map(
        ({ method, url }) => `${method} ${url.replace(/\?.*/, '').replace(/cs_\w+/, ':id')}`,
      );
      expect([...new Set(calls)]).to.have.members([
        'POST /v1/checkout/sessions',
        'GET /v1/checkout/sessions/:id',
        'POST /v1/checkout/sessions/:id/expire',
        'POST /v1/refunds',
        'GET /v1/refunds',
        'GET /v1/events',
      ]);
    });
    for (const request of stripe.requests) {
      const { status, text } = await askMock(request);
      expect(status, `${request.url}: ${text}`).to.equal(200);
    }
    const created = stripe.requests.find(({ url }) => url === '/v1/checkout/sessions')!;
    expect((await askMock({ ...created, body: `${created.body}&no_such_field=1` })).status).to.equal(400);
  });
});
