import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { Webhook } from 'standardwebhooks';
import { EVENT_TYPES } from '../../../src/domain/event.ts';
import type { Deployment } from '../../support/deployment.ts';
import { Entries } from '../../support/entries.ts';
import { bodyOf } from '../../support/http.ts';
import { MockServer } from '../../support/mock-server.ts';
import { together } from '../../support/together.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually } from '../../support/wait.ts';

const WEBHOOK_SECRET = `whsec_${randomBytes(32).toString('base64')}`;
const ONLY_AT_STRIPE = ['payment.refund_failed', 'payment.refund_reversed'];

/** Takes only what the specification's own library has verified. */
class Receiver {
  readonly attempts: { event: any; id: unknown; path?: string; at: number; status: number | 'hang' }[] = [];
  answer: (event: any) => number | 'hang' = () => 204;
  readonly server = new MockServer((request, response) => {
    void text(request)
      .then((body) => {
        const event = new Webhook(WEBHOOK_SECRET).verify(body, request.headers as Record<string, string>);
        const status = this.answer(event);
        this.attempts.push({ event, id: request.headers['webhook-id'], path: request.url, at: Date.now(), status });
        if (status !== 'hang') response.writeHead(status, { location: '/elsewhere' }).end();
      })
      .catch(() => response.writeHead(401).end());
  });

  get settings() {
    return { WEBHOOK_URL: `${this.server.url}/events?shop=1`, WEBHOOK_SECRET };
  }

  get accepted() {
    return this.attempts.filter(({ status }) => status === 204).map(({ event }) => event);
  }
}

function withReceiver(test: (shop: Deployment, receiver: Receiver) => Promise<void>) {
  return async (shop: Deployment) => {
    const receiver = new Receiver();
    await receiver.server.open();
    await test(shop, receiver).finally(() => receiver.server.close());
  };
}

async function buyMany(shop: Deployment, quantity: number) {
  const sale = await shop.sale({ quantity });
  return atOnce(quantity, async () => (await shop.outcome((await shop.order(sale)).attempt)).order);
}

const failing = async (shop: Deployment) => (await shop.read('/failing-webhooks')).data;

function failed(shop: Deployment, failures: number) {
  return eventually(async () => {
    const [delivery] = await failing(shop);
    expect(delivery).to.include({ failures });
    return delivery;
  });
}

/** Waits until the receiver has accepted the whole feed, of `length` events, and nothing is left to send. */
function delivered(shop: Deployment, receiver: Receiver, length: number) {
  return eventually(async () => {
    const accepted = new Map(receiver.accepted.map((event) => [event.id, event]));
    expect(accepted.size).to.equal(length);
    const { data } = await shop.read('/events?limit=1000');
    expect(data.map(({ id }) => accepted.get(id))).to.deep.equal(data);
    expect(await shop.sql('SELECT 1 FROM webhook_deliveries')).to.be.empty;
  }, 30_000);
}

