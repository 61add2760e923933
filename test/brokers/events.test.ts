import { connect } from 'amqplib';
import { expect } from 'chai';
import { execa } from 'execa';
import { withDeployment } from '../support/deployment.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { bodyOf } from '../support/http.ts';
import { sharedRocketMq } from '../support/servers.ts';
import { atOnce, eventually } from '../support/wait.ts';

const ON = { BROKER_EVENTS: 'on' };

describe('Events on the broker', function () {
  this.timeout(180_000);

  it(
    "reach the docs' example consumer on RocketMQ, by tag and with their keys, through an outage",
    withDeployment({ settings: ON }, async (shop) => {
      await Promise.all([shop.start(), shop.start()]);
      const consumer = execa(process.execPath, ['--import=tsx', 'docs/example-consumer.ts'], {
        env: shop.settings,
        reject: false,
      });
      let printed = '';
      const lines = () => printed.split('\n').map((line) => line.replace(/^(New|Repeat): /, ''));
      consumer.stdout.on('data', (text) => (printed += text));
      const { proxy } = await sharedRocketMq();
      try {
        // A new group of consumers may skip what was sent before its first poll.
        const trial = await shop.sale({ quantity: 10_000, price: 0 });
        await eventually(async () => {
          await shop.buy(trial);
          expect(printed).to.include(trial.sku);
        }, 60_000);
        const sale = await shop.sale({ quantity: 80 });
        const orders = await atOnce(80, () => eventually(() => shop.buy(sale)));
        await Promise.all(orders.slice(0, 30).map(async (order) => bodyOf(await shop.pay(order))));
        const linesOf = (paid) => paid.map(({ id }) => `order.paid ${id}: 1 of ${sale.sku}`);
        await eventually(() => expect(lines()).to.include.members(linesOf(orders.slice(0, 30))));
        consumer.kill();

        proxy.breakAll('cut');
        for (const order of orders.slice(30)) bodyOf(await shop.pay(order));
        await eventually(async () => expect((await shop.read('/status')).brokerEventsLagMs).to.be.above(1000));
        proxy.heal();
        const again = execa(process.execPath, ['--import=tsx', 'docs/example-consumer.ts'], {
          env: shop.settings,
          reject: false,
        });
        again.stdout.on('data', (text) => (printed += text));
        await eventually(() => expect(lines()).to.include.members(linesOf(orders)), 90_000).finally(() => again.kill());
        expect(printed).not.to.include('order.created');
        await eventually(async () => expect((await shop.read('/status')).brokerEventsLagMs).to.equal(0));
      } finally {
        proxy.heal();
        consumer.kill();
      }
    }),
  );

  it(
    'reach a queue on RabbitMQ as the feed has them, from its start and through an outage',
    withDeployment({ broker: 'rabbitmq' }, async (shop) => {
      const exchange = `${shop.settings.NAMESPACE}-events`;
      const connection = await connect(shop.settings.BROKER_URL!);
      const proxy = await FaultProxy.open(shop.settings.BROKER_URL!);
      try {
        const channel = await connection.createChannel();
        await channel.assertExchange(exchange, 'topic', { durable: true });
        const { queue } = await channel.assertQueue('', { exclusive: true });
        await channel.bindQueue(queue, exchange, 'order.*');
        const received = new Map<string, unknown[]>();
        await channel.consume(
          queue,
          (message) => {
            const { content, fields, properties } = message!;
            received.set(properties.messageId, [
              JSON.parse(content.toString()),
              fields.routingKey,
              properties.correlationId,
            ]);
          },
          { noAck: true },
        );
        await shop.start({ role: 'api' });
        const sale = await shop.sale();
        const order = await shop.buy(sale);
        await shop.start({ role: 'worker', BROKER_URL: proxy.url, ...ON });
        await eventually(() => expect(received.size).to.equal(1));
        proxy.breakAll('swallow');
        await Promise.all([shop.pay(order), shop.buy(sale)]);
        await eventually(async () =>
          expect(await shop.sql('SELECT 1 FROM feed WHERE broker_sender IS NOT NULL')).to.have.length(1),
        );
        proxy.heal();
        const { data } = await shop.read('/events');
        expect(data).to.have.length(3);
        await eventually(() =>
          expect([...received.values()]).to.deep.equal(data.map((event) => [event, event.type, event.data.id])),
        );
      } finally {
        await Promise.all([connection.close(), proxy.close()]);
      }
    }),
  );

  it(
    'are refused with the embedded broker',
    withDeployment({ broker: 'embedded' }, async (shop) => {
      const { code, stderr } = await shop.run(['serve'], ON);
      expect(code).to.equal(1);
      expect(stderr).to.include('BROKER_EVENTS is not valid');
    }),
  );
});

describe("RabbitMQ's queues", () => {
  it(
    'are replaced with quorum queues if they are classic',
    withDeployment({ broker: 'rabbitmq' }, async (shop) => {
      const queue = `${shop.settings.NAMESPACE}-decrease-stock`;
      const connection = await connect(shop.settings.BROKER_URL!);
      const channel = await connection.createChannel();
      await channel.assertQueue(queue, { durable: true });
      await shop.start();
      await channel
        .assertQueue(queue, { durable: true, arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 1_000_000 } })
        .finally(() => connection.close());
      const sale = await shop.sale();
      await shop.buy(sale);
      await eventually(async () =>
        expect(await shop.sql("SELECT 1 FROM stock_logs WHERE stock_applied_by = 'consumer'")).to.have.length(1),
      );
    }),
  );
});
