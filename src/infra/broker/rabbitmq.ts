import type { ChannelModel, ConfirmChannel, ConsumeMessage } from 'amqplib';
import { type Broker, DELIVERY_SIZE, type Delivery, type HalfMessage } from './broker.ts';
import { CONSUMER_NAMES, type ConsumerName, groupOf, topicOf } from './names.ts';
import { RabbitMqConnection } from './rabbitmq-connection.ts';
import { declareQuorumQueue } from './rabbitmq-queues.ts';
import { ReconnectingClient } from './reconnecting-client.ts';

/** The next delivery arrives while this one is applied. */
const PREFETCH = 2 * DELIVERY_SIZE;

interface Subscription {
  connection: RabbitMqConnection;
  arrived: ConsumeMessage[];
}

/** RabbitMQ has no half messages, so a message waits here for its commit. If it is lost, the sweeper steps in. */
export class RabbitMqBroker implements Broker {
  readonly inProcess = false;
  readonly #url: URL;
  readonly #namespace: string;
  readonly #exchange: string;
  readonly #queues: string[];
  readonly #producer: ReconnectingClient<RabbitMqConnection>;
  /** Each has a connection of its own, so it goes on emptying its queue while an alarm blocks the producer. */
  readonly #consumers = new Map<ConsumerName, ReconnectingClient<Subscription>>();

  constructor(url: URL, namespace: string) {
    this.#url = url;
    this.#namespace = namespace;
    this.#exchange = topicOf(namespace);
    this.#queues = CONSUMER_NAMES.map((name) => groupOf(namespace, name));
    this.#producer = new ReconnectingClient({
      name: 'RabbitMQ',
      create: () => new RabbitMqConnection(url),
      start: (connection) => connection.open((channel, model) => this.#declare(channel, model)),
      probe: (connection) => connection.call((channel) => this.#checkDeclared(channel)),
      paused: (connection) => connection.blocked,
      stop: (connection) => connection.close(),
    });
  }

  get connected(): boolean {
    return this.#producer.connected;
  }

  async connect(_checkBack: unknown, consumers: readonly ConsumerName[], signal: AbortSignal): Promise<void> {
    await this.#producer.open(signal);
    for (const name of consumers) this.#consumers.set(name, this.#consumerLink(name));
    await Promise.all([...this.#consumers.values()].map((link) => link.open(signal)));
  }

  checkHealth(): Promise<void> {
    return this.#asProducer(async () => {});
  }

  async sendHalf(body: string): Promise<HalfMessage> {
    // One round trip, so that no order is taken on a link that has gone silent.
    await this.#asProducer((channel) => channel.checkExchange(this.#exchange));
    return {
      commit: () => this.#asProducer((channel) => this.#publish(channel, body)),
      rollback: async () => {},
    };
  }

  async receive(name: ConsumerName): Promise<Delivery> {
    const link = this.#consumers.get(name);
    if (!link) throw new Error(`This instance does not run ${name}`);
    return link.use(async ({ connection, arrived }) => {
      const messages = await connection.call(async () => arrived.splice(0, DELIVERY_SIZE));
      return {
        bodies: messages.map(({ content }) => content.toString()),
        // Only the channel that brought a message can ack it. If that is gone, the message comes again.
        ack: async () => {
          if (messages.length > 0) await connection.call((channel) => this.#ack(channel, messages));
        },
      };
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.#producer, ...this.#consumers.values()].map((link) => link.close()));
  }

  #asProducer<T>(work: (channel: ConfirmChannel) => Promise<T>): Promise<T> {
    return this.#producer.use((connection) => connection.call(work));
  }

  /** Every connection declares every queue, so that messages are kept before a worker has ever run. */
  async #declare(channel: ConfirmChannel, model: ChannelModel): Promise<void> {
    await channel.assertExchange(this.#exchange, 'fanout', { durable: true });
    for (const queue of this.#queues) {
      await declareQuorumQueue(model, channel, queue);
      await channel.bindQueue(queue, this.#exchange, '');
    }
  }

  /** Fails if something was deleted. The connection that replaces this one declares it again. */
  async #checkDeclared(channel: ConfirmChannel): Promise<void> {
    await channel.checkExchange(this.#exchange);
    for (const queue of this.#queues) await channel.checkQueue(queue);
  }

  #publish(channel: ConfirmChannel, body: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const confirmed = (error: Error | null): void => (error ? reject(error) : resolve());
      channel.publish(this.#exchange, '', Buffer.from(body), { persistent: true }, confirmed);
    });
  }

  async #ack(channel: ConfirmChannel, messages: ConsumeMessage[]): Promise<void> {
    for (const message of messages) channel.ack(message);
    // An ack has no reply, and a close could overtake it.
    await channel.checkExchange(this.#exchange);
  }

  #consumerLink(name: ConsumerName): ReconnectingClient<Subscription> {
    const queue = groupOf(this.#namespace, name);
    return new ReconnectingClient<Subscription>({
      name: `RabbitMQ (${name})`,
      create: () => ({ connection: new RabbitMqConnection(this.#url), arrived: [] }),
      start: ({ connection, arrived }) =>
        connection.open(async (channel, model) => {
          await this.#declare(channel, model);
          await channel.prefetch(PREFETCH);
          await channel.consume(queue, (message) => {
            if (message) arrived.push(message);
            else connection.fail(new Error(`RabbitMQ cancelled the subscription to ${queue}`));
          });
        }),
      probe: ({ connection }) => connection.call((channel) => this.#checkDeclared(channel)),
      stop: ({ connection }) => connection.close(),
    });
  }
}
