// Patches what rocketmq-client-nodejs 1.0.8 gets wrong when a broker goes down. It depends on that exact version.

import { randomBytes } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import {
  type BaseClient,
  type Endpoints,
  FilterExpression,
  MessageIdFactory,
  type MessageOptions,
  type MessageQueue,
  type MessageView,
  Producer,
  PublishingMessage,
  SimpleConsumer,
  StatusChecker,
  TopicRouteData,
} from 'rocketmq-client-nodejs';
import definitions from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb.js';
import grpcService from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_grpc_pb.js';
import messages from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_pb.js';
import { logThrottled } from '../log.ts';
import { DELIVERY_SIZE } from './broker.ts';
import { reuseChannels } from './rocketmq-channels.ts';
import { AdvertisedAddressError } from './rocketmq-setup.ts';

type TelemetryStream = ReturnType<BaseClient['createTelemetryStream']>;
type ServiceArguments = ConstructorParameters<typeof grpcService.MessagingServiceClient>;

// Ids are made of MAC, pid and second, which containers share: a commit could land on another's message.
// The library sets the field from a callback of its own, so that write is ignored.
const randomMac = randomBytes(6).toString('hex');
Object.defineProperty(MessageIdFactory, 'MAC', { get: () => randomMac, set: () => {} });

// gRPC shares a connection among channels with equal options, so a new client would inherit the dead one.
let generation = 0;
grpcService.MessagingServiceClient = class extends grpcService.MessagingServiceClient {
  constructor(address: ServiceArguments[0], credentials: ServiceArguments[1]) {
    super(address, credentials, {
      'doorbuster.generation': generation,
      'grpc.enable_channelz': 0,
      'grpc.service_config_disable_resolution': 1,
    });
  }
};

/** Short, as a consumer that stops must wait for its poll to end, and a dead one's poll still takes messages. */
const LONG_POLL_MS = 500;
/** A stock proxy stretches a shorter poll to this, and refuses a call whose deadline leaves no room for that. */
const STOCK_POLL_MS = 5000;
/** The least that a stock proxy allows. */
const INVISIBLE_MS = 10_000;
const PAUSE_AFTER_FAILED_POLL_MS = 1000;
const READABLE = new Set([definitions.Permission.READ, definitions.Permission.READ_WRITE]);
const WRITABLE = new Set([definitions.Permission.WRITE, definitions.Permission.READ_WRITE]);

export interface Probed {
  /** Rejects unless the broker answers and still knows this client. */
  probe(): Promise<void>;
}

// oxlint-disable-next-line typescript/no-explicit-any -- TypeScript requires this signature of a mixin.
type Constructor<T> = abstract new (...args: any[]) => T;

