// Records a release for the upgrade test. In a built checkout of that release, on MariaDB:
//   RELEASE=<commit> npx mocha test/upgrade/record.ts
// The scenario is that of the latest recorded release. For the next one, make it use what that release added.
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { expect } from 'chai';
import { RocketMqBroker } from '../../src/infra/broker/rocketmq.ts';
import { killWhen, REDIS_SCRIPT, startBehindProxies } from '../failures/helpers.ts';
import { settled } from '../support/auditor.ts';
import type { Sale } from '../support/client.ts';
import { type Deployment, withDeployment } from '../support/deployment.ts';
import { ORDER_COMMIT } from '../support/fault-proxy.ts';
import { bodyOf } from '../support/http.ts';
import { MockServer } from '../support/mock-server.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce, eventually, secondsFromNow } from '../support/wait.ts';
import { writeDump } from './database.ts';

const DAY = 86_400;
const LISTS = [
  '/items?limit=1000',
  '/sales?limit=1000',
  '/refunds?status=due',
  '/refunds?status=refunded',
  '/stock-logs?limit=1000',
  '/failing-webhooks?limit=1000',
  '/unreadable-messages',
];

async function newSale(shop: Deployment, sku: string, terms = {}, details = {}) {
  await shop.item({ sku, name: sku.trim(), stock: 50, ...details });
  return shop.sale({ sku, quantity: 10, payWithinSeconds: DAY, ...terms });
}

async function buyAndPay(shop: Deployment, sale: Sale, buyer: string, purchase = {}) {
  const order = await shop.buy(sale, { buyer, key: 'first', ...purchase });
  return bodyOf(await shop.pay(order, { paymentId: `pay-${buyer}` }));
}

/** A month passes after a sale, which the worker then prunes. */
async function prunedHistory(shop: Deployment) {
  const sale = await newSale(shop, 'last-month');
  await buyAndPay(shop, sale, 'early');
  bodyOf(await shop.cancel(await shop.buy(sale, { buyer: 'undecided' })));
  await shop.change(sale, { startsAt: secondsFromNow(-60), endsAt: secondsFromNow(-1) });
  await settled(shop, sale);
  for (const table of ['stock_logs', 'events']) {
    await shop.sql('UPDATE ?? SET created_at = created_at - INTERVAL 31 DAY', table);
  }
  const worker = await shop.start({ role: 'worker' });
  await eventually(async () => expect(await shop.sql('SELECT id FROM events')).to.be.empty);
  await worker.stop();
}

async function everyStatus(shop: Deployment) {
  const details = { name: 'Théière 茶壶 🫖', description: 'It\'s \\ "copper";\nand round', listPrice: 2999 };
  const sale = await newSale(shop, 'kettle', { limitPerBuyer: 3 }, { ...details, imageUrl: '/kettle.png' });
  for (const path of ['/items/kettle', `/sales/${sale.id}`]) bodyOf(await shop.restock(path, 20, 'delivery-1'));
  const buy = (buyer: string, purchase = {}) => shop.buy(sale, { buyer, key: 'first', ...purchase });

  await buy('张三', { quantity: 3, metadata: { 备注: '请轻放 🫖' } });
  bodyOf(await shop.transition('extend', await buy('extended', { metadata: 'x' }), { payBy: secondsFromNow(2 * DAY) }));
  await buyAndPay(shop, sale, 'paid', { metadata: ['a', 1, null] });
  const shipped = await buyAndPay(shop, sale, 'shipped', { metadata: { size: 42, tracking: 'mine' } });
  bodyOf(await shop.transition('ship', shipped, { metadata: { tracking: '1Z999', carrier: 'UPS' } }));
  const received = await buyAndPay(shop, sale, 'received');
  bodyOf(await shop.transition('ship', received));
  bodyOf(await shop.receive(received));
  bodyOf(await shop.pay(received, { paymentId: 'pay-received-again' }), 409);

  const cancelled = bodyOf(await shop.cancel(await buy('cancelled')));
  bodyOf(await shop.pay(cancelled, { paymentId: 'pay-cancelled' }), 409);
  const refunded = await buyAndPay(shop, sale, 'refunded');
  bodyOf(await shop.transition('cancel', refunded, { metadata: { note: 'fraud?' } }));
  const [refund] = (await shop.read(`/refunds?orderId=${refunded.id}`)).data;
  bodyOf(await shop.admin('POST', `/refunds/${refund.id}/complete`));
  await shop.expire(await buy('expired'));
  bodyOf(await shop.pay(await shop.expire(await buy('late')), { paymentId: 'pay-late' }));

  for (const buyer of ['twin-1', 'twin-2']) bodyOf(await shop.pay(await buy(buyer), { paymentId: 'pay-twins' }));
  // Orders that are made together share a stock log, and a row of events.
  await atOnce(4, (index) => buy(`crowd-${index}`));
  expect(await shop.sql('SELECT id FROM events WHERE size > 1')).not.to.be.empty;
  const single = await newSale(shop, 'last-one', { quantity: 1 });
  const lost = await shop.expire(await shop.buy(single, { buyer: 'again' }));
  await buyAndPay(shop, single, 'again', { key: 'second' });
  bodyOf(await shop.pay(lost, { paymentId: 'pay-again' }), 409);
  return sale;
}

