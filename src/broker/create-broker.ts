import type { Broker } from './broker.ts';
import { EmbeddedBroker } from './embedded.ts';

export async function createBroker(url: string, namespace: string): Promise<Broker> {
  if (url === 'embedded') return new EmbeddedBroker();
  // Loaded on demand: gRPC costs start-up time and memory.
  const { RocketMqBroker } = await import('./rocketmq.ts');
  return new RocketMqBroker(new URL(url), namespace);
}
