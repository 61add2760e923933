import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'chai';
import { HttpServer } from '../../src/http/server.ts';
import { eventually } from '../support/wait.ts';

const REGULARS = 20;
const NEWCOMERS = 100;

describe('a busy server', () => {
  it('accepts a crowd of new connections before it serves the open ones again and again', async () => {
    const served = { '/regular': 0, '/newcomer': 0 };
    const server = new HttpServer(
      (request, response) => {
        served[request.url!]++;
        response.end();
      },
      { DATABASE_POOL_SIZE: 2, KEEP_ALIVE_SECONDS: 5 },
    );
    const port = Number(new URL(await server.listen('127.0.0.1', 0)).port);
    const get = (path) => `GET ${path} HTTP/1.1\r\nHost: here\r\n\r\n`;
    const regulars = Array.from({ length: REGULARS }, () => {
      const socket = connect(port, '127.0.0.1').on('data', () => socket.write(get('/regular')));
      socket.write(get('/regular'));
      return socket;
    });
    await eventually(() => expect(served['/regular']).to.be.above(10 * REGULARS));

    const before = served['/regular'];
    const newcomers = Array.from({ length: NEWCOMERS }, () => connect(port, '127.0.0.1'));
    for (const socket of newcomers) socket.write(get('/newcomer'));
    await Promise.all(newcomers.map((socket) => once(socket, 'data')));
    const roundsMeanwhile = (served['/regular'] - before) / REGULARS;
    for (const socket of [...regulars, ...newcomers]) socket.resetAndDestroy();
    await server.drain();

    // With one connection accepted for each round of the regulars, this would be about NEWCOMERS.
    expect(roundsMeanwhile).to.be.below(NEWCOMERS / 4);
  });
});
