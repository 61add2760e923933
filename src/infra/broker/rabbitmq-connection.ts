import { setMaxListeners } from 'node:events';
import { type ChannelModel, type ConfirmChannel, connect } from 'amqplib';
import pTimeout from 'p-timeout';
import { rejectBadCertificate } from '../certificate-fault.ts';
import { SetupError } from '../setup-error.ts';
import { TIMING } from '../timing.ts';

/** After two or three missed beats, RabbitMQ gives a lost consumer's messages to the others. */
const HEARTBEAT_SECONDS = 5;

/** One connection with one channel, on which every call has a deadline. Once it has failed, it stays so. */
export class RabbitMqConnection {
  readonly #url: URL;
  readonly #socket = new AbortController();
  #model: ChannelModel | undefined;
  #channel: ConfirmChannel | undefined;
  #failed = false;
  /** Aborted, with the reason, while calls cannot succeed. */
  #usable = newController();

  constructor(url: URL) {
    this.#url = new URL(url);
    if (!url.searchParams.has('heartbeat')) this.#url.searchParams.set('heartbeat', String(HEARTBEAT_SECONDS));
  }

  /** True while RabbitMQ, short of memory or disk, does not read from this connection. */
  get blocked(): boolean {
    return this.#usable.signal.aborted && !this.#failed;
  }

  async open(prepare: (channel: ConfirmChannel, model: ChannelModel) => Promise<unknown>): Promise<void> {
    try {
      // The options go on to the socket. The signal is the only way to drop one that has gone silent.
      const options = { noDelay: true, signal: this.#socket.signal };
      this.#model = await connect(this.#url.href, options);
      this.#watch(this.#model);
      const channel = await this.#model.createConfirmChannel();
      channel.on('error', (error) => this.fail(error));
      await prepare(channel, this.#model);
      this.#channel = channel;
    } catch (error) {
      rejectBadCertificate(error, 'RabbitMQ', 'BROKER_URL');
      throw asSetupError(error as Error) ?? error;
    }
  }

  async call<T>(work: (channel: ConfirmChannel) => Promise<T>): Promise<T> {
    const { signal } = this.#usable;
    signal.throwIfAborted();
    if (!this.#channel) throw new Error('Not connected to RabbitMQ');
    try {
      const message = 'RabbitMQ did not answer in time';
      return await pTimeout(work(this.#channel), { milliseconds: TIMING.call, message, signal });
    } catch (error) {
      if (!signal.aborted) this.fail(error as Error);
      throw error;
    }
  }

  fail(error: Error): void {
    if (this.blocked) this.#usable = newController();
    this.#failed = true;
    this.#usable.abort(error);
  }

  async close(): Promise<void> {
    await this.call(async () => this.#model?.close()).catch(() => {});
    this.#socket.abort();
  }

  #watch(model: ChannelModel): void {
    model.on('error', (error) => this.fail(error));
    model.on('close', (error) => this.fail(error ?? new Error('The connection to RabbitMQ is closed')));
    model.on('blocked', (reason) => this.#usable.abort(new Error(`RabbitMQ takes no messages: ${reason}`)));
    model.on('unblocked', () => {
      if (this.blocked) this.#usable = newController();
    });
  }
}

function newController(): AbortController {
  const controller = new AbortController();
  // Every call in flight listens.
  setMaxListeners(0, controller.signal);
  return controller;
}

/** The failures that waiting cannot cure. amqplib tells some of them apart only by its words. */
function asSetupError({ message, code }: Error & { code?: string | number }): SetupError | undefined {
  if (message.includes('Handshake terminated by server: 403')) {
    return new SetupError('RabbitMQ refused the login in BROKER_URL. Check the user, and URL-encode the password.');
  }
  if (message.includes('Expected ConnectionOpenOk')) {
    return new SetupError('RabbitMQ refused the vhost in BROKER_URL. Create it, and give the user permissions on it.');
  }
  if (code === 403 || code === 406) {
    return new SetupError(`RabbitMQ at BROKER_URL refused the exchange or a queue of this NAMESPACE. ${message}`);
  }
  return undefined;
}
