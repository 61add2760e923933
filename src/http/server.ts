import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe } from '../infra/log.ts';
import type { Settings } from '../infra/settings.ts';
import { SetupError } from '../infra/setup-error.ts';
import { AcceptPriority } from './accept-priority.ts';
import { Connections } from './connections.ts';

/** A crowd connects all at once. The kernel caps this at its own `somaxconn`. */
const BACKLOG = 65_535;
const REQUEST_MS = 10_000;
/** For Node itself, Redis, the broker and webhooks. */
const RESERVED_FILES = 128;

let openFilesLimit: number | undefined;

/** Node gives it only in its whole diagnostic report, which walks every open socket. */
function readOpenFilesLimit(): number {
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | 'unlimited' } } };
  const limit = userLimits?.open_files.soft;
  return typeof limit === 'number' ? limit : Number.POSITIVE_INFINITY;
}

/** How many connections fit under the limit on open files. Past that limit every new one would be reset. */
export function connectionCapacity(otherFiles: number): number {
  openFilesLimit ??= readOpenFilesLimit();
  return Math.max(Math.floor(openFilesLimit / 4), openFilesLimit - RESERVED_FILES - otherFiles);
}

export class HttpServer {
  /** Replaced as the instance goes from starting to serving. */
  app: RequestListener;
  readonly #server;
  #draining = false;

  constructor(app: RequestListener, settings: Pick<Settings, 'DATABASE_POOL_SIZE' | 'KEEP_ALIVE_SECONDS'>) {
    this.app = app;
    const capacity = connectionCapacity(settings.DATABASE_POOL_SIZE);
    const connections = new Connections(capacity);
    const timeouts = {
      keepAliveTimeout: settings.KEEP_ALIVE_SECONDS * 1000,
      headersTimeout: REQUEST_MS,
      requestTimeout: REQUEST_MS,
      connectionsCheckingInterval: 1000,
    };
    const priority = new AcceptPriority(capacity);
    const serve: RequestListener = (request, response) => {
      if (priority.isHolding) return priority.hold(() => serve(request, response));
      if (this.#draining) response.setHeader('Connection', 'close');
      this.app(request, response);
    };
    this.#server = createServer(timeouts, (request, response) => connections.serveInTurn(request, response, serve));
    this.#server.on('connection', (socket) => {
      priority.accepted();
      connections.add(socket);
    });
    const cutting = setInterval(() => connections.cutSlowReaders(), 1000).unref();
    this.#server.on('close', () => clearInterval(cutting));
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
