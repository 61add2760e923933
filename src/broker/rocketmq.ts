import { type BaseClientOptions, NotFoundException } from 'rocketmq-client-nodejs';
import { SetupError } from '../common/setup-error.ts';
import { TIMING } from '../common/timing.ts';
import { type Broker, type CheckBack, DELIVERY_SIZE, type Delivery, type HalfMessage } from './broker.ts';
import { Link } from './link.ts';
import { type ConsumerName, groupOf, topicOf } from './names.ts';
import { BatchConsumer, TransactionProducer } from './rocketmq-clients.ts';

/** The library does not export this enum. */
const RESOLUTIONS = { unknown: 0, commit: 1, rollback: 2 } as const;
/** Short, as a consumer that stops must see its poll out, and a dead one's poll still takes messages. */
const LONG_POLL_MS = 500;
/** The least that a stock proxy allows. */
const INVISIBLE_MS = 10_000;

function ignore(): void {}

function causedByMissingTopic(error: unknown): boolean {
  return error instanceof NotFoundException || (error instanceof Error && causedByMissingTopic(error.cause));
}

export class RocketMqBroker implements Broker {
  readonly inProcess = false;
  readonly #namespace: string;
  readonly #topic: string;
  readonly #options: BaseClientOptions;
  readonly #producer: Link<TransactionProducer>;
  readonly #consumers = new Map<ConsumerName, Link<BatchConsumer>>();
  #checkBack: CheckBack = async () => 'unknown';

  constructor(url: URL, namespace: string) {
    this.#namespace = namespace;
    this.#topic = topicOf(namespace);
    // Failures reach us as rejections. The library's own logger would write a line for each commit to a file.
    const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
    this.#options = { endpoints: url.host, namespace: '', requestTimeout: TIMING.call, logger };
    this.#producer = new Link({
      name: 'RocketMQ',
      create: () =>
        new TransactionProducer({
          ...this.#options,
          // Naming the topic is what brings this producer the check-backs of others.
          topics: [this.#topic],
          checker: { check: async ({ body }) => RESOLUTIONS[await this.#checkBack(body.toString())] },
        }),
      start: (producer) => this.#startProducer(producer),
      probe: (producer) => producer.probe(),
      stop: (producer) => producer.shutdown(),
    });
  }

  get connected(): boolean {
    return this.#producer.connected;
  }

  async connect(checkBack: CheckBack, consumers: readonly ConsumerName[], signal: AbortSignal): Promise<void> {
    this.#checkBack = checkBack;
    await this.#producer.open(signal);
    for (const name of consumers) this.#consumers.set(name, this.#consumerLink(name));
    await Promise.all([...this.#consumers.values()].map((link) => link.open(signal)));
  }

  sendHalf(body: string): Promise<HalfMessage> {
    return this.#producer.use(async (producer) => {
      const transaction = producer.beginTransaction();
      await producer.send({ topic: this.#topic, body: Buffer.from(body) }, transaction);
      return transaction;
    });
  }

  async receive(name: ConsumerName): Promise<Delivery> {
    const link = this.#consumers.get(name);
    if (!link) throw new Error(`This instance does not run ${name}`);
    const views = await link.use((consumer) => consumer.receive(DELIVERY_SIZE, INVISIBLE_MS));
    return {
      bodies: views.map(({ body }) => body.toString()),
      ack: () => link.use((consumer) => consumer.ackAll(views)),
    };
  }

  async close(): Promise<void> {
    await Promise.all([this.#producer, ...this.#consumers.values()].map((link) => link.close()));
  }

  async #startProducer(producer: TransactionProducer): Promise<void> {
    const makeIt = `Run:\n  mqadmin updateTopic -n <name server> -c <cluster> -t ${this.#topic} -a +message.type=TRANSACTION`;
    try {
      await producer.startup();
    } catch (error) {
      throw causedByMissingTopic(error) ? new SetupError(`RocketMQ has no topic ${this.#topic}. ${makeIt}`) : error;
    }
    if (!(await producer.takesTransactions(this.#topic))) {
      throw new SetupError(`RocketMQ's topic ${this.#topic} does not take transactional messages. ${makeIt}`);
    }
    // The first heartbeat makes the broker send check-backs here, and the library would wait 10 s with it.
    await producer.probe();
  }

  #consumerLink(name: ConsumerName): Link<BatchConsumer> {
    return new Link({
      name: `RocketMQ (${name})`,
      create: () =>
        new BatchConsumer({
          ...this.#options,
          consumerGroup: groupOf(this.#namespace, name),
          subscriptions: new Map([[this.#topic, '*']]),
          awaitDuration: LONG_POLL_MS,
          maxRetryAttempts: 1,
        }),
      start: (consumer) => consumer.startup(),
      probe: (consumer) => consumer.probe(),
      stop: (consumer) => consumer.shutdown(),
    });
  }
}
