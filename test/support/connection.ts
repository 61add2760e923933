import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { expect } from 'chai';
import type { Instance } from './instance.ts';
import { eventually } from './wait.ts';

/** One TCP connection to an instance, for what an HTTP client would hide or refuse to do. */
export class Connection {
  received = '';
  readonly closed: Promise<unknown>;
  readonly socket: Socket;

  private constructor({ url }: Instance) {
    const { hostname, port } = new URL(url);
    this.socket = connect({ host: hostname, port: Number(port), noDelay: true });
    this.socket.setEncoding('latin1').on('data', (text) => {
      this.received += text;
    });
    // A reset is one way to be cut off.
    this.socket.on('error', () => {});
    this.closed = new Promise((resolve) => this.socket.once('close', resolve));
  }

  static async open(instance: Instance, firstBytes: string) {
    const connection = new Connection(instance);
    await once(connection.socket, 'connect');
    connection.socket.write(firstBytes);
    return connection;
  }

  /** Waits for `pattern` in all that has come so far. */
  heard(pattern: RegExp) {
    return eventually(() => {
      expect(this.received).to.match(pattern);
      return pattern.exec(this.received)!;
    });
  }
}
