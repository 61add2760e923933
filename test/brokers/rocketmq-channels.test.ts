import { expect } from 'chai';
import grpcService from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_grpc_pb.js';
import { groupOf, topicOf } from '../../src/infra/broker/names.ts';
import { BatchConsumer } from '../../src/infra/broker/rocketmq-clients.ts';
import { connectionOf } from '../../src/infra/broker/rocketmq-setup.ts';
import { INSTALL_MS, sharedBrokerUrl, takeNamespace } from '../support/servers.ts';

describe('a RocketMQ client', () => {
  const { MessagingServiceClient } = grpcService;
  let [url, channels] = ['', 0];
  before(async function () {
    this.timeout(INSTALL_MS);
    url = await sharedBrokerUrl('rocketmq');
    grpcService.MessagingServiceClient = class extends MessagingServiceClient {
      constructor(...args: ConstructorParameters<typeof MessagingServiceClient>) {
        super(...args);
        channels++;
      }
    };
  });
  after(() => {
    grpcService.MessagingServiceClient = MessagingServiceClient;
  });

  it('keeps to one gRPC channel, however often it refreshes its routes', async () => {
    const namespace = takeNamespace();
    const consumer = new BatchConsumer({
      ...connectionOf(new URL(url)),
      consumerGroup: groupOf(namespace, 'decrease-stock'),
      subscriptions: new Map([[topicOf(namespace), '*']]),
    });
    await consumer.startup();
    try {
      for (let probes = 0; probes < 10; probes++) await consumer.probe();
    } finally {
      await consumer.shutdown();
    }
    expect(channels).to.equal(1);
  });
});
