// A shop's whole side of a sale, as connect-a-shop.md tells it. Run `npm start`, then `npx tsx docs/example-shop.ts`.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseEnv } from 'node:util';
import { createSigner } from 'fast-jwt';

interface Order {
  id: string;
  status: string;
  total: number;
}
type Outcome = { status: 'ordered'; order: Order } | { status: 'refused'; code: string };
type Feed = { data: { type: string; data: Order & { refund?: { id: string; paymentId: string } } }[]; next: string };

const envFile = join(process.env.DATA_DIR ?? '.doorbuster', 'env');
const env = parseEnv(readFileSync(envFile, 'utf8')) as NodeJS.ProcessEnv;
const api = `http://${env.HOST}:${env.PORT}`;

// The back end: it alone has the secrets.

function logIn(buyerId: string): string {
  const { JWT_SECRET: key, JWT_ISSUER: iss, JWT_AUDIENCE: aud } = env;
  if (!key) throw new Error('This example signs its own tokens: start Doorbuster without JWKS_URL.');
  return createSigner({ key, iss, aud, expiresIn: '1h' })({ sub: buyerId });
}

async function admin<T>(method: string, path: string, body?: object): Promise<T> {
  const headers = { authorization: `Bearer ${env.ADMIN_TOKEN}` };
  const response = await fetch(`${api}/v1/admin${path}`, { method, headers, body: JSON.stringify(body) });
  const answer = (await response.json()) as T & { code?: string; detail?: string };
  // `refund_due` means that the payment is recorded. Its event does the rest.
  if (!response.ok && answer.code !== 'refund_due') throw new Error(`${path}: ${answer.detail}`);
  return answer;
}

// The front end: it has only the buyer's token.

/** Sends the same request until it has an answer that a retry would not change. */
async function insist(path: string, request: RequestInit): Promise<Response> {
  for (let attempt = 0; attempt < 20; attempt++) {
    const response = await fetch(new URL(path, api), request).catch(() => undefined);
    if (response && response.status !== 429 && response.status < 500) return response;
    await setTimeout(1000 * Number(response?.headers.get('Retry-After') ?? 1));
  }
  throw new Error('No answer. The order may exist: keep the key, and send it again later.');
}

async function buy(saleId: string, token: string, key: string): Promise<Outcome> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await insist(`/v1/sales/${saleId}/orders`, {
    method: 'POST',
    headers: { ...headers, 'idempotency-key': key },
  });
  const answer = (await response.json()) as Order & { code: string };
  if (response.status === 201) return { status: 'ordered', order: answer };
  if (response.status !== 202) return { status: 'refused', code: answer.code };
  for (;;) {
    await setTimeout(250);
    const poll = await insist(response.headers.get('Location') as string, { headers });
    if (!poll.ok) throw new Error(`The poll was answered ${poll.status}. Log in, and send the same key again.`);
    const outcome = (await poll.json()) as Outcome | { status: 'queued' };
    if (outcome.status !== 'queued') return outcome;
  }
}

// One unit, two buyers, and a payment that is made twice.

const sku = `kettle-${randomUUID()}`;
await admin('POST', '/items', { sku, name: 'Copper kettle', stock: 1 });
const sale = await admin<{ id: string }>('POST', '/sales', { sku, price: 1999, currency: 'USD', quantity: 1 });

const first = await buy(sale.id, logIn('buyer-1'), randomUUID());
if (first.status === 'refused') throw new Error(`buyer-1 was refused: ${first.code}`);
const { id, total, status } = first.order;
console.log(`buyer-1: ${status}`);
const second = await buy(sale.id, logIn('buyer-2'), randomUUID());
console.log(`buyer-2: ${second.status === 'refused' ? second.code : second.order.status}`);

for (const paymentId of ['payment-1', 'payment-2']) {
  const answer = await admin<Order & { code?: string }>('POST', `/orders/${id}/pay`, { paymentId, amount: total });
  console.log(`${paymentId}: ${answer.code ?? answer.status}`);
}

// A real shop stores `next`, and asks again from there for ever.
let page = await admin<Feed>('GET', '/events');
while (page.data.length > 0) {
  for (const { type, data } of page.data.filter((event) => event.data.id === id)) {
    console.log(`event: ${type}`);
    if (!data.refund) continue;
    // Pay the money back at your payment provider first.
    await admin('POST', `/refunds/${data.refund.id}/complete`);
    console.log(`${data.refund.paymentId}: refunded`);
  }
  page = await admin<Feed>('GET', `/events?after=${page.next}`);
}
