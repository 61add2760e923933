// The baseline: the least that a Koa process can do with a request.
import type { AddressInfo } from 'node:net';
import Koa from 'koa';

const server = new Koa()
  .use((ctx) => {
    ctx.body = { ok: true };
  })
  .listen(0, '127.0.0.1', () => {
    const { port } = server.address() as AddressInfo;
    console.log(JSON.stringify({ msg: 'listening', url: `http://127.0.0.1:${port}` }));
  });
