import type { Socket } from 'node:net';
import { openConnection } from '../../src/tools/load-test/connection.ts';
import type { RunLog } from './run-log.ts';

const PATIENCE_MS = 15_000;

export interface Request {
  method: 'GET' | 'POST' | 'PATCH';
  path: string;
  token: string;
  key?: string;
  respondAsync?: boolean;
  json?: object;
}

export interface Reply {
  status: number;
  location?: string;
  body: any;
}

/** Keep-alive connections to one instance. A general HTTP client would take the CPU that the service needs. */
export class ConnectionPool {
  /** The instance was frozen or dead until then, so a request sent earlier may have waited for any time. */
  excusedUntil = 0;
  readonly #idle: Socket[] = [];
  readonly #waiting = new Map<Socket, (reply?: Reply) => void>();

  constructor(
    readonly url: URL,
    readonly log: RunLog,
  ) {}

  /** Resolves with nothing if the answer is lost. */
  async send(request: Request): Promise<Reply | undefined> {
    const sentAt = performance.now();
    let socket = this.#idle.pop();
    while (socket?.destroyed) socket = this.#idle.pop();
    socket ??= await this.#connect();
    if (!socket) return undefined;

    const giveUp = setTimeout(() => socket.destroy(), PATIENCE_MS);
    const reply = await new Promise<Reply | undefined>((resolve) => {
      this.#waiting.set(socket, resolve);
      socket.write(this.#format(request));
    });
    clearTimeout(giveUp);
    const ms = performance.now() - sentAt;
    if (sentAt > this.excusedUntil && ms > this.log.longestWait.ms) {
      this.log.longestWait = { ms, request: `${request.method} ${request.path.slice(0, 70)}: ${reply?.status}` };
    }
    return reply;
  }

  #format({ method, path, token, key, respondAsync, json }: Request) {
    const body = json ? JSON.stringify(json) : '';
    return (
      `${method} ${path} HTTP/1.1\r\nHost: ${this.url.host}\r\nAuthorization: Bearer ${token}\r\n` +
      (key ? `Idempotency-Key: ${key}\r\n` : '') +
      (respondAsync ? 'Prefer: respond-async\r\n' : '') +
      `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`
    );
  }

  async #connect() {
    const settle = (reply?: Reply) => {
      this.#waiting.get(socket!)?.(reply);
      this.#waiting.delete(socket!);
    };
    const socket: Socket | undefined = await openConnection(this.url, {
      answered: (answer) => {
        const location = answer.status === 202 ? /\r\nlocation: *(\S+)/i.exec(answer.head)?.[1] : undefined;
        settle({ status: answer.status, location, body: JSON.parse(answer.body()) });
        // An instance may stop reading a connection until the Retry-After of an "overloaded".
        if (answer.last || (answer.status === 503 && answer.body().includes('"overloaded"'))) socket!.destroy();
        else this.#idle.push(socket!);
      },
      closed: settle,
      failed: (error) => {
        this.log.violations.push(`an answer could not be read: ${String(error)}`);
        socket!.destroy();
      },
    });
    return socket;
  }
}
