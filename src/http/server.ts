import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe } from '../common/log.ts';
import { SetupError } from '../common/setup-error.ts';

/** A crowd connects all at once. The kernel caps this at its own `somaxconn`. */
const BACKLOG = 65_535;
/** Longer than a load balancer's usual minute, so that it is not we who close a connection as it is reused. */
const KEEP_ALIVE_MS = 65_000;
const REQUEST_MS = 10_000;

export class HttpServer {
  /** Replaced as the instance goes from starting to serving. */
  app: RequestListener;
  readonly #server;
  #draining = false;

  constructor(app: RequestListener) {
    this.app = app;
    const timeouts = {
      keepAliveTimeout: KEEP_ALIVE_MS,
      headersTimeout: REQUEST_MS,
      requestTimeout: REQUEST_MS,
      connectionsCheckingInterval: 1000,
    };
    this.#server = createServer(timeouts, (request, response) => {
      if (this.#draining) response.setHeader('Connection', 'close');
      this.app(request, response);
    });
  }

  /** Resolves to the address, as a URL. */
  async listen(host: string, port: number): Promise<string> {
    await once(this.#server.listen({ host, port, backlog: BACKLOG }), 'listening').catch((error: unknown) => {
      throw new SetupError(`Cannot listen on ${host}:${port} (${describe(error)}). Set another HOST or PORT.`);
    });
    const address = this.#server.address() as AddressInfo;
    return `http://${address.family === 'IPv6' ? `[${address.address}]` : address.address}:${address.port}`;
  }

  /** Takes no new connection, and ends each open one after its last answer. */
  async drain(): Promise<void> {
    this.#draining = true;
    const closeIdle = setInterval(() => this.#server.closeIdleConnections(), 100);
    // Node stops timing requests once it is closed, so a client that never finishes one must be cut here.
    const cut = setTimeout(() => this.#server.closeAllConnections(), REQUEST_MS);
    await new Promise((resolve) => this.#server.close(resolve));
    clearInterval(closeIdle);
    clearTimeout(cut);
  }
}