async function oddTerms(shop: Deployment) {
  const free = await newSale(shop, 'free', { price: 0 });
  await shop.buy(free, { buyer: 'free-unpaid' });
  await buyAndPay(shop, free, 'free-paid');
  bodyOf(await shop.transition('cancel', await buyAndPay(shop, free, 'free-cancelled')));

  await buyAndPay(shop, await newSale(shop, 'kettle ', { currency: 'RMB', listed: false }), 'yuan');
  await shop.sale({ sku: 'kettle', currency: 'JPY', price: 3000, startsAt: secondsFromNow(DAY) });
  await newSale(shop, 'bare-list', { requireClaims: { groups: ['staff', 'berlin'], verified: true } });
  const claims = { 'https://shop.example.com/tier': 'gold' };
  const members = await newSale(shop, 'dotted-name', { requireClaims: claims });
  await shop.buy(members, { buyer: 'member', token: tokenFor('member', claims) });

  const small = await newSale(shop, 'shoe-41', { campaign: 'Schuh für alle', limitPerBuyer: 2 });
  await shop.buy(small, { buyer: 'runner', quantity: 2 });
  await shop.change(small, { limitPerBuyer: 1, paused: true });
  await newSale(shop, 'shoe-42', { campaign: 'Schuh für alle', gate: { captcha: true } });

  const rehearsal = await newSale(shop, 'rehearsal', { rehearsal: true, listed: false });
  await buyAndPay(shop, rehearsal, 'actor');
  bodyOf(await shop.transition('cancel', await buyAndPay(shop, rehearsal, 'understudy')));
}

/** Kills an instance whose stock log is pending, and one whose order is committed but not applied. */
async function crash(shop: Deployment, sale: Sale, points: ('pending' | 'committed')[]) {
  for (const point of points) {
    const { mysql, redis, instance } = await startBehindProxies(shop, 'api');
    const [proxy, at] = point === 'pending' ? [redis, REDIS_SCRIPT] : [mysql, ORDER_COMMIT];
    const killed = killWhen(proxy.strike({ at, on: 'reply', fault: 'stall' }), instance);
    await Promise.allSettled([shop.order(sale, { via: instance }), killed]);
  }
}

async function repairs(shop: Deployment, sale: Sale) {
  const broker = new RocketMqBroker(new URL(shop.settings.BROKER_URL!), shop.settings.NAMESPACE!);
  await broker.connect(async () => 'unknown', [], AbortSignal.timeout(20_000));
  await (await broker.sendHalf('not a message of ours')).commit();
  await broker.close();
  await eventually(async () => expect((await shop.read('/unreadable-messages')).data).not.to.be.empty);
  await crash(shop, sale, ['pending']);
  await settled(shop, sale);

  shop.settings.BROKER_URL = 'embedded';
  await crash(shop, sale, ['pending', 'committed']);
  const sweeper = await shop.start({ role: 'worker', SWEEP_AFTER_SECONDS: '1' });
  await settled(shop, sale);
  await sweeper.stop();
}

/** Leaves one webhook that was given up, and one that is to be tried again. */
async function failingWebhooks(shop: Deployment, sale: Sale) {
  const receiver = await new MockServer((_request, response) => response.writeHead(204).end()).open();
  const WEBHOOK_SECRET = `whsec_${randomBytes(32).toString('base64')}`;
  const worker = await shop.start({ role: 'worker', WEBHOOK_URL: receiver.url, WEBHOOK_SECRET });
  await eventually(async () => {
    expect(await shop.sql('SELECT 1 FROM feed WHERE webhooks_queued_to = head')).not.to.be.empty;
    expect(await shop.sql('SELECT 1 FROM webhook_deliveries')).to.be.empty;
  });
  receiver.down = true;
  const order = await shop.buy(sale, { buyer: 'unheard' });
  await eventually(async () => {
    const [failing] = (await shop.read('/failing-webhooks')).data;
    if (failing.nextAttemptAt) await shop.sql('UPDATE webhook_deliveries SET next_attempt_at = happened_at');
    expect(failing.nextAttemptAt).to.equal(null);
  });
  bodyOf(await shop.pay(order, { paymentId: 'pay-unheard' }));
  await eventually(async () => expect((await shop.read('/failing-webhooks')).data).to.have.length(2));
  await worker.stop();
  receiver.close();
}

it(
  'records the release',
  withDeployment({ settings: { SWEEP_AFTER_SECONDS: '3600' } }, async (shop) => {
    const first = await shop.start();
    await prunedHistory(shop);
    const sale = await everyStatus(shop);
    await oddTerms(shop);
    await repairs(shop, sale);
    await first.stop();
    await shop.start({ role: 'api' });
    await failingWebhooks(shop, sale);

    // The dump has events that no webhook was queued for, events with no number yet, and stock logs in flight.
    await buyAndPay(shop, sale, 'unqueued');
    const { next: cursor } = await shop.read('/events?limit=1000');
    await buyAndPay(shop, sale, 'unnumbered');
    await settled(shop, sale);
    await crash(shop, sale, ['pending', 'committed']);
    const dump = await writeDump(shop.settings.DATABASE_URL!);

    const recordedAt = new Date().toISOString();
    const { data: sales } = await shop.read('/sales?limit=1000');
    const paths = [...LISTS, ...sales.map(({ id }) => `/orders?saleId=${id}`)];
    const lists = Object.fromEntries(
      await Promise.all(paths.map(async (path) => [path, (await shop.read(path)).data])),
    );
    const { data: events } = await shop.read('/events?limit=1000');
    const file = `test/upgrade/releases/${process.env.RELEASE}`;
    await writeFile(`${file}.sql`, dump);
    const answers = JSON.stringify({ recordedAt, cursor, lists, events });
    await writeFile(
      `${file}.json`,
      `${answers.replace(/(?<=\[|\},)(?=\{"(id|sku|eventId)")|(?="\/[a-z-]+[?"])/g, '\n')}\n`,
    );
  }),
).timeout(300_000);
