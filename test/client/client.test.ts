import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { type ClientOptions, Doorbuster, type KeyStore, Problem } from '../../src/client/index.ts';
import { memoryStore } from '../../src/client/key-store.ts';
import type { Sale } from '../support/client.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, send } from '../support/http.ts';
import { MockServer } from '../support/mock-server.ts';
import { withoutShopMetadata } from '../support/orders.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../support/wait.ts';

/** What becomes of one order request, which always reaches the service. A function runs before it is answered. */
type Fate = 'lost' | 'bug' | 'bad gateway' | 'queued' | (() => Promise<Fate | undefined>);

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

function refuse(response, status: number, problem: object) {
  response.writeHead(status, { 'content-type': 'application/problem+json' }).end(JSON.stringify(problem));
}

describe('the client', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });
  let sale: Sale;
  let store: KeyStore;
  let fates: Fate[];
  let keysSent: unknown[];
  /** Sees each request first, and may answer it in the service's place. */
  let intercept: ((url: string, body: string, response) => unknown) | undefined;

  async function relay(request, response) {
    const { method = '', url = '', headers } = request;
    const key = headers['idempotency-key'];
    if (key) keysSent.push(key);
    const body = await text(request);
    await intercept?.(url, body, response);
    if (response.headersSent) return;
    let fate = key ? fates.shift() : undefined;
    const answer = await send(shop.instances[0]!.url, method, url, {
      headers: { ...headers, prefer: fate === 'queued' ? 'respond-async' : undefined },
      raw: body || undefined,
    });
    if (typeof fate === 'function') fate = await fate();
    if (fate === 'lost') response.destroy();
    else if (fate === 'bad gateway') response.writeHead(502, { 'retry-after': '0.01' }).end('<h1>Bad Gateway</h1>');
    else if (fate === 'bug') refuse(response, 500, { code: 'internal_error' });
    else response.writeHead(answer.status, answer.headers).end(JSON.stringify(answer.body));
  }
  const proxy = new MockServer((request, response) => void relay(request, response));

  /** As a tab, or a page after a reload, is: all share one store. */
  function newClient(options: Partial<ClientOptions> = {}) {
    return new Doorbuster({ url: proxy.url, token: tokenFor('ann'), store, ...options });
  }

  const made = async () => (await shop.read(`/orders?saleId=${sale.id}`)).data.map(withoutShopMetadata);

  async function expectOnly(...orders: { id: string }[]) {
    expect((await made()).map(({ id }) => id)).to.have.members(orders.map(({ id }) => id));
  }

  /** Leaves an order that its buyer has not heard of. */
  async function loseAnswer(client = newClient(), terms = {}) {
    fates.push('lost');
    await expectCode(client.buy(sale.id, { ...IMPATIENT, ...terms }), 'no_answer');
    return (await made()).at(-1);
  }

  const entry = () => `doorbuster:purchase:${sale.id}:ann`;

  function ageSavedPurchase(minutes: number) {
    const saved = JSON.parse(store.getItem(entry())!);
    store.setItem(entry(), JSON.stringify({ ...saved, savedAt: saved.savedAt - minutes * 60_000 }));
  }

  /** The public sale is cached for a second. */
  async function changePrice(price: number) {
    await shop.change(sale, { price });
    await eventually(async () => expect(await newClient().sale(sale.id)).to.include({ price }));
  }

  before(() => proxy.open());
  after(() => proxy.close());
  beforeEach(async () => {
    [fates, keysSent, store, proxy.down, intercept] = [[], [], memoryStore(), false, undefined];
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

  for (const broken of [['setItem'], ['getItem', 'setItem', 'removeItem']]) {
    it(`makes one order though the store throws in ${broken.join(', ')}`, async () => {
      const failing = Object.fromEntries(broken.map((name) => [name, () => expect.fail('the store is full')]));
      const client = newClient({ store: { ...store, ...failing } });
      const lost = await loseAnswer(client);
      expect(await client.buy(sale.id)).to.deep.equal(lost);
      await expectOnly(lost, await client.buy(sale.id));
    });
  }

  it('buys though its entry in the store is damaged', async () => {
    for (const damaged of ['{"key": "cut sho', '7']) {
      store.setItem(entry(), damaged);
      await newClient().buy(sale.id);
    }
    expect(await made()).to.have.lengthOf(2);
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

  for (const fate of ['lost', 'bad gateway', 'bug'] as const) {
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
      bodyOf(await shop.transition('cancel', (await made())[0]));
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

  describe('after a lost answer', () => {
    const FATES_OF_ORDER = {
      expired: (order) => shop.expire(order),
      cancelled: async (order) => bodyOf(await shop.cancel(order)),
      paid: async (order) => bodyOf(await shop.pay(order)),
    };

    for (const [status, change] of Object.entries(FATES_OF_ORDER)) {
      it(`makes no second order for a program that resumes, once the first is ${status}`, async () => {
        const lost = await change(await loseAnswer(newClient(), { quantity: 2 }));
        const client = newClient();
        if (await client.unfinished(sale.id)) expect((await client.buy(sale.id)).status).to.equal('paid');
        await expectOnly(lost);
        await expectOnly(lost, await client.buy(sale.id));
      });

      it(`makes none when the order is ${status} between unfinished and buy`, async () => {
        const lost = await loseAnswer();
        const client = newClient();
        const terms = await client.unfinished(sale.id);
        await change(lost);
        expect(await client.buy(sale.id, terms)).to.include({ id: lost.id, status });
        await expectOnly(lost);
      });

      it(`makes none when the failed call is repeated, and the order is ${status}`, async () => {
        const client = newClient();
        const lost = await change(await loseAnswer(client));
        expect(await client.buy(sale.id)).to.include({ id: lost.id, status });
        await expectOnly(lost);
      });

      it(`recovers an order that is ${status} with no order request, and then buys anew`, async () => {
        const lost = await change(await loseAnswer());
        const client = newClient();
        expect(await client.recover(sale.id)).to.deep.equal({ status: 'ordered', order: await client.order(lost.id) });
        expect(keysSent).to.have.lengthOf(1);
        expect(await client.recover(sale.id)).to.equal(undefined);
        await expectOnly(lost, await client.buy(sale.id));
      });
    }

    for (const [minutes, quantity] of [
      [11, 2],
      [11, 1],
      [0, 2],
    ]) {
      it(`takes a call for ${quantity}, ${minutes} minutes after one that was paid, for a new purchase`, async () => {
        const lost = await FATES_OF_ORDER.paid(await loseAnswer());
        ageSavedPurchase(minutes);
        const order = await newClient().buy(sale.id, { quantity });
        expect(order).to.include({ quantity, status: 'unpaid' });
        await expectOnly(lost, order);
      });
    }

    it('takes a call for a new purchase once the order is acknowledged', async () => {
      const client = newClient();
      const lost = await loseAnswer(client);
      expect([client.acknowledge(lost), client.acknowledge(lost)]).to.deep.equal([true, false]);
      await expectOnly(lost, await client.buy(sale.id));
    });

    it('recovers what version 0.1.0 left in the store, with or without an order', async () => {
      const order = await shop.buy(sale, { buyer: 'ann', key: 'sent' });
      const outcomes = {
        sent: { status: 'ordered', order },
        unsent: { status: 'not_ordered', terms: { quantity: 1 } },
      };
      for (const [key, outcome] of Object.entries(outcomes)) {
        store.setItem(entry(), JSON.stringify({ key, terms: { quantity: 1 }, savedAt: Date.now() - 60_000 }));
        expect(await newClient().recover(sale.id)).to.deep.equal(outcome);
        expect(await newClient().unfinished(sale.id)).to.equal(undefined);
      }
      expect(keysSent).to.be.empty;
    });

    it('waits for a request that is still on its way before it says that there is no order', async () => {
      store.setItem(entry(), JSON.stringify({ key: 'slow', terms: {}, savedAt: Date.now() }));
      let lookUps = 0;
      intercept = () => ++lookUps === 2 && shop.buy(sale, { buyer: 'ann', key: 'slow' });
      expect(await newClient().recover(sale.id)).to.include({ status: 'ordered' });
    });
  });

  describe('when the price changes', () => {
    for (const reader of ['sale', 'sales']) {
      it(`refuses more than ${reader}() gave, until the program has read the new price`, async () => {
        const client = newClient();
        const read = () =>
          eventually(async () => {
            const sales =
              reader === 'sale' ? [await client.sale(sale.id)] : (await client.sales({ sort: 'newest' })).data;
            expect(sales[0]).to.include({ id: sale.id, price: (await shop.read(`/sales/${sale.id}`)).price });
          });
        await read();
        await changePrice(2999);
        for (let call = 0; call < 2; call++) await expectCode(client.buy(sale.id), 'price_changed');
        await read();
        await expectOnly(await client.buy(sale.id));
      });
    }

    it('takes a lower price, or one that the caller accepts', async () => {
      const client = newClient();
      await client.sale(sale.id);
      await changePrice(999);
      expect(await client.buy(sale.id)).to.include({ unitPrice: 999 });
      await changePrice(2999);
      for (const expectedPrice of [2999, null]) {
        expect(await client.buy(sale.id, { expectedPrice })).to.include({ unitPrice: 2999 });
      }
    });

    it('keeps to the price of an unfinished purchase after a reload', async () => {
      proxy.down = true;
      await expectCode(newClient().buy(sale.id, { ...IMPATIENT, expectedPrice: 1999 }), 'no_answer');
      proxy.down = false;
      await changePrice(2999);
      const client = newClient();
      await client.sale(sale.id);
      expect(await client.unfinished(sale.id)).to.deep.equal({ expectedPrice: 1999 });
      await expectCode(client.buy(sale.id), 'price_changed');
      await expectOnly();
    });

    it('compares the price itself for an instance that does not know the field', async () => {
      const errors = [{ field: 'expectedPrice', message: 'is not a known field' }];
      intercept = (_url, body, response) =>
        body.includes('expectedPrice') && refuse(response, 400, { code: 'invalid_request', errors });
      await expectCode(newClient().buy(sale.id, { expectedPrice: 1998 }), 'price_changed');
      await expectOnly(await newClient().buy(sale.id, { expectedPrice: 1999 }));
    });
  });

  it('gets past a passing 401, but does not retry an expired token', async () => {
    let refusals = 1;
    intercept = (_url, _body, response) => refusals-- > 0 && refuse(response, 401, { code: 'unauthorized' });
    await expectOnly(await newClient().buy(sale.id));
    keysSent = [];
    await expectCode(newClient({ token: tokenFor('ann', { exp: 1 }) }).buy(sale.id), 'unauthorized');
    expect(keysSent).to.have.lengthOf(1);
  });

  it('queues again, and says so, when its pass is refused', async () => {
    sale = await shop.sale({ gate: {} });
    const answers: [number, object][] = [
      [201, { pass: 'spent' }],
      [202, { position: 4 }],
    ];
    intercept = (url, _body, response) => {
      const [status, body] = (url.endsWith('/passes') && answers.shift()) || [];
      if (status) response.writeHead(status, { 'retry-after': '0.01' }).end(JSON.stringify(body));
    };
    const heard: object[] = [];
    await expectOnly(await newClient().buy(sale.id, { onProgress: (progress) => heard.push(progress) }));
    expect(heard).to.deep.include({ step: 'waiting', position: 4, placeLost: true });
  });

  it("is not misled by one slow reading of the service's clock", async () => {
    let readings = 0;
    intercept = () => readings++ === 0 && delay(2000);
    // The service is on this machine. Halving the slow reading's round trip would give 1,000.
    expect(await newClient().clockOffset()).to.be.below(300);
  });
});
