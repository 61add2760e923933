import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pushTo } from '../domain/maps.ts';
import { logThrottled } from '../infra/log.ts';
import { networkOf } from './network.ts';

/** Over all connections. Node reads every request that a client sends ahead, and each takes a few kilobytes. */
const MOST_PIPELINED = 4096;
/** A reader may fall this far behind the slowest rate before it is cut off. */
const PATIENCE_SECONDS = 20;
const SLOWEST_BYTES_PER_SECOND = 16 * 1024;
/** Choosing connections to close means scanning all of them, so this share of them is closed after each scan. */
const CLOSED_AT_ONCE = 1 / 64;
/** A connection that is alone at its address has this long to send its request, even when the process is short of files. */
const SAFE_IDLE_MS = 1000;

interface Connection {
  /** Node keeps the socket's current response in this private field, and has no public way to read it. */
  socket: Socket & { _httpMessage?: ServerResponse | null };
  /** When it was opened, or its last request began. */
  usedAt: number;
  /** Requests that wait for an earlier reply. */
  pipelined: number;
  network?: string;
  /** While it has unsent bytes. */
  backlog?: { takenBytes: number; secondsLeft: number } | undefined;
}

/** After a plain close the system would keep the unsent bytes, and go on trying to deliver them. */
export function cutOff(socket: Socket): void {
  if (socket.writableLength > 0 && !socket.destroyed) socket.resetAndDestroy();
  else socket.destroy();
}

/** Whether the connection waits for the client: to send a request or the rest of one, or to read a reply. */
function isIdle({ socket, pipelined }: Connection): boolean {
  return !socket._httpMessage?.req.complete || socket.writableLength > 0 || pipelined > 0;
}

function groupByNetwork(connections: Connection[]): Connection[][] {
  const groups = new Map<string, Connection[]>();
  for (const connection of connections) {
    connection.network ??= networkOf(connection.socket.remoteAddress ?? '');
    pushTo(groups, connection.network, connection);
  }
  return [...groups.values()];
}

/** Keeps any client from using up the files or the memory of the process with its connections. */
export class Connections {
  readonly #capacity: number;
  readonly #open = new Map<Socket, Connection>();
  #pipelined = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  add(socket: Socket): void {
    const connection = { socket, usedAt: performance.now(), pipelined: 0 };
    this.#open.set(socket, connection);
    socket.on('close', () => this.#forget(connection));
    if (this.#open.size > this.#capacity) this.#makeRoom();
  }

  /** A pipelined request is served only once the reply before it has been taken, so unread replies cannot pile up. */
  serveInTurn(request: IncomingMessage, response: ServerResponse, serve: RequestListener): void {
    const connection = this.#open.get(request.socket);
    if (!connection) return;
    connection.usedAt = performance.now();
    if (response.socket) return serve(request, response);

    connection.pipelined++;
    response.once('socket', () =>
      setImmediate(() => {
        if (!this.#open.has(connection.socket)) return;
        connection.pipelined--;
        this.#pipelined--;
        serve(request, response);
      }),
    );
    if (++this.#pipelined > MOST_PIPELINED) {
      this.#close([...this.#open.values()].reduce((most, next) => (next.pipelined > most.pipelined ? next : most)));
    }
  }

  /** Call it once a second. */
  cutSlowReaders(): void {
    for (const connection of this.#open.values()) {
      const { socket, backlog } = connection;
      if (socket.writableLength === 0) {
        connection.backlog = undefined;
        continue;
      }
      const takenBytes = socket.bytesWritten - socket.writableLength;
      const secondsLeft = backlog
        ? Math.min(
            PATIENCE_SECONDS,
            backlog.secondsLeft - 1 + (takenBytes - backlog.takenBytes) / SLOWEST_BYTES_PER_SECOND,
          )
        : PATIENCE_SECONDS;
      connection.backlog = { takenBytes, secondsLeft };
      if (secondsLeft <= 0) this.#close(connection);
    }
  }

  /**
   * Closes the connections that have been idle longest, weighted by how many idle ones their address holds.
   * There is no cap for an address, since a load balancer or a carrier may need nearly all connections.
   */
  #makeRoom(): void {
    const [all, now] = [[...this.#open.values()], performance.now()];
    const idlest = groupByNetwork(all.filter(isIdle))
      .flatMap((group) => group.map((connection) => ({ connection, weight: (now - connection.usedAt) * group.length })))
      .filter(({ weight }) => weight > SAFE_IDLE_MS)
      .sort((a, b) => b.weight - a.weight)
      .slice(0, Math.ceil(all.length * CLOSED_AT_ONCE));
    for (const { connection } of idlest) this.#close(connection);
    if (idlest.length === 0) {
      const largest = groupByNetwork(all).reduce((most, next) => (next.length > most.length ? next : most));
      this.#close(largest.at(-1) as Connection);
    }
    logThrottled('connections were closed to make room', `Only ${this.#capacity} fit. Raise "ulimit -n" for more.`);
  }

  #close(connection: Connection): void {
    this.#forget(connection);
    cutOff(connection.socket);
  }

  #forget(connection: Connection): void {
    if (this.#open.delete(connection.socket)) this.#pipelined -= connection.pipelined;
  }
}
