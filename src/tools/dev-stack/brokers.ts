import { type BrokerName, eventTopicOf, topicOf } from '../../infra/broker/names.ts';
import { startRabbitMq } from './rabbitmq.ts';
import { type RocketMqOptions, startRocketMq } from './rocketmq.ts';
import type { PrivateServer } from './server.ts';

export interface BrokerServer {
  title: string;
  start: (options: Pick<RocketMqOptions, 'dir' | 'port' | 'advertisedPort'>) => Promise<PrivateServer>;
}

/** How to start a private broker of this name. `embedded` has no server, and its name is its BROKER_URL. */
export function brokerServer(name: BrokerName, namespace: string): BrokerServer | undefined {
  const servers: Record<BrokerName, BrokerServer | undefined> = {
    embedded: undefined,
    rocketmq: {
      title: 'RocketMQ',
      start: (options) =>
        startRocketMq({ ...options, topics: [topicOf(namespace)], normalTopics: [eventTopicOf(namespace)] }),
    },
    rabbitmq: { title: 'RabbitMQ', start: startRabbitMq },
  };
  return servers[name];
}
