import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { expect } from 'chai';
import { execa } from 'execa';
import { Connections } from '../../src/http/connections.ts';
import { LargeReplies } from '../../src/http/large-replies.ts';
import { Connection } from '../support/connection.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, send } from '../support/http.ts';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { atOnce, eventually } from '../support/wait.ts';

const MEGABYTE = 1024 * 1024;
const get = (path: string, ...headers: string[]) =>
  [`GET ${path} HTTP/1.1`, 'Host: shop', ...headers, '\r\n'].join('\r\n');

describe('connections', () => {
  const sockets: Socket[] = [];
  afterEach(() => {
    for (const socket of sockets.splice(0)) socket.destroy();
  });

  /** It reads nothing until it is resumed. */
  async function open(port: number, firstBytes: string) {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    sockets.push(socket);
    await once(socket, 'connect');
    socket.write(firstBytes);
    return socket;
  }

  describe('to an instance', () => {
    const shop = useDeployment({ broker: 'embedded', instances: 1 });

    it('answer pipelined requests in order, large and small', async () => {
      const paths = Array.from({ length: 600 }, (_, index) => (index % 100 ? `/v1/sales?x${index}` : '/openapi.json'));
      const requests = paths.map((path) => get(path)).join('') + get('/healthz', 'Connection: close');
      const connection = await Connection.open(shop.instances[0]!, requests);
      await connection.closed;
      const seen = [...connection.received.matchAll(/"field":"(x\d+)"|"openapi":/g)].map(([, field]) => field);
      expect(seen).to.deep.equal(paths.map((path) => path.split('?')[1]));
    });

    it('take little memory when they ask for large pages and files, and never read', async () => {
      const instance = await shop.start();
      const sale = await shop.sale({ quantity: 1000, limitPerBuyer: 1000 });
      await atOnce(1000, () => shop.buy(sale, { buyer: 'ann', metadata: 'x'.repeat(4000) }));
      const memory = async () => {
        const text = bodyOf(await send(instance.url, 'GET', '/metrics', { token: ADMIN_TOKEN }));
        return Number(/^process_resident_memory_bytes (\d+)/m.exec(text)![1]);
      };
      const [port, before] = [Number(new URL(instance.url).port), await memory()];
      const page = get('/v1/orders?limit=1000', `Authorization: Bearer ${tokenFor('ann')}`);
      const file = get('/v1/admin/orders', `Authorization: Bearer ${ADMIN_TOKEN}`, 'Accept: text/csv');
      const stalled = await atOnce(6, (index) => open(port, (index % 2 ? page : file).repeat(50)));
      await eventually(() => expect(stalled.every((socket) => socket.read(0) || socket.readableLength)).to.equal(true));
      // This waits for MySQL behind whatever those have asked for.
      expect(bodyOf(await shop.admin('GET', '/orders?limit=1000', undefined, { via: instance })).data).to.have.lengthOf(
        1000,
      );
      expect((await memory()) - before).to.be.below(500 * MEGABYTE);
    });

    it('that are idle or half sent make way for new buyers when files run short', async () => {
      const script = 'ulimit -n 300 && exec "$0" dist/src/cli/main.js serve';
      const child = execa('sh', ['-c', script, process.execPath], { env: shop.settings, reject: false });
      try {
        let output = '';
        child.stdout.on('data', (text) => {
          output += text;
        });
        await eventually(() => expect(output).to.include('"ready"'));
        const via: any = { url: /"url":"(.*?)"/.exec(output)![1] };
        const sale = await shop.sale({ quantity: 10 });
        const halfBody = `POST /v1/sales/${sale.id}/passes HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer ${tokenFor('eve')}\r\nContent-Length: 9\r\n\r\n{`;
        for (const held of ['', get('/healthz'), 'GET /v1/ti', halfBody]) {
          for (let count = 0; count < 350; count++) await open(Number(new URL(via.url).port), held);
          await (await Connection.open(via, get('/v1/orders', `Authorization: Bearer ${tokenFor('new')}`))).heard(
            /^HTTP\/1.1 200/,
          );
        }
        // These all wait to be accepted, so the instance meets them in one burst.
        child.kill('SIGSTOP');
        for (let count = 0; count < 350; count++) await open(Number(new URL(via.url).port), get('/healthz'));
        const last = await Connection.open(via, get('/healthz'));
        child.kill('SIGCONT');
        await last.heard(/^HTTP\/1.1 200/);
        await shop.buy(sale, { via });
      } finally {
        child.kill('SIGKILL');
        await child;
      }
    });
  });

  describe('in a server of their own', () => {
    let stop: () => void;
    afterEach(() => stop());

    /** Resolves to whether the whole body was sent. */
    function write(replies: LargeReplies, response: ServerResponse, body) {
      return pipeline(Readable.from(replies.chunks(response, body), { highWaterMark: 1 }), response).then(
        () => true,
        () => false,
      );
    }

    async function listen(capacity: number) {
      const connections = new Connections(capacity);
      const served: ServerResponse[] = [];
      const accepted: Socket[] = [];
      const server = createServer((request, response) =>
        connections.serveInTurn(request, response, () => served.push(response)),
      ).on('connection', (socket) => accepted.push(socket) && connections.add(socket));
      await once(server.listen(0, '127.0.0.1'), 'listening');
      stop = () => server.close().closeAllConnections();
      const { port } = server.address() as AddressInfo;
      async function ask(requests = get('/')) {
        const count = served.length;
        const socket = await open(port, requests);
        await eventually(() => expect(served).to.have.length.above(count));
        return { socket, response: served.at(-1)! };
      }
      return { connections, served, accepted, port, ask };
    }

    it('stay open while they wait for an answer, however many one address has', async () => {
      const { served, accepted, port, ask } = await listen(30);
      await Promise.all(Array.from({ length: 25 }, () => ask()));
      for (let count = 0; count < 100; count++) await open(port, '');
      await eventually(() => expect(accepted).to.have.lengthOf(125));
      expect(accepted.filter(({ destroyed }) => !destroyed)).to.have.length.at.most(30);
      expect(served.filter(({ req }) => !req.socket.destroyed)).to.have.lengthOf(25);
    });

    it('are served one request at a time, and the one that sends most ahead is cut off', async () => {
      const { served, ask } = await listen(30);
      const modest = await ask(get('/').repeat(100));
      const greedy = await ask(get('/').repeat(5000));
      await eventually(() => expect(greedy.response.req.socket.destroyed).to.equal(true));
      expect(modest.response.req.socket.destroyed).to.equal(false);
      expect(served).to.have.lengthOf(2);
    });

    it('are cut off once they have stalled or trickled for 20 s, but not while they read', async () => {
      const { connections, ask } = await listen(30);
      const [stalled, trickling, reading] = [await ask(), await ask(), await ask()];
      const replies = new LargeReplies();
      const parts = Array(100_000).fill(Buffer.alloc(MEGABYTE));
      for (const { response } of [stalled, trickling, reading]) void write(replies, response, { parts, shared: true });
      const sending = [stalled, trickling, reading].map(({ response }) => response.req.socket);
      for (let second = 0; second < 60 && !(sending[0]!.destroyed && sending[1]!.destroyed); second++) {
        trickling.socket.read(1000);
        const taken = sending[2]!.bytesWritten;
        reading.socket.resume();
        await eventually(() => expect(sending[2]!.bytesWritten).to.be.above(taken + 100_000));
        reading.socket.pause();
        connections.cutSlowReaders();
        if (second < 19) expect(sending[0]!.destroyed).to.equal(false);
      }
      expect(sending.map(({ destroyed }) => destroyed)).to.deep.equal([true, true, false]);
    });

    it('share one budget of memory, in which the slowest reader makes way and the operator has a reserve', async () => {
      const { ask } = await listen(30);
      const replies = new LargeReplies();
      const body = { parts: [Buffer.alloc(30 * MEGABYTE)], shared: false };
      const [first, second] = [await ask(), await ask()];
      const written = [first, second].map(({ response }) => write(replies, response, body));
      expect([replies.makeRoom(body, false), replies.makeRoom(body, true)]).to.deep.equal([false, true]);
      await eventually(() => expect(replies.makeRoom(body, false)).to.equal(true));
      second.socket.resume();
      expect(await Promise.all(written)).to.deep.equal([false, true]);
    });
  });
});
