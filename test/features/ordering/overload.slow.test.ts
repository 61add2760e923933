import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { audit } from '../../support/auditor.ts';
import type { Sale } from '../../support/client.ts';
import { Connection } from '../../support/connection.ts';
import type { Deployment } from '../../support/deployment.ts';
import { ORDER_COMMIT } from '../../support/fault-proxy.ts';
import { bodyOf, expectProblem, tally } from '../../support/http.ts';
import type { Settings } from '../../support/program.ts';
import { together } from '../../support/together.ts';
import { tokenFor } from '../../support/tokens.ts';
import { atOnce, eventually } from '../../support/wait.ts';

const PROBE = 'GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n';

function orderHead(sale: Sale, buyer: string, ...headers: string[]) {
  const usual = ['Host: shop', `Authorization: Bearer ${tokenFor(buyer)}`, 'Idempotency-Key: key'];
  return [`POST /v1/sales/${sale.id}/orders HTTP/1.1`, ...usual, ...headers, '\r\n'].join('\r\n');
}

const wholeOrder = (sale: Sale, buyer: string, ...headers: string[]) =>
  `${orderHead(sale, buyer, 'Content-Length: 2', ...headers)}{}`;

/** An instance whose pipeline stands still, with one order in it, until `release`. */
async function startHeldUp(shop: Deployment, settings: Settings = {}) {
  const mysql = await shop.proxy('DATABASE_URL');
  const instance = await shop.start({ DATABASE_URL: mysql.url, ...settings });
  const sale = await shop.sale({ quantity: 30 });
  await shop.buy(sale);
  const held = mysql.strike({ at: ORDER_COMMIT, on: 'reply', fault: 'stall' });
  const first = shop.buy(sale);
  await held;
  const release = () => {
    mysql.heal();
    return first;
  };
  return { instance, sale, release };
}

/** A connection that has just been told `overloaded`. */
async function refuseConnection(shop: Deployment, settings: Settings = {}) {
  const { instance, sale, release } = await startHeldUp(shop, { QUEUE_SIZE: '1', ...settings });
  for (;;) {
    const askedAt = performance.now();
    const connection = await Connection.open(instance, wholeOrder(sale, randomUUID()));
    const [, seconds] = await connection.heard(/Retry-After: (\d).*"overloaded"/s);
    // The longest rest is the easiest to tell from none.
    if (seconds !== '3') continue;
    await release();
    return { instance, connection, pausedUntil: askedAt + 3000 };
  }
}

