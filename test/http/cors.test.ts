import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { useDeployment } from '../support/deployment.ts';
import { type Answer, bodyOf, expectProblem } from '../support/http.ts';
import { Instance } from '../support/instance.ts';

const origin = 'https://shop.example.com';
const headers = { origin };
const asking = { 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization,prefer' };

function expectReadable(answer: Answer, status: number) {
  bodyOf(answer, status);
  expect(answer.headers).to.include({
    'access-control-allow-origin': origin,
    'access-control-expose-headers': 'Location,Retry-After',
  });
  expect(answer.headers.vary).to.include('Origin');
  expect(answer.headers).not.to.have.property('access-control-allow-credentials');
}

describe('CORS_ORIGINS', () => {
  const CORS_ORIGINS = 'http://localhost:5173, HTTPS://Shop.Example.com:443/';
  const shop = useDeployment({ broker: 'embedded', instances: 1, settings: { CORS_ORIGINS } });

  async function expectClosedTo(otherOrigin: string, via?: Instance) {
    for (const method of ['GET', 'OPTIONS']) {
      const answer = await shop.call(method, '/v1/orders', { via, headers: { origin: otherOrigin, ...asking } });
      expect(answer.headers, otherOrigin).not.to.have.property('access-control-allow-origin');
    }
  }

  it('answers a preflight, which has no token', async () => {
    const answer = await shop.call('OPTIONS', '/v1/sales/any/orders', { headers: { origin, ...asking } });
    bodyOf(answer, 204);
    expect(answer.headers).to.include({
      'access-control-allow-origin': origin,
      'access-control-allow-headers': 'authorization,prefer',
    });
    expect(answer.headers['access-control-allow-methods']).to.include('POST');
  });

  it('lets the page read answers and refusals', async () => {
    const sale = await shop.sale({ quantity: 2 });
    expectReadable(await shop.order(sale, { headers }), 201);
    const queued = await shop.order(sale, { headers: { origin, prefer: 'respond-async' } });
    expectReadable(queued, 202);
    await shop.outcome(queued.attempt);
    expectReadable(await shop.poll(queued.attempt, { headers }), 200);
    expectReadable(await shop.order(sale, { headers, quantity: 0 }), 400);
    expectReadable(await shop.order(sale, { headers, token: 'junk' }), 401);
    expectReadable(await shop.call('GET', '/nowhere', { headers }), 404);
    expectReadable(await shop.order(sale, { headers }), 409);
    expectReadable(await shop.order(sale, { headers, metadata: { note: 'x'.repeat(40_000) } }), 413);
    expectReadable(await shop.admin('GET', '/orders', undefined, { headers: { origin, accept: 'text/csv' } }), 200);
  });

  it('gives every origin the same public reply, so that a CDN may keep one copy', async () => {
    const sale = await shop.sale();
    const etag = (await shop.call('GET', '/openapi.json')).headers.etag;
    for (const [path, status, more] of [
      [`/v1/sales/${sale.id}`, 200],
      ['/v1/sales', 200],
      ['/v1/time', 200],
      ['/openapi.json', 304, { 'if-none-match': etag }],
      [`/v1/sales/${randomUUID()}`, 404],
      ['/v1/sales?limit=0', 400],
    ] as const) {
      for (const from of [undefined, origin, 'http://localhost:5173']) {
        const answer = await shop.call('GET', path, { headers: { origin: from, ...more } });
        bodyOf(answer, status);
        expect(answer.headers, path).to.include({ 'access-control-allow-origin': '*' });
        expect(answer.headers['access-control-expose-headers']).to.include('ETag');
      }
    }
  });

  it('lets the page read the 503 of an instance that is starting', async () => {
    const mysql = await shop.proxy('DATABASE_URL');
    mysql.breakAll('cut');
    const via = new Instance(['serve'], { ...shop.settings, DATABASE_URL: mysql.url });
    try {
      via.url = JSON.parse((await via.printed(/^.*"msg":"listening".*\n/m))[0]).url;
      bodyOf(await shop.call('OPTIONS', '/v1/sales', { via, headers: { origin, ...asking } }), 204);
      const answer = await shop.call('GET', '/v1/sales', { via, headers });
      expectProblem(answer, 503, 'unavailable');
      expectReadable(answer, 503);
      expect(answer.headers).to.have.property('retry-after');
    } finally {
      await via.kill();
    }
  });

  it('allows no origin that merely looks alike', async () => {
    for (const other of [`${origin}.example.net`, `${origin}:8443`, 'http://shop.example.com', 'null']) {
      await expectClosedTo(other);
    }
  });

  it('allows none by default', async () => {
    const via = await shop.start({ CORS_ORIGINS: undefined });
    await expectClosedTo(origin, via);
    const answer = await shop.call('GET', '/v1/sales', { via, headers });
    expect(answer.headers).not.to.have.property('access-control-allow-origin');
  });
});
