// Mends what rocketmq-client-nodejs 1.0.8 gets wrong when a broker goes away. It leans on that exact version.
import { randomBytes } from 'node:crypto';
import { PassThrough } from 'node:stream';
import {
  type BaseClient,
  type Endpoints,
  MessageIdFactory,
  type MessageView,
  Producer,
  SimpleConsumer,
  StatusChecker,
} from 'rocketmq-client-nodejs';
import definitions from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb.js';
import grpcService from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_grpc_pb.js';
import messages from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_pb.js';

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
    super(address, credentials, { 'doorbuster.generation': generation, 'grpc.enable_channelz': 0 });
  }
};

type ReceiveArguments = Parameters<SimpleConsumer['receiveMessage']>;

/** A stock proxy stretches a shorter poll to this, and refuses a call whose deadline leaves no room for that. */
const STOCK_POLL_MS = 5000;

export interface Probed {
  /** Rejects unless the broker answers and still knows this client. */
  probe(): Promise<void>;
}

// oxlint-disable-next-line typescript/no-explicit-any -- TypeScript requires this signature of a mixin.
type Constructor<T> = abstract new (...args: any[]) => T;

function mended<Base extends Constructor<BaseClient>>(Client: Base): Base & Constructor<Probed> {
  abstract class Mended extends Client {
    #closed = false;
    #stream: TelemetryStream | undefined;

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
      // With no route there is nobody to say goodbye to, and a failed goodbye would skip the cleaning up.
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
  return Mended;
}

export class TransactionProducer extends mended(Producer) {
  async takesTransactions(topic: string): Promise<boolean> {
    const { messageQueues } = await this.getRouteData(topic);
    return messageQueues.every((queue) => queue.acceptMessageTypesList.includes(definitions.MessageType.TRANSACTION));
  }
}

export class BatchConsumer extends mended(SimpleConsumer) {
  protected override receiveMessage(request: ReceiveArguments[0], queue: ReceiveArguments[1]): Promise<MessageView[]> {
    return super.receiveMessage(request, queue, STOCK_POLL_MS);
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
