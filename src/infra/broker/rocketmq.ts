import { setTimeout } from 'node:timers/promises';
import pRetry, { type Options as RetryOptions } from 'p-retry';
import { type BaseClientOptions, InternalErrorException, TooManyRequestsException } from 'rocketmq-client-nodejs';
import { logThrottled } from '../log.ts';
import { SetupError } from '../setup-error.ts';
import { TIMING } from '../timing.ts';
import { type Broker, type CheckBack, type Delivery, type HalfMessage } from './broker.ts';
import { type ConsumerName, groupOf, topicOf } from './names.ts';
import { ReconnectingClient } from './reconnecting-client.ts';
import { BatchConsumer, PatchedProducer } from './rocketmq-clients.ts';
import { AdvertisedAddressError, connectionOf, explainFailedStart, topicError } from './rocketmq-setup.ts';

/** The library does not export this enum. */
const RESOLUTIONS = { unknown: 0, commit: 1, rollback: 2 } as const;

/** A slow proxy can miss one deadline, so an advertised address ends the start only after this many tries in a row. */
const ADVERTISED_ADDRESS_TRIES = 3;
/** It is multiplied by the number of the attempt. */
const THROTTLED_PAUSE_MS = 20;

/** A broker sheds the sends that have waited 200 ms, and hosted ones also limit the rate. */
export function isThrottling(error: unknown): boolean {
  return error instanceof TooManyRequestsException;
}

const WHILE_THROTTLED = {
  retries: 100,
  minTimeout: 1,
  factor: 1,
  maxRetryTime: TIMING.call / 2,
  shouldRetry: ({ error, attemptNumber }) =>
    isThrottling(error) && setTimeout(THROTTLED_PAUSE_MS * attemptNumber, true),
} satisfies RetryOptions;

/**
 * The proxy picks the queue, each in turn, and keeps those of a dead broker for up to 20 s. So a send that it fails
 * is repeated until the turn has passed them. A half message stored twice is harmless: each is checked back.
 */
const RESENDING: RetryOptions = {
  ...WHILE_THROTTLED,
  shouldRetry: (failure) => failure.error instanceof InternalErrorException || WHILE_THROTTLED.shouldRetry(failure),
};

/** The proxy answered, so the client is sound, and replacing it would abandon its polls of the other brokers. */
function tolerateBrokerFailure(error: unknown): void {
  if (!(error instanceof InternalErrorException)) throw error;
  logThrottled('a delivery was not acked, and will come again', error);
}

export class RocketMqBroker implements Broker {
  readonly inProcess = false;
  readonly #namespace: string;
  readonly #topic: string;
  readonly #options: BaseClientOptions;
  readonly #producer: ReconnectingClient<PatchedProducer>;
  readonly #consumers = new Map<ConsumerName, ReconnectingClient<BatchConsumer>>();
  #checkBack: CheckBack = async () => 'unknown';
  #unreachableTries = 0;
  #lastSendFailed = false;

  constructor(url: URL, namespace: string) {
    this.#namespace = namespace;
    this.#topic = topicOf(namespace);
    this.#options = connectionOf(url);
    this.#producer = new ReconnectingClient({
      name: 'RocketMQ',
      create: () =>
        new PatchedProducer({
          ...this.#options,
          // Naming the topic is what brings this producer the check-backs of others.
          topics: [this.#topic],
          checker: { check: async ({ body }) => RESOLUTIONS[await this.#checkBack(body.toString())] },
        }),
      start: (producer) => this.#startProducer(producer),
      probe: (producer) => producer.probe(),
      isThrottling,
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

  /** A broker whose disk is full still answers heartbeats, so after a failed send only another send can tell. */
  async checkHealth(): Promise<void> {
    if (this.#lastSendFailed) await (await this.sendHalf('health check')).rollback();
    else await this.#producer.use(async () => {});
  }

  async sendHalf(body: string): Promise<HalfMessage> {
    try {
      const transaction = await this.#producer.use((producer) =>
        pRetry(async () => {
          const begun = producer.beginTransaction();
          await producer.send({ topic: this.#topic, body: Buffer.from(body) }, begun);
          return begun;
        }, RESENDING),
      );
      this.#lastSendFailed = false;
      return {
        commit: () => pRetry(() => transaction.commit(), WHILE_THROTTLED),
        rollback: () => pRetry(() => transaction.rollback(), WHILE_THROTTLED),
      };
    } catch (error) {
      this.#lastSendFailed = true;
      throw error;
    }
  }

  async receive(name: ConsumerName): Promise<Delivery> {
    const link = this.#consumers.get(name);
    if (!link) throw new Error(`This instance does not run ${name}`);
    const views = await link.use((consumer) => consumer.receiveFromAny(this.#topic));
    return {
      bodies: views.map(({ body }) => body.toString()),
      ack: () => link.use((consumer) => consumer.ackAll(views).catch(tolerateBrokerFailure)),
    };
  }

  async close(): Promise<void> {
    await Promise.all([this.#producer, ...this.#consumers.values()].map((link) => link.close()));
  }

  async #explained(start: Promise<void>): Promise<void> {
    await start.catch((error: unknown) => {
      throw explainFailedStart(error, this.#topic);
    });
  }

  async #checkAdvertisedAddresses(producer: PatchedProducer): Promise<void> {
    const triesBefore = this.#unreachableTries;
    this.#unreachableTries = 0;
    await this.#explained(producer.checkAdvertisedAddresses(this.#topic)).catch((error: unknown) => {
      if (!(error instanceof AdvertisedAddressError)) throw error;
      this.#unreachableTries = triesBefore + 1;
      throw this.#unreachableTries < ADVERTISED_ADDRESS_TRIES ? error : new SetupError(error.message);
    });
  }

  async #startProducer(producer: PatchedProducer): Promise<void> {
    await this.#checkAdvertisedAddresses(producer);
    await this.#explained(producer.startup());
    if (!(await producer.takes('TRANSACTION', this.#topic))) {
      throw topicError(`RocketMQ's topic ${this.#topic} does not take transactional messages`, this.#topic);
    }
    // The first heartbeat makes the broker send check-backs here, and the library would wait 10 s with it.
    await producer.probe();
  }

  #consumerLink(name: ConsumerName): ReconnectingClient<BatchConsumer> {
    return new ReconnectingClient({
      name: `RocketMQ (${name})`,
      create: () =>
        new BatchConsumer({
          ...this.#options,
          consumerGroup: groupOf(this.#namespace, name),
          subscriptions: new Map([[this.#topic, '*']]),
        }),
      start: (consumer) => this.#explained(consumer.startup()),
      probe: (consumer) => consumer.probe(),
      isThrottling,
      stop: (consumer) => consumer.shutdown(),
    });
  }
}
