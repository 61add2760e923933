import type { Broker, EventPublisher } from './broker.ts';
import { EmbeddedBroker } from './embedded.ts';
import { eventTopicOf } from './names.ts';

export async function createBroker(url: string, namespace: string): Promise<Broker> {
  if (url === 'embedded') return new EmbeddedBroker();
  // Loaded on demand: each driver costs start-up time and memory.
  if (url.startsWith('amqp')) {
    const { RabbitMqBroker } = await import('./rabbitmq.ts');
    return new RabbitMqBroker(new URL(url), namespace);
  }
  const { RocketMqBroker } = await import('./rocketmq.ts');
  return new RocketMqBroker(new URL(url), namespace);
}

export async function createEventPublisher(url: string, namespace: string): Promise<EventPublisher> {
  const { eventPublisher } = await (url.startsWith('amqp')
    ? import('./rabbitmq-events.ts')
    : import('./rocketmq-events.ts'));
  return eventPublisher(new URL(url), eventTopicOf(namespace));
}
