// The baseline: the least that a Koa process can do with a request.
import type { AddressInfo } from 'node:net';
import Koa from 'koa';

const server = new Koa()
  .use((ctx) => {
    ctx.body = { ok: true };
  })
  // With the default backlog, a crowd that connects at once would lose connections.
  .listen({ port: 0, host: '127.0.0.1', backlog: 65_535 }, () => {
    const { port } = server.address() as AddressInfo;
    console.log(JSON.stringify({ msg: 'listening', url: `http://127.0.0.1:${port}` }));
  });
