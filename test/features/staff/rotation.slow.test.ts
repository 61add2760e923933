import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { createSigner } from 'fast-jwt';
import { Webhook } from 'standardwebhooks';
import type { Deployment } from '../../support/deployment.ts';
import { bodyOf, expectProblem } from '../../support/http.ts';
import { MockServer } from '../../support/mock-server.ts';
import { together } from '../../support/together.ts';
import { JWT_SECRET } from '../../support/tokens.ts';
import { atOnce, eventually } from '../../support/wait.ts';

const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;
const WEBHOOK_SECRET = newSecret();

class Receiver {
  readonly calls: { body: string; headers: IncomingHttpHeaders; status: number }[] = [];
  answer: [status: number, headers?: Record<string, string>] = [204];
  readonly server = new MockServer((request, response) => {
    void text(request).then((body) => {
      this.calls.push({ body, headers: request.headers, status: this.answer[0] });
      response.writeHead(...this.answer).end();
    });
  });

  untilAccepted(count: number) {
    return eventually(() => expect(this.calls.filter(({ status }) => status === 204)).to.have.length(count));
  }
}

function withReceiver(test: (shop: Deployment, receiver: Receiver) => Promise<void>) {
  return async (shop: Deployment) => {
    const receiver = new Receiver();
    Object.assign(shop.settings, { WEBHOOK_URL: (await receiver.server.open()).url, WEBHOOK_SECRET });
    await test(shop, receiver).finally(() => receiver.server.close());
  };
}

const untilPaused = (shop: Deployment) =>
  eventually(async () => expect((await shop.read('/status')).webhooksPausedAt).to.be.a('string'));

describe('Rotation, and what a receiver can ask for', () => {
  together(
    { broker: 'embedded' },
    {
      async 'takes tokens of the current and the previous JWT_SECRET, and no other'(shop) {
        const next = 'the-next-secret-of-this-test';
        await shop.start({ JWT_SECRET: next, JWT_SECRET_PREVIOUS: JWT_SECRET });
        const ask = (key: string, exp = Date.now() / 1000 + 60) =>
          shop.call('GET', '/v1/orders', { token: createSigner({ key })({ sub: 'buyer', exp: Math.floor(exp) }) });
        for (const key of [next, JWT_SECRET]) bodyOf(await ask(key));
        expectProblem(await ask('neither-of-the-two-secrets'), 401, 'unauthorized');
        expectProblem(await ask(JWT_SECRET, 1000), 401, 'unauthorized');
      },

      "signs with both secrets, and sends the URL's login": withReceiver(async (shop, receiver) => {
        const WEBHOOK_SECRET_PREVIOUS = newSecret();
        await shop.start({ WEBHOOK_SECRET_PREVIOUS, WEBHOOK_URL: receiver.server.url.replace('//', '//shop:p%40ss@') });
        await shop.buy(await shop.sale());
        await receiver.untilAccepted(1);
        const { body, headers } = receiver.calls[0]!;
        for (const secret of [WEBHOOK_SECRET, WEBHOOK_SECRET_PREVIOUS]) {
          expect(new Webhook(secret).verify(body, headers as any)).to.include({ type: 'order.created' });
        }
        expect(headers.authorization).to.equal(`Basic ${btoa('shop:p@ss')}`);
      }),

      'waits for Retry-After, in seconds or as a date, with jitter': withReceiver(async (shop, receiver) => {
        await shop.start();
        const sale = await shop.sale({ quantity: 20 });
        for (const [index, wait] of ['1000', new Date(Date.now() + 1_000_000).toUTCString()].entries()) {
          receiver.answer = [429, { 'retry-after': wait }];
          await atOnce(10, () => shop.buy(sale));
          await eventually(async () =>
            expect((await shop.read('/failing-webhooks')).data).to.have.length(10 * index + 10),
          );
        }
        const waits = (await shop.read('/failing-webhooks')).data.map(
          ({ nextAttemptAt }) => (Date.parse(nextAttemptAt) - Date.now()) / 1000,
        );
        for (const seconds of waits) expect(seconds).to.be.within(900, 1200);
        expect(Math.max(...waits) - Math.min(...waits)).to.be.above(50);
      }),

      'pauses visibly at a 410, and sends every event once resumed': withReceiver(async (shop, receiver) => {
        const instance = await shop.start();
        const sale = await shop.sale();
        receiver.answer = [410];
        await shop.buy(sale);
        await untilPaused(shop);
        await shop.buy(sale);
        expect(await instance.metrics()).to.include({ webhooks_paused: 1 });
        receiver.answer = [204];
        expect(bodyOf(await shop.admin('POST', '/webhooks/resume'))).to.deep.equal({ wasPaused: true });
        await receiver.untilAccepted(2);
        expect(receiver.calls).to.have.length(3);
      }),

      'goes on by itself at a new WEBHOOK_URL': withReceiver(async (shop, receiver) => {
        const first = await shop.start();
        receiver.answer = [410];
        await shop.buy(await shop.sale());
        await untilPaused(shop);
        await first.stop();
        receiver.answer = [204];
        await shop.start({ WEBHOOK_URL: `${receiver.server.url}/new` });
        await receiver.untilAccepted(1);
        expect((await shop.read('/status')).webhooksPausedAt).to.equal(null);
      }),
    },
  );
});
