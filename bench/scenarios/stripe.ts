import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { RowDataPacket } from 'mysql2';
import { Database } from '../../db/database.ts';
import { readSigningKey } from '../../db/deployment.ts';
import { createPseudonymise } from '../../src/infra/pseudonyms.ts';
import { encodeRequest } from '../../src/tools/load-test/crowd.ts';
import { rush } from '../../src/tools/load-test/rush.ts';
import { ordersPerSecond, prepareRush, sellOut, UNTIMED_SECONDS } from '../measure.ts';
import type { Bench, Scenario } from '../scenario.ts';
import { paidEvent } from '../stripe-event.ts';

const PAYMENTS = 20_000;
const PAYERS = 256;
const SECRET = `whsec_${randomUUID()}`;

let hangingStripe: Promise<string> | undefined;

/** It takes calls and never answers them. */
async function startHangingStripe(): Promise<string> {
  const server = createServer().on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function readTag({ settings }: Bench): Promise<string> {
  const database = new Database(String(settings.DATABASE_URL));
  return createPseudonymise(await database.use(readSigningKey).finally(() => database.close()))('stripe');
}

async function paymentsPerSecond(bench: Bench, noticesFor: (orderIds: string[]) => Promise<Buffer[]>): Promise<number> {
  const { service, database, operator } = bench;
  const saleId = await sellOut(bench, PAYMENTS);
  const [unpaid] = await database.query<RowDataPacket[]>('SELECT id FROM orders WHERE sale_id = ?', [saleId]);
  const requests = await noticesFor(unpaid.map(({ id }) => id));
  const { seconds } = await rush({ url: service.url, requests, connections: PAYERS, seconds: UNTIMED_SECONDS });
  const [[row]] = await database.query<RowDataPacket[]>(
    "SELECT COUNT(*) AS paid FROM orders WHERE sale_id = ? AND status = 'paid'",
    [saleId],
  );
  if (row?.paid !== PAYMENTS) throw new Error(`${row?.paid} orders are paid, of ${PAYMENTS}`);
  await operator.audit(saleId);
  return PAYMENTS / seconds;
}

async function webhooksFor(bench: Bench, orderIds: string[]): Promise<Buffer[]> {
  await bench.database.query(
    `INSERT INTO checkouts SELECT id, id, id, 'open', REPEAT('x', 800), id, REPEAT('x', 400), NOW(), NOW() + INTERVAL 1 DAY
     FROM orders WHERE id IN (?)`,
    [orderIds],
  );
  const [doorbuster, time] = [await readTag(bench), Math.floor(Date.now() / 1000)];
  return orderIds.map((orderId) => {
    const body = paidEvent({ doorbuster, checkoutId: orderId, orderId, shipping: '495' }, 2494);
    const signature = `t=${time},v1=${createHmac('sha256', SECRET).update(`${time}.${body}`).digest('hex')}`;
    const headers = { 'Stripe-Signature': signature, 'Content-Length': String(Buffer.byteLength(body)) };
    const head = encodeRequest({ method: 'POST', url: new URL('/v1/stripe/events', bench.service.url), headers });
    return Buffer.concat([head, Buffer.from(body)]);
  });
}

export const stripe: Scenario = {
  title: `Stripe's webhooks beside plain payments, on ${PAYERS} connections, while Stripe's API hangs`,
  importsService: true,
  targets: [
    { figure: 'Webhooks against plain payments, %', atLeast: 70 },
    { figure: 'Orders with Stripe on, against off, %', atLeast: 95 },
  ],
  async round(plain) {
    hangingStripe ??= startHangingStripe();
    const service = await plain.serviceWith({
      STRIPE_SECRET_KEY: 'sk_bench',
      STRIPE_WEBHOOK_SECRET: SECRET,
      STRIPE_API_URL: await hangingStripe,
      PUBLIC_URL: 'https://sale.example.com',
    });
    const bench = { ...plain, service };
    const headers = { Authorization: `Bearer ${bench.adminToken}` };
    const payments = await paymentsPerSecond(bench, async (ids) =>
      ids.map((id) => {
        const url = new URL(`/v1/admin/orders/${id}/pay`, service.url);
        return encodeRequest({ method: 'POST', url, headers, json: { paymentId: randomUUID(), amount: 1999 } });
      }),
    );
    const webhooks = await paymentsPerSecond(bench, (ids) => webhooksFor(bench, ids));
    const [off, on] = [
      await ordersPerSecond(plain, await prepareRush(plain)),
      await ordersPerSecond(bench, await prepareRush(bench)),
    ];
    return {
      'Plain payments/s': payments,
      'Webhooks/s': webhooks,
      'Webhooks against plain payments, %': (100 * webhooks) / payments,
      'Orders with Stripe on, against off, %': (100 * on) / off,
    };
  },
};
