import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { Doorbuster } from '../../src/client/index.ts';
import { memoryStore } from '../../src/client/key-store.ts';
import { useCampaigns } from '../support/campaigns.ts';
import { send } from '../support/http.ts';
import { MockServer } from '../support/mock-server.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../support/wait.ts';

describe("the client's carts and codes", () => {
  const { shop, campaigns } = useCampaigns({ instances: 1 });
  /** What becomes of the next requests for an order, which always reach the service. */
  let fates: ('lost' | 'queued')[] = [];

  async function relay(request, response) {
    const { method, url, headers } = request;
    const fate = headers['idempotency-key'] && fates.shift();
    const sending = {
      headers: { ...headers, prefer: fate === 'queued' ? 'respond-async' : undefined },
      raw: (await text(request)) || undefined,
    };
    const answer = await send(shop.instances[0]!.url, method, url, sending);
    if (fate === 'lost') response.destroy();
    else response.writeHead(answer.status, answer.headers).end(JSON.stringify(answer.body));
  }
  const proxy = new MockServer((request, response) => void relay(request, response));
  before(() => proxy.open());
  after(() => proxy.close());

  async function open(terms = {}, claims = {}) {
    fates = [];
    const campaign = await campaigns.open({}, terms, terms);
    const options = { url: proxy.url, token: tokenFor(randomUUID(), claims), store: memoryStore() };
    const lines = campaign.sales.map(({ id }, index) => ({ saleId: id, quantity: index + 1 }));
    const sold = async () => (await shop.read(campaign.path)).claimed;
    return { ...campaign, lines, sold, client: new Doorbuster(options), reloaded: new Doorbuster(options) };
  }

  const failureOf = (buying: Promise<unknown>) =>
    buying.then(
      () => expect.fail('it bought'),
      (problem) => problem,
    );

  it('makes one cart through a double click, a lost answer and a poll, and can read and cancel it', async () => {
    const { client, name, lines, sold } = await open();
    fates = ['lost', 'queued'];
    const [cart, same] = await atOnce(2, () => client.buyCart(name, { lines, metadata: 'gift' }));
    expect(same)
      .to.deep.equal(cart)
      .and.deep.equal(await client.cart(cart.id));
    expect(await sold()).to.equal(3);
    expect((await client.orders({ campaign: name })).data).to.have.deep.members(cart.orders);
    expect(await client.cancelCart(cart.id)).to.include({ status: 'cancelled' });
    expect((await client.buyCart(name, { lines })).id).not.to.equal(cart.id);
  });

  it('finds a cart whose answer was lost after a reload, and repeats it instead of buying again', async () => {
    const [recovering, repeating] = await atOnce(2, () => open());
    for (const { client, name, lines } of [recovering, repeating]) {
      fates = ['lost'];
      expect(await failureOf(client.buyCart(name, { lines, patienceMs: 0 }))).to.include({ code: 'no_answer' });
    }
    expect(await recovering.reloaded.recoverCart(recovering.name)).to.nested.include({
      status: 'ordered',
      'cart.total': 5997,
    });
    expect(await recovering.reloaded.recoverCart(recovering.name)).to.equal(undefined);
    await repeating.reloaded.buyCart(repeating.name, { lines: repeating.lines });
    expect(await repeating.sold()).to.equal(3);
  });

  it('holds each line to the price that was read, and names the sale at fault', async () => {
    const { client, name, lines, sales } = await open();
    await eventually(async () => expect((await client.campaign(name)).sales).to.have.length(2));
    await shop.change(sales[1], { price: 2000 });
    expect(await failureOf(client.buyCart(name, { lines }))).to.include({ code: 'price_changed', saleId: sales[1].id });
  });

  it("takes a code through the waiting room of a cart's sales", async () => {
    const campaign = await open({ requireCode: true, gate: {} });
    const { client, name, lines, sales } = campaign;
    await campaigns.addCodes(campaign, { codes: ['VIP'], uses: 2 });
    expect(await failureOf(client.buyCart(name, { lines, code: 'no' }))).to.include({ code: 'invalid_code' });
    await client.buyCart(name, { lines, code: 'vip' });
    await client.buy(sales[0].id, { code: 'vip' });
    expect(await campaigns.usedOf(campaign, 'VIP')).to.equal(2);
  });

  it("waits for a member's start that is a moment away, but not for the public's", async () => {
    const { client, reloaded, sales } = await open({ startsAt: secondsFromNow(3600) }, { tier: 'gold' });
    const earlyFor = (tier: string) => ({ earlyAccess: [{ startsAt: secondsFromNow(1.5), requireClaims: { tier } }] });
    await Promise.all([shop.change(sales[0], earlyFor('gold')), shop.change(sales[1], earlyFor('silver'))]);
    const [order, problem] = await Promise.all([client.buy(sales[0].id), failureOf(reloaded.buy(sales[1].id))]);
    expect([order.status, problem.code]).to.deep.equal(['unpaid', 'not_started']);
  });
});