describe('Webhooks', () => {
  together(
    { broker: 'embedded' },
    {
      'carry every type of event, signed, as the feed has it': withReceiver(async (shop, receiver) => {
        await shop.start(receiver.settings);
        await shop.buy(await shop.sale({ payWithinSeconds: 1 }), { metadata: { note: 'שלום 你好 🎉\n"' } });
        const [kept, returned] = await buyMany(shop, 2);
        for (const { id, total } of [kept, returned]) {
          bodyOf(await shop.admin('POST', `/orders/${id}/pay`, { paymentId: id, amount: total }));
        }
        bodyOf(await shop.pay(kept, { amount: 1 }), 422);
        bodyOf(await shop.admin('POST', `/orders/${kept.id}/ship`, { metadata: { parcel: '1Z' } }));
        bodyOf(await shop.call('POST', `/v1/orders/${kept.id}/receive`, { token: tokenFor(kept.buyerId) }));
        bodyOf(await shop.admin('POST', `/orders/${returned.id}/cancel`));
        const entries = new Entries(shop);
        const sale = await shop.sale({ quantity: 1, waitlist: {} });
        const holder = await shop.buy(sale);
        const [winner, leaver, bot] = await entries.lineUp(sale, 1, 1, 1);
        await Promise.all([entries.withdraw(leaver!), entries.reject(bot!), shop.cancel(holder)]);
        await entries.orderOf(winner!);
        bodyOf(await shop.refund(kept, { amount: 1, reason: 'chargeback' }), 201);
        bodyOf(await shop.refund(kept, { amount: 0, quantity: 1 }), 201);

        await delivered(shop, receiver, 23);
        expect([...new Set(receiver.accepted.map(({ type }) => type))]).to.have.members(
          EVENT_TYPES.filter((type) => !ONLY_AT_STRIPE.includes(type)),
        );
        for (const { id, event } of receiver.attempts) expect(id).to.equal(event.id);
      }),

      'begin with the whole feed, and two workers send each event once': withReceiver(async (shop, receiver) => {
        await shop.start({ role: 'api', ...receiver.settings });
        await buyMany(shop, 100);
        expect(receiver.attempts).to.be.empty;
        await atOnce(2, () => shop.start({ role: 'worker', ...receiver.settings }));
        await buyMany(shop, 200);
        await delivered(shop, receiver, 300);
        expect(receiver.attempts).to.have.length(300);
      }),

      'back off from a rejected event while the rest go on, give up, and obey the operator': withReceiver(
        async (shop, receiver) => {
          await shop.start(receiver.settings);
          let eventId: string | undefined;
          receiver.answer = ({ id }) => (id === (eventId ??= id) ? 307 : 204);
          await buyMany(shop, 50);
          expect(await failed(shop, 3)).to.include({ eventId, lastError: 'The receiver answered 307' });
          expect(receiver.accepted).to.have.length(49);
          const [first, second, third] = receiver.attempts.filter(({ id }) => id === eventId).map(({ at }) => at);
          expect(second! - first!).to.be.at.least(1000);
          expect(third! - second!).to.be.at.least(5000);
          const paths = new Set(receiver.attempts.map(({ path }) => path));
          expect([...paths], 'a redirect is not followed').to.deep.equal(['/events?shop=1']);

          await shop.sql('UPDATE webhook_deliveries SET failures = 13, next_attempt_at = happened_at');
          const { nextAttemptAt } = await failed(shop, 14);
          expect((Date.parse(nextAttemptAt) - Date.now()) / 3_600_000).to.be.within(23.9, 24 * 1.2);
          await shop.sql('UPDATE webhook_deliveries SET next_attempt_at = happened_at');
          expect(await failed(shop, 15)).to.include({ nextAttemptAt: null });

          receiver.answer = () => 204;
          expect(bodyOf(await shop.admin('POST', '/failing-webhooks/retry'))).to.deep.equal({ retried: 1 });
          await delivered(shop, receiver, 50);
        },
      ),

      'keep their schedule, and never overlap, however often the operator retries': withReceiver(
        async (shop, receiver) => {
          await atOnce(2, () => shop.start(receiver.settings));
          const retry = async () => bodyOf(await shop.admin('POST', '/failing-webhooks/retry')).retried;
          receiver.answer = () => 500;
          await buyMany(shop, 1);
          await failed(shop, 2);
          await shop.sql(
            'UPDATE webhook_deliveries SET failures = 8, next_attempt_at = UTC_TIMESTAMP(3) + INTERVAL 1 HOUR',
          );
          const [{ nextAttemptAt }] = await failing(shop);
          for (let failures = 9; failures <= 22; failures++) {
            expect(await retry()).to.equal(1);
            expect(await failed(shop, failures)).to.include({ nextAttemptAt });
          }
          await shop.sql('UPDATE webhook_deliveries SET next_attempt_at = happened_at');
          expect((await failed(shop, 23)).nextAttemptAt, 'it is not given up').to.be.a('string');

          receiver.answer = () => 'hang';
          const sent = receiver.attempts.length;
          await retry();
          await eventually(() => expect(receiver.attempts).to.have.length(sent + 1));
          expect(await atOnce(5, retry)).to.deep.equal([0, 0, 0, 0, 0]);
        },
      ),

      'let orders pass while the receiver hangs, and arrive once it is back': withReceiver(async (shop, receiver) => {
        await shop.start(receiver.settings);
        receiver.answer = () => 'hang';
        await buyMany(shop, 40);
        await eventually(() => expect(receiver.attempts).to.have.length(32));
        for (const order of await buyMany(shop, 20)) expect(order).to.include({ status: 'unpaid' });
        expect(await failing(shop), 'the orders did not wait for a timeout').to.be.empty;
        receiver.answer = () => 204;
        await delivered(shop, receiver, 60);
      }),

      'outlast a dead receiver, and kill -9 in the middle of a delivery': withReceiver(async (shop, receiver) => {
        const instance = await shop.start(receiver.settings);
        receiver.server.down = true;
        await buyMany(shop, 10);
        await eventually(async () => expect(await failing(shop)).to.have.length(10));
        receiver.answer = () => 'hang';
        receiver.server.down = false;
        await eventually(() => expect(receiver.attempts).to.have.length(10));
        await buyMany(shop, 5);
        await instance.kill();

        receiver.answer = () => 204;
        // As if the 20 s of the dead instance's leases had passed.
        await shop.sql('UPDATE webhook_deliveries SET next_attempt_at = next_attempt_at - INTERVAL 20 SECOND');
        await shop.start(receiver.settings);
        await delivered(shop, receiver, 15);
      }),
    },
  );
});