describe('overload', () => {
  describe('of the queue', () => {
    together(
      { broker: 'embedded' },
      {
        async 'refuses ten times what it holds with no wait for the pipeline, and spreads the retries'(shop) {
          const { sale, release } = await startHeldUp(shop, { QUEUE_SIZE: '10' });
          await atOnce(9, () => shop.enqueue(sale));
          const [status, refused] = await Promise.all([shop.read('/status'), atOnce(100, () => shop.order(sale))]);
          await release();
          expect(status.queueDepth).to.equal(10);
          for (const answer of refused) expectProblem(answer, 503, 'overloaded');
          expect(new Set(refused.map(({ headers }) => headers['retry-after']))).to.have.all.keys('1', '2', '3');
          expect(await audit(shop, sale)).to.equal(11);
        },

        async 'drops a client that hung up, unless it had asked for a 202'(shop) {
          const { instance, sale, release } = await startHeldUp(shop);
          const [impatient, polling] = await Promise.all([
            Connection.open(instance, wholeOrder(sale, 'impatient')),
            Connection.open(instance, wholeOrder(sale, 'polling', 'Prefer: respond-async')),
          ]);
          await polling.heard(/^HTTP\/1.1 202/);
          await eventually(async () => expect(await shop.read('/status')).to.include({ queueDepth: 3 }));
          // The instance closes its own end in reply, and so has noticed.
          await Promise.all([impatient, polling].map(({ socket, closed }) => socket.end() && closed));
          await release();
          await eventually(async () => expect(await shop.read('/status')).to.include({ queueDepth: 0 }));
          const orders = await shop.sql("SELECT buyer_id FROM orders WHERE buyer_id IN ('impatient', 'polling')");
          expect(orders).to.deep.equal([{ buyer_id: 'polling' }]);
          await shop.buy(sale, { buyer: 'polling', key: 'key' });
          expect(await audit(shop, sale)).to.equal(3);
        },
      },
    );
  });

  describe('by clients that do not wait, or never finish', () => {
    together(
      { broker: 'embedded' },
      {
        async 'leaves a refused connection unread until its Retry-After, and then serves it'(shop) {
          const { connection, pausedUntil } = await refuseConnection(shop);
          connection.socket.write(PROBE);
          await connection.heard(/HTTP\/1.1 200/);
          expect(performance.now()).to.be.above(pausedUntil - 10);
        },

        async 'goes on reading a connection whose request has waited out its deadline already'(shop) {
          const mysql = await shop.proxy('DATABASE_URL');
          const instance = await shop.start({ DATABASE_URL: mysql.url });
          const sale = await shop.sale();
          const open = () => Connection.open(instance, wholeOrder(sale, randomUUID()));
          // A paused connection is late at every try, and a busy machine only at some.
          await eventually(async () => {
            // Two look-ups in a row time out, which outlasts the requests of the second.
            const stallLookUp = () => mysql.strike({ at: [/orders_of_buyer/], on: 'reply', fault: 'stall' });
            await Promise.all([stallLookUp(), open()]);
            const [, crowd] = await Promise.all([stallLookUp(), atOnce(40, open)]);
            await Promise.all(crowd.map((connection) => connection.heard(/"code"/)));
            const connection = crowd.find(({ received }) => /Retry-After: 3.*"overloaded"/s.test(received))!;
            const refusedAt = performance.now();
            connection.socket.write(PROBE);
            await connection.heard(/HTTP\/1.1 200/);
            expect(performance.now()).to.be.below(refusedAt + 2500);
          }, 45_000);
        },

        async "goes on reading a proxy's connection, which carries other clients too"(shop) {
          await eventually(async () => {
            const { connection, pausedUntil } = await refuseConnection(shop, { TRUST_PROXY: '1' });
            connection.socket.write(PROBE);
            await connection.heard(/HTTP\/1.1 200/);
            expect(performance.now()).to.be.below(pausedUntil);
          }, 45_000);
        },

        async 'drains on SIGTERM without waiting to read a refused connection'(shop) {
          const { instance, connection } = await refuseConnection(shop);
          connection.socket.write(PROBE);
          expect(await instance.stop()).to.equal(0);
          await connection.closed;
          expect(connection.received).not.to.include('HTTP/1.1 200');
        },

        async 'never passes MAX_ORDERS_PER_SECOND, and refuses what could not be served in time'(shop) {
          const cap = 15;
          const capped = await shop.start({ MAX_ORDERS_PER_SECOND: String(cap) });
          const sale = await shop.sale({ quantity: 10 * cap });
          const began = performance.now();
          const answers = await atOnce(10 * cap, () => shop.order(sale));
          expect(tally(answers)).to.include.keys('201', 'overloaded');
          const wonAt = answers.filter(({ status }) => status === 201).map(({ attempt }) => attempt.answeredAt!);
          for (const [earlier, at] of wonAt.toSorted((a, b) => a - b).entries()) {
            expect(earlier + 1).to.be.at.most(cap * Math.ceil((at - began) / 1000));
          }
          await shop.start();
          shop.instances = shop.instances.filter((instance) => instance !== capped);
          expect(await audit(shop, sale)).to.be.at.least(wonAt.length);
        },

        async 'cuts off silence, slow headers, slow bodies and oversized requests'(shop) {
          const instance = await shop.start();
          const sale = await shop.sale();
          const cases = [
            { status: 408, first: '' },
            { status: 408, first: 'GET /v1/time HTTP/1.1\r\nX-Slow: ', drip: 'x' },
            { status: 408, first: `${orderHead(sale, 'A', 'Content-Length: 1000')}{}`, drip: ' ' },
            { status: 431, first: orderHead(sale, 'B', `X-Long: ${'x'.repeat(20_000)}`) },
            { status: 413, first: orderHead(sale, 'C', 'Content-Length: 1000000000') },
            {
              status: 413,
              first: `${orderHead(sale, 'D', 'Transfer-Encoding: chunked')}ffff\r\n${' '.repeat(33_000)}`,
            },
          ];
          await Promise.all(
            cases.map(async ({ status, first, drip }) => {
              const connection = await Connection.open(instance, first);
              const dripping = setInterval(() => drip && connection.socket.write(drip), 700);
              await connection.closed;
              clearInterval(dripping);
              expect(connection.received, first.slice(0, 40)).to.include(`HTTP/1.1 ${status}`);
            }),
          );
          bodyOf(await shop.call('GET', '/readyz'));
          expect(await audit(shop, sale)).to.equal(0);
        },
      },
    );
  });
});
