import type { EventMessage, EventPublisher } from './broker.ts';
import { ReconnectingClient } from './reconnecting-client.ts';
import { isThrottling } from './rocketmq.ts';
import { PatchedProducer } from './rocketmq-clients.ts';
import { connectionOf, explainFailedStart, topicError } from './rocketmq-setup.ts';

/** A broker takes 4 MB in one call, and a character has up to three bytes. */
const BATCH_CHARACTERS = 1_000_000;

function* batchesOf(messages: EventMessage[]): Generator<EventMessage[]> {
  for (let rest = messages; rest.length > 0; ) {
    let characters = 0;
    const tooMany = rest.findIndex(({ body }) => (characters += body.length) > BATCH_CHARACTERS);
    const size = tooMany < 0 ? rest.length : Math.max(1, tooMany);
    yield rest.slice(0, size);
    rest = rest.slice(size);
  }
}

export function eventPublisher(url: URL, topic: string): EventPublisher {
  const link = new ReconnectingClient<PatchedProducer>({
    name: 'RocketMQ (events)',
    create: () => new PatchedProducer({ ...connectionOf(url), topics: [topic] }),
    async start(producer) {
      await producer.startup().catch((error: unknown) => {
        throw explainFailedStart(error, topic, 'NORMAL');
      });
      if (!(await producer.takes('NORMAL', topic))) {
        throw topicError(`RocketMQ's topic ${topic} does not take normal messages`, topic, 'NORMAL');
      }
    },
    probe: (producer) => producer.probe(),
    isThrottling,
    stop: (producer) => producer.shutdown(),
  });
  return {
    connect: (signal) => link.open(signal),
    async publish(messages) {
      for (const batch of batchesOf(messages)) await link.use((producer) => producer.sendBatch(topic, batch));
    },
    close: () => link.close(),
  };
}
