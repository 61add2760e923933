import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { type ClientOptions, Doorbuster, type KeyStore, Problem } from '../../src/client/index.ts';
import { memoryStore } from '../../src/client/saved-purchase.ts';
import type { Sale } from '../support/client.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, send } from '../support/http.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce, secondsFromNow } from '../support/wait.ts';
import { MockServer } from './mock-server.ts';

/** What becomes of one order request, which always reaches the service. A function runs before it is answered. */
type Fate = 'lost' | 'bad gateway' | 'queued' | (() => Promise<Fate | undefined>);

const IMPATIENT = { patienceMs: 0 };

function failureOf(buying: Promise<unknown>) {
  return buying.then(
    () => expect.fail('it bought'),
    (error) => error,
  );
}

async function expectCode(buying: Promise<unknown>, code: string) {
  const problem = await failureOf(buying);
  expect(problem).to.be.instanceOf(Problem).and.include({ code });
  return problem;
}

describe('the client', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  let sale: Sale;
  let store: KeyStore;
  let fates: Fate[];
  let keysSent: unknown[];

  async function relay(request, response) {
    const { method = '', url = '', headers } = request;
    const key = headers['idempotency-key'];
    if (key) keysSent.push(key);
    let fate = key ? fates.shift() : undefined;
    const answer = await send(shop.instances[0]!.url, method, url, {
      headers: { ...headers, prefer: fate === 'queued' ? 'respond-async' : undefined },
      raw: (await text(request)) || undefined,
    });
    if (typeof fate === 'function') fate = await fate();
    if (fate === 'lost') response.destroy();
    else if (fate === 'bad gateway') response.writeHead(502, { 'retry-after': '0.01' }).end('<h1>Bad Gateway</h1>');
    else response.writeHead(answer.status, answer.headers).end(JSON.stringify(answer.body));
  }
  const proxy = new MockServer((request, response) => void relay(request, response));

  /** As a tab, or a page after a reload, is: all share one store. */
  function newClient(options: Partial<ClientOptions> = {}) {
    return new Doorbuster({ url: proxy.url, token: tokenFor('ann'), store, ...options });
  }

  const made = async () => (await shop.read(`/orders?saleId=${sale.id}`)).data;

  async function expectOnly(...orders: { id: string }[]) {
    expect((await made()).map(({ id }) => id)).to.have.members(orders.map(({ id }) => id));
  }

  /** Leaves an order that its buyer has not heard of. */
  async function loseAnswer(client = newClient(), terms = {}) {
    fates.push('lost');
    await expectCode(client.buy(sale.id, { ...IMPATIENT, ...terms }), 'no_answer');
    return (await made()).at(-1);
  }

  before(() => proxy.open());
  after(() => proxy.close());
  beforeEach(async () => {
    [fates, keysSent, store, proxy.down] = [[], [], memoryStore(), false];
    sale = await shop.sale({ quantity: 10, limitPerBuyer: 10 });
  });

  it('buys, and buys anew once it has the order', async () => {
    const client = newClient();
    const first = await client.buy(sale.id, { quantity: 2, metadata: { size: 9 } });
    expect(first).to.deep.include({ buyerId: 'ann', quantity: 2, metadata: { size: 9 }, status: 'unpaid' });
    expect(await client.order(first.id)).to.deep.equal(first);
    expect(await client.unfinished(sale.id)).to.equal(undefined);
    await expectOnly(first, await client.buy(sale.id));
  });

  it('sends no key that it could not store', async () => {
    const full = { ...store, setItem: () => expect.fail('the store is full') };
    expect((await failureOf(newClient({ store: full }).buy(sale.id))).message).to.equal('the store is full');
    expect(keysSent).to.be.empty;
  });

  it('makes one order of calls at once', async () => {
    const client = newClient();
    const orders = await atOnce(5, () => client.buy(sale.id));
    for (const order of orders) await expectOnly(order);
    expect(keysSent).to.have.lengthOf(1);
  });

  it("makes one order though a second call's token comes after the first call's order", async () => {
    let renewal: Promise<unknown> | undefined;
    const client = newClient({ token: () => Promise.resolve(renewal).then(() => tokenFor('ann')) });
    const first = client.buy(sale.id);
    renewal = first;
    const second = client.buy(sale.id);
    renewal = undefined;
    await expectOnly(await second);
  });

  for (const fate of ['lost', 'bad gateway'] as const) {
    it(`sends the same key again when the answer is ${fate}`, async () => {
      fates.push(fate);
      const order = await newClient().buy(sale.id);
      expect(keysSent).to.deep.equal([order.idempotencyKey, order.idempotencyKey]);
      await expectOnly(order);
    });
  }

  it('finds the order after a reload, even if another quantity is asked for', async () => {
    for (const quantity of [2, 3]) {
      const lost = await loseAnswer(newClient(), { quantity: 2 });
      expect(await newClient().unfinished(sale.id)).to.deep.equal({ quantity: 2 });
      expect(await newClient({ token: tokenFor('bob') }).unfinished(sale.id)).to.equal(undefined);
      expect(await newClient().buy(sale.id, { quantity })).to.deep.equal(lost);
    }
    expect(await made()).to.have.lengthOf(2);
  });

  it('keeps its key when another tab has finished the purchase', async () => {
    const tab = newClient();
    await loseAnswer(tab);
    await newClient().buy(sale.id);
    await expectOnly(await tab.buy(sale.id));
  });

  it("leaves the key of another tab's later purchase in the store", async () => {
    let later: any;
    fates.push(async () => {
      await newClient().buy(sale.id);
      later = await loseAnswer();
      return 'bad gateway';
    });
    const first = await newClient().buy(sale.id);
    expect(await newClient().buy(sale.id)).to.deep.equal(later);
    await expectOnly(first, later);
  });

  it('never retries as whoever logged in next', async () => {
    let buyer = 'ann';
    const client = newClient({ token: () => tokenFor(buyer) });
    fates.push(async () => {
      buyer = 'bob';
      return 'bad gateway';
    });
    await expectCode(client.buy(sale.id), 'unauthorized');
    buyer = 'ann';
    await expectOnly(await client.buy(sale.id));
  });

  it('polls after a 202, to an order or a refusal', async () => {
    const steps = new Set();
    fates.push('queued', 'queued');
    const order = await newClient().buy(sale.id, { onProgress: ({ step }) => steps.add(step) });
    expect([...steps]).to.deep.equal(['ordering', 'queued']);
    await expectCode(newClient().buy(sale.id, { quantity: 10 }), 'limit_reached');
    await expectOnly(order);
  });

  it('throws a refusal as a Problem, and does not take it up again', async () => {
    const { errors } = await expectCode(newClient().buy(sale.id, { quantity: 0 }), 'invalid_request');
    expect(errors.map(({ field }) => field)).to.deep.equal(['quantity']);
    expect(await newClient().unfinished(sale.id)).to.equal(undefined);
    const later = await shop.sale({ startsAt: secondsFromNow(600) });
    await expectCode(newClient().buy(later.id), 'not_started');
    expect(keysSent).to.have.lengthOf(2);
  });

  it('passes a gate with a captcha, after a wrong answer', async () => {
    sale = await shop.sale({ gate: { captcha: true } });
    await expectCode(newClient().buy(sale.id), 'challenge_failed');
    const asked: boolean[] = [];
    const order = await newClient().buy(sale.id, {
      async solveCaptcha({ image, lastWasWrong }) {
        expect(image).to.match(/^data:image\//);
        if (asked.push(lastWasWrong) === 1) return 'wrong';
        const [key] = await shop.redis.keys(`{${shop.settings.NAMESPACE}}:challenge:${sale.id}:*:ann`);
        return (await shop.redis.get(key!))!;
      },
    });
    expect(asked).to.deep.equal([false, true]);
    await expectOnly(order);
  });

  it('stops between requests at the signal, and keeps the key', async () => {
    const leaving = new AbortController();
    fates.push('lost');
    const onProgress = ({ step }) => step === 'retrying' && leaving.abort();
    const error = await failureOf(newClient().buy(sale.id, { signal: leaving.signal, onProgress }));
    expect(error.name).to.equal('AbortError');
    expect(keysSent).to.have.lengthOf(1);
    expect(await newClient().unfinished(sale.id)).to.equal(undefined);
    await expectOnly(await newClient().buy(sale.id));
  });

  it('sees out a request that left before the signal', async () => {
    const leaving = new AbortController();
    fates.push('queued');
    const onProgress = ({ step }) => step === 'queued' && leaving.abort();
    await expectOnly(await newClient().buy(sale.id, { signal: leaving.signal, onProgress }));
  });

  it('gives up when its patience ends, with the purchase unfinished', async () => {
    proxy.down = true;
    const problem = await expectCode(newClient().buy(sale.id, { quantity: 2, patienceMs: 200 }), 'no_answer');
    expect(problem.passing).to.equal(true);
    expect(await newClient().unfinished(sale.id)).to.deep.equal({ quantity: 2 });
  });

  it("sends the caller's own key, and tells of its reuse", async () => {
    const order = await newClient().buy(sale.id, { key: 'basket-7' });
    expect(order.idempotencyKey).to.equal('basket-7');
    await expectOnly(await newClient().buy(sale.id, { key: 'basket-7' }));
    await expectCode(newClient().buy(sale.id, { key: 'basket-7', quantity: 2 }), 'key_reused');
  });

  it("buys anew when an old key's order has expired", async () => {
    const expired = await shop.expire(await loseAnswer());
    const order = await newClient().buy(sale.id);
    expect(order.status).to.equal('unpaid');
    await expectOnly(expired, order);
  });

  it('does not buy again when its own order is cancelled before the answer comes', async () => {
    fates.push(async () => {
      bodyOf(await shop.step('cancel', (await made())[0]));
      return 'bad gateway';
    });
    const order = await newClient().buy(sale.id);
    expect(order.status).to.equal('cancelled');
    await expectOnly(order);
  });

  it('has nothing to take up once the buyer has cancelled the order', async () => {
    await newClient().cancel((await loseAnswer()).id);
    expect(await newClient().unfinished(sale.id)).to.equal(undefined);
  });
});
