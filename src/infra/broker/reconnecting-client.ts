import pTimeout from 'p-timeout';
import { UnavailableError } from '../failure.ts';
import { startJob } from '../job.ts';
import { TIMING } from '../timing.ts';
import { waitFor } from '../wait-for.ts';

const PROBE_EVERY_MS = 1000;

export interface ClientLifecycle<Client> {
  name: string;
  create(): Client;
  start(client: Client): Promise<void>;
  probe(client: Client): Promise<unknown>;
  /** True while the server has told the client to wait. It is then kept, as a new one would be told the same. */
  paused?(client: Client): boolean;
  /** True for an error by which the server only asks for fewer calls. The client is sound, and is kept. */
  isThrottling?(error: unknown): boolean;
  stop(client: Client): Promise<void>;
}

/** Keeps one working client. A client that fails is replaced, as it may never receive again. */
export class ReconnectingClient<Client> {
  readonly #kind: ClientLifecycle<Client>;
  #client: Client | undefined;
  #stopWatching: (() => void) | undefined;
  #closed = false;
  /** Why there is no client. */
  #failure: unknown;

  constructor(kind: ClientLifecycle<Client>) {
    this.#kind = kind;
  }

  get connected(): boolean {
    return this.#client !== undefined && !this.#kind.paused?.(this.#client);
  }

  async open(signal: AbortSignal): Promise<void> {
    await waitFor(this.#kind.name, () => this.#connect(), signal);
    this.#stopWatching = startJob({
      name: `the link to ${this.#kind.name}`,
      pauseMs: PROBE_EVERY_MS,
      runOnce: async () => {
        await (this.#client ? this.use((client) => this.#kind.probe(client)) : this.#connect());
        return false;
      },
    });
  }

  /** Fails at once while there is no client. */
  async use<T>(call: (client: Client) => Promise<T>): Promise<T> {
    const client = this.#client;
    if (!client) throw new UnavailableError(`Not connected to ${this.#kind.name}`, { cause: this.#failure });
    try {
      return await call(client);
    } catch (error) {
      if (this.#client === client && this.connected && !this.#kind.isThrottling?.(error)) {
        this.#failure = error;
        await this.#discard();
      }
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#stopWatching?.();
    await this.#discard();
  }

  async #connect(): Promise<void> {
    const client = this.#kind.create();
    try {
      await pTimeout(this.#kind.start(client), { milliseconds: 2 * TIMING.call, message: 'It did not answer in time' });
    } catch (error) {
      this.#failure = error;
      await this.#kind.stop(client);
      throw error;
    }
    this.#client = client;
    // A client that connects after the close would be sent check-backs that nobody can answer.
    if (this.#closed) await this.#discard();
  }

  async #discard(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    if (client) await this.#kind.stop(client);
  }
}
