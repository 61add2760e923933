import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** `cut` closes a link. `stall` keeps its bytes until it is healed. `swallow` loses them, and it stays open. */
export type Fault = 'cut' | 'stall' | 'swallow';

export interface Aim {
  /** What a client must send on one link, in this order. */
  at: RegExp[];
  /** Strike before the last match reaches the server, or once the server has acted and is replying. */
  on: 'request' | 'reply';
  fault: Fault;
}

/** The COMMIT of a transaction that has inserted orders. */
export const ORDER_COMMIT = [/INSERT INTO orders/, /\bCOMMIT\b/];

// Enough of the bytes before a chunk to find a pattern that TCP has split.
const OVERLAP = 256;

/** One connection through the proxy. */
export class Link {
  #fault?: Fault;
  #stalled: (() => void)[] = [];
  readonly #sockets: Socket[];

  constructor(client: Socket, server: Socket, watch: (sender: Aim['on'], chunk: Buffer) => void) {
    this.#sockets = [client, server];
    this.#relay(client, server, (chunk) => watch('request', chunk));
    this.#relay(server, client, (chunk) => watch('reply', chunk));
  }

  #relay(from: Socket, to: Socket, watch: (chunk: Buffer) => void) {
    from.on('data', (chunk) => {
      watch(chunk);
      this.#pass(() => to.write(chunk));
    });
    // A close is news like any other: a silent link does not carry it.
    from.on('close', () => this.#pass(() => to.end()));
    from.on('error', () => from.destroy());
  }

  #pass(deliver: () => void) {
    if (!this.#fault) deliver();
    else if (this.#fault === 'stall') this.#stalled.push(deliver);
  }

  suffer(fault: Fault) {
    // Healing a later stall would let a link go on with bytes missing, which TCP never does.
    if (this.#fault === 'swallow' && fault === 'stall') return;
    this.#fault = fault;
    if (fault === 'cut') for (const socket of this.#sockets) socket.destroy();
  }

  /** Delivers what was stalled. A link that has lost bytes cannot go on, so it stays silent. */
  heal() {
    if (this.#fault !== 'stall') return;
    this.#fault = undefined;
    for (const deliver of this.#stalled.splice(0)) deliver();
  }
}

interface Trap extends Aim {
  progress: Map<Link, { matched: number; unread: string }>;
  struck(link: Link): void;
}

/** Stands between instances and one server on loopback, and breaks their links from outside. */
export class FaultProxy {
  /** The server's URL, with the proxy's port. */
  url = '';
  port = 0;
  #outage?: Fault;
  readonly #links = new Set<Link>();
  readonly #traps = new Set<Trap>();
  readonly #listener = createServer({ noDelay: true });

  static async open(serverUrl: string) {
    const proxy = new FaultProxy();
    const url = new URL(serverUrl);
    const serverPort = Number(url.port);
    proxy.#listener.on('connection', (client) => proxy.#accept(client, serverPort));
    await once(proxy.#listener.listen(0, '127.0.0.1'), 'listening');
    proxy.port = (proxy.#listener.address() as AddressInfo).port;
    url.port = String(proxy.port);
    proxy.url = url.href;
    return proxy;
  }

  /** Breaks the first link that fits the aim, and resolves then: awaiting it shows that the fault struck. */
  strike(aim: Aim) {
    return new Promise<Link>((struck) => this.#traps.add({ ...aim, progress: new Map(), struck }));
  }

  /** Breaks every link, and every new one, until `heal`. */
  breakAll(fault: Fault) {
    this.#outage = fault;
    for (const link of this.#links) link.suffer(fault);
  }

  heal() {
    this.#outage = undefined;
    this.#traps.clear();
    for (const link of this.#links) link.heal();
  }

  async close() {
    this.breakAll('cut');
    await once(this.#listener.close(), 'close');
  }

  #accept(client: Socket, serverPort: number) {
    const server = connect({ host: '127.0.0.1', port: serverPort, noDelay: true });
    const link: Link = new Link(client, server, (sender, chunk) => {
      for (const trap of this.#traps) {
        if (!springs(trap, link, sender, chunk)) continue;
        this.#traps.delete(trap);
        link.suffer(trap.fault);
        trap.struck(link);
      }
    });
    this.#links.add(link);
    if (this.#outage) link.suffer(this.#outage);
  }
}

function springs(trap: Trap, link: Link, sender: Aim['on'], chunk: Buffer) {
  let { matched, unread } = trap.progress.get(link) ?? { matched: 0, unread: '' };
  if (sender === 'request') {
    unread = unread.slice(-OVERLAP) + chunk.toString('latin1');
    for (const pattern of trap.at.slice(matched)) {
      const match = pattern.exec(unread);
      if (!match) break;
      unread = unread.slice(match.index + match[0].length);
      matched++;
    }
    trap.progress.set(link, { matched, unread });
  }
  return sender === trap.on && matched === trap.at.length;
}
