import { groupBy } from '../../domain/maps.ts';
import { countThatFit } from '../count-that-fit.ts';
import type { EventMessage, EventPublisher } from './broker.ts';
import { ReconnectingClient } from './reconnecting-client.ts';
import { isThrottling } from './rocketmq.ts';
import { PatchedProducer } from './rocketmq-clients.ts';
import { connectionOf, explainFailedStart, topicError } from './rocketmq-setup.ts';

/** A broker takes 4 MB in one call, and a character has up to three bytes. */
const BATCH_CHARACTERS = 1_000_000;

/** Fewer events of one type than this go one by one. */
const SMALLEST_BATCH = 16;

type Message = Parameters<PatchedProducer['sendBatch']>[1][number];

function toMessage({ type, key, body }: EventMessage): Message {
  return { tag: type, keys: [key], body: Buffer.from(body) };
}

/**
 * RocketMQ's proxy puts the tag and the key of a batch's first message on all the others. So a batch is of one type, and
 * begins with a message that has no key. That is a repeat of an event which has gone ahead by itself, with its key.
 * Each round is a list of batches that may be sent at once.
 */
function* roundsOf(ofOneType: EventMessage[]): Generator<Message[][]> {
  for (let rest = ofOneType; rest.length > 0; ) {
    const count = countThatFit(rest, BATCH_CHARACTERS, ({ body }) => body.length);
    const [first, ...others] = rest.slice(0, count).map(toMessage) as [Message, ...Message[]];
    rest = rest.slice(count);
    yield [[first]];
    yield others.length < SMALLEST_BATCH ? others.map((each) => [each]) : [[{ ...first, keys: [] }, ...others]];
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
      for (const ofOneType of groupBy(messages, ({ type }) => type).values()) {
        for (const round of roundsOf(ofOneType)) {
          await link.use((producer) => Promise.all(round.map((batch) => producer.sendBatch(topic, batch))));
        }
      }
    },
    close: () => link.close(),
  };
}
