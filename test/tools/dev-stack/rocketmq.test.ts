import { expect } from 'chai';
import { BatchConsumer, PatchedProducer } from '../../../src/infra/broker/rocketmq-clients.ts';
import { startRocketMq } from '../../../src/tools/dev-stack/rocketmq.ts';
import { listeningAddresses, useScratch } from './helpers.ts';

const COMMIT = 1;
const logger = { info() {}, warn() {}, error() {}, debug() {} };

describe('a private RocketMQ', function () {
  // The first run downloads it.
  this.timeout(600_000);
  const scratch = useScratch();
  let server;
  before(async () => {
    server = scratch.keep(await startRocketMq({ dir: scratch.path('rocketmq'), topics: ['old'] }));
  });

  async function withClient(Client, options, work) {
    const client = new Client({ endpoints: new URL(server.url).host, namespace: '', logger, ...options });
    await client.startup();
    try {
      return await work(client);
    } finally {
      await client.shutdown();
    }
  }

  const withProducer = (topic, work) =>
    withClient(PatchedProducer, { topics: [topic], checker: { check: async () => COMMIT } }, work);

  async function sendHalf(producer, topic, body) {
    const transaction = producer.beginTransaction();
    await producer.send({ topic, body: Buffer.from(body) }, transaction);
    return transaction;
  }

  function receiveDistinct(topic, count) {
    const options = { consumerGroup: `${topic}-readers`, subscriptions: new Map([[topic, '*']]) };
    return withClient(BatchConsumer, options, async (consumer) => {
      const bodies = new Set();
      while (bodies.size < count) {
        for (const message of await consumer.receiveFromAny(topic)) bodies.add(message.body.toString());
      }
      return [...bodies];
    });
  }

  it('listens on loopback only', () => {
    expect(listeningAddresses(server.pid)).to.deep.equal(['127.0.0.1']);
  });

  it('keeps whole and half messages through kill -9, and takes on new topics', async () => {
    await withProducer('old', async (producer) => {
      await (await sendHalf(producer, 'old', 'committed')).commit();
      await sendHalf(producer, 'old', 'checked back');
    });
    process.kill(server.pid, 'SIGKILL');
    await server.exited;
    scratch.keep(await startRocketMq({ dir: scratch.path('rocketmq'), topics: ['old', 'new'], port: server.port }));

    await withProducer('new', async (producer) => (await sendHalf(producer, 'new', 'first')).commit());
    expect(await receiveDistinct('new', 1)).to.deep.equal(['first']);
    const survivors = await withProducer('old', () => receiveDistinct('old', 2));
    expect(survivors).to.have.members(['committed', 'checked back']);
  });
});