function patched<Base extends Constructor<BaseClient>>(Client: Base): Base & Constructor<Probed> {
  abstract class Patched extends Client {
    #closed = false;
    #stream: TelemetryStream | undefined;

    // oxlint-disable-next-line typescript/no-explicit-any -- TypeScript requires this signature of a mixin.
    constructor(...args: any[]) {
      super(...args);
      reuseChannels(this.rpcClientManager);
    }

    async probe(): Promise<void> {
      for (const endpoints of this.getTotalRouteEndpoints()) {
        const reply = await this.rpcClientManager.heartbeat(
          endpoints,
          this.wrapHeartbeatRequest(),
          this.requestTimeout,
        );
        StatusChecker.check(reply.getStatus()?.toObject());
      }
    }

    override async shutdown(): Promise<void> {
      this.#closed = true;
      generation++;
      // With no route the client cannot deregister, and that failure would make the library skip its clean-up.
      this.topicRouteCache.clear();
      await super.shutdown();
      this.#stream?.cancel();
    }

    override createTelemetryStream(endpoints: Endpoints): TelemetryStream {
      // The library reopens a broken stream from a timer that shutdown does not stop.
      if (this.#closed) return new PassThrough({ objectMode: true, transform: () => {} }) as unknown as TelemetryStream;
      const stream = super.createTelemetryStream(endpoints);
      // It also removes every listener from a stream that can still fail, which would end the process.
      stream.removeAllListeners = () =>
        PassThrough.prototype.removeAllListeners.call(stream).on('error', () => {}) as never;
      this.#stream = stream;
      return stream;
    }

    protected override async updateRoutes(): Promise<void> {
      if (!this.#closed) await super.updateRoutes();
      // A start that was given up must not go on to set its timers.
      if (this.#closed) {
        this.topicRouteCache.clear();
        throw new Error('The client was shut down');
      }
    }

    // The pause between attempts to start belongs to the caller.
    protected override async sleep(): Promise<void> {}
  }
  return Patched;
}

export class PatchedProducer extends patched(Producer) {
  /**
   * The proxy names the addresses that clients must use from then on, and the library waits in silence if they are
   * wrong. Call this before the start.
   */
  async checkAdvertisedAddresses(topic: string): Promise<void> {
    const request = new messages.QueryRouteRequest()
      .setTopic(new definitions.Resource().setName(topic))
      .setEndpoints(this.endpoints.toProtobuf());
    const ask = (endpoints: Endpoints): Promise<messages.QueryRouteResponse> =>
      this.rpcClientManager.queryRoute(endpoints, request, this.requestTimeout);
    const route = await ask(this.endpoints);
    StatusChecker.check(route.getStatus()?.toObject());
    const advertised = new TopicRouteData(route.getMessageQueuesList()).getTotalEndpoints();
    if (advertised.length === 0 || advertised.some(({ facade }) => facade === this.endpoints.facade)) return;
    await Promise.any(advertised.map(ask)).catch(({ errors }: AggregateError) => {
      throw new AdvertisedAddressError(this.endpoints.facade, advertised.join(' or '), errors[0]);
    });
  }

  async takes(kind: 'TRANSACTION' | 'NORMAL', topic: string): Promise<boolean> {
    const { messageQueues } = await this.getRouteData(topic);
    const allTake = (type: definitions.MessageType): boolean =>
      messageQueues.every((queue) => queue.acceptMessageTypesList.includes(type));
    // The proxy asks one broker at random, which may be dead.
    if (allTake(definitions.MessageType.MESSAGE_TYPE_UNSPECIFIED)) throw new Error(`The type of ${topic} is not known`);
    return allTake(definitions.MessageType[kind]);
  }

  /** One call for them all, where the library makes one for each message. */
  async sendBatch(topic: string, batch: Pick<MessageOptions, 'tag' | 'keys' | 'body'>[]): Promise<void> {
    const writable = (await this.getRouteData(topic)).messageQueues.filter(({ permission }) =>
      WRITABLE.has(permission),
    );
    const queue = writable[Math.floor(Math.random() * writable.length)];
    if (!queue) throw new Error(`No broker lets ${topic} be written`);
    const settings = this.publishingSettings;
    const request = new messages.SendMessageRequest();
    for (const each of batch) {
      request.addMessages(new PublishingMessage({ topic, ...each }, settings, false).toProtobuf(this.namespace, queue));
    }
    const reply = await this.rpcClientManager.sendMessage(queue.broker.endpoints, request, this.requestTimeout);
    for (const each of [reply, ...reply.getEntriesList()]) StatusChecker.check(each.getStatus()?.toObject());
  }
}

export class BatchConsumer extends patched(SimpleConsumer) {
  readonly #polls = new Map<string, Promise<{ broker: string; views: MessageView[] }>>();

  /** The library would take 30 s to learn of a broker that has come back, while the proxy already sends to it. */
  override async probe(): Promise<void> {
    await super.probe();
    await this.updateRoutes();
  }

  /**
   * Keeps a poll open at every broker, and gives the first answer. The library asks them in turn,
   * so an idle or dead one would hold up the rest.
   */
  async receiveFromAny(topic: string): Promise<MessageView[]> {
    for (const queue of (await this.getRouteData(topic)).messageQueues) {
      // A poll covers all the queues of its broker.
      const broker = queue.broker.name;
      if (this.#polls.has(broker) || !READABLE.has(queue.permission)) continue;
      this.#polls.set(
        broker,
        this.#poll(queue).then((views) => ({ broker, views })),
      );
    }
    if (this.#polls.size === 0) throw new Error(`No broker lets ${topic} be read`);
    const { broker, views } = await Promise.race(this.#polls.values());
    this.#polls.delete(broker);
    return views;
  }

  /** Never rejects: the failure may be one broker's, and the probe finds out if it is the client's. */
  async #poll(queue: MessageQueue): Promise<MessageView[]> {
    try {
      const all = FilterExpression.SUB_ALL;
      const request = this.wrapReceiveMessageRequest(DELIVERY_SIZE, queue, all, INVISIBLE_MS, LONG_POLL_MS);
      return await this.receiveMessage(request, queue, STOCK_POLL_MS);
    } catch (error) {
      if (!this.isRunning()) return [];
      logThrottled(`a poll of RocketMQ's broker ${queue.broker.name} failed`, error);
      return setTimeout(PAUSE_AFTER_FAILED_POLL_MS, []);
    }
  }

  /** One call for a whole delivery, where the library makes one for each message. */
  async ackAll(views: MessageView[]): Promise<void> {
    const [first] = views;
    if (!first) return;
    const request = new messages.AckMessageRequest()
      .setGroup(new definitions.Resource().setName(this.consumerGroup))
      .setTopic(new definitions.Resource().setName(first.topic));
    for (const view of views) request.addEntries().setMessageId(view.messageId).setReceiptHandle(view.receiptHandle);
    const reply = await this.ackMessageViaRpc(first.endpoints, request, this.requestTimeout);
    StatusChecker.check(reply.getStatus()?.toObject());
  }
}
