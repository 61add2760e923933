// A stand-in for Stripe's API, its payment page and its webhooks, on loopback.
import { createHmac } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { send } from './http.ts';
import { MockServer } from './mock-server.ts';
import { StripeFault, StripeLedger } from './stripe-ledger.ts';

const KEY = 'sk_standin_key';
const SECRET = 'whsec_of_the_stand_in_only';

/** `lost`: it acts, and then drops the connection. `hung`: it never answers. A status is answered without acting. */
export type CallFault = 'lost' | 'hung' | number | undefined;

export function signatureOf(body: string, { secret = SECRET, at = Date.now() } = {}) {
  const time = Math.floor(at / 1000);
  return `t=${time},v1=${createHmac('sha256', secret).update(`${time}.${body}`).digest('hex')}`;
}

/** Reads `a[b][0]=c`. A list becomes an object with numbers for keys. */
function parseForm(text: string) {
  const form: any = {};
  for (const [name, value] of new URLSearchParams(text)) {
    const path = name.split(/[[\]]+/).filter(Boolean);
    const parent = path.slice(0, -1).reduce((object, key) => (object[key] ??= {}), form);
    parent[path.at(-1)!] = value;
  }
  return form;
}

export class StripeStandIn {
  readonly ledger = new StripeLedger((event) => this.onEvent(event));
  readonly server = new MockServer((request, response) => void this.#serve(request, response));
  /** By default each event is sent once, at once. */
  onEvent: (event: any) => void = (event) => void this.deliver(event).catch(() => {});
  faultOf: (call: string) => CallFault = () => undefined;
  readonly requests: { method: string; url: string; body: string }[] = [];
  readonly #answers = new Map<string, { body: string; answer: [number, any] }>();

  /** `receiver` gives the URL of an instance. */
  constructor(readonly receiver: () => string) {}

  /** Gives the settings that switch Stripe on. */
  async open(publicUrl = 'https://sale.example.com') {
    await this.server.open();
    return {
      STRIPE_SECRET_KEY: KEY,
      STRIPE_WEBHOOK_SECRET: SECRET,
      STRIPE_API_URL: this.server.url,
      PUBLIC_URL: publicUrl,
    };
  }

  async deliver(event: object) {
    const raw = JSON.stringify(event, null, 2);
    return send(this.receiver(), 'POST', '/v1/stripe/events', {
      raw,
      headers: { 'stripe-signature': signatureOf(raw) },
    });
  }

  /** As Stripe does after 24 hours. */
  forgetKeys() {
    this.#answers.clear();
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, this.server.url);
    const body = await readText(request).catch(() => undefined);
    if (body === undefined) return;
    if (!url.pathname.startsWith('/v1/')) return this.#servePage(request.method!, url.pathname, response);
    const call = `${request.method} ${url.pathname}`;
    this.requests.push({ method: request.method!, url: request.url!, body });
    const fault = request.headers.authorization === `Bearer ${KEY}` ? this.faultOf(call) : 401;
    if (fault === 'hung') return;
    const [status, json] =
      typeof fault === 'number'
        ? [fault, { error: { message: `The stand-in answers ${fault}.` } }]
        : this.#once(request.headers['idempotency-key'] as string, body, () =>
            this.#act(call, parseForm(body || url.search)),
          );
    if (fault === 'lost') request.socket.destroy();
    else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  }

  #once(key: string | undefined, body: string, act: () => object): [number, any] {
    const earlier = key ? this.#answers.get(key) : undefined;
    if (earlier) return earlier.body === body ? earlier.answer : [400, { error: { type: 'idempotency_error' } }];
    let answer: [number, any];
    try {
      answer = [200, structuredClone(act())];
    } catch (error) {
      if (!(error instanceof StripeFault)) throw error;
      answer = [error.status, { error: { type: 'invalid_request_error', code: error.code, message: error.message } }];
    }
    if (key) this.#answers.set(key, { body, answer });
    return answer;
  }

  #act(call: string, form: any) {
    const { ledger } = this;
    const id = /cs_\w+/.exec(call)?.[0] ?? '';
    const listOf = (data: any[]) => {
      const from = data.findIndex((each) => each.id === form.starting_after) + 1;
      const to = from + Number(form.limit);
      return { object: 'list', data: data.slice(from, to), has_more: to < data.length };
    };
    switch (call.replace(/cs_\w+/, ':id')) {
      case 'POST /v1/checkout/sessions':
        return ledger.createSession(form, this.server.url);
      case 'POST /v1/checkout/sessions/:id/expire':
        return ledger.expire(id);
      case 'GET /v1/checkout/sessions/:id':
        return { ...ledger.session(id), payment_intent: ledger.intents.get(ledger.session(id).payment_intent) ?? null };
      case 'POST /v1/refunds':
        return ledger.refund(form);
      case 'GET /v1/refunds':
        return listOf(ledger.refundsOf(form.payment_intent));
      case 'GET /v1/events': {
        const types = Object.values(form.types);
        return listOf(
          ledger.events.filter(({ type, created }) => types.includes(type) && created >= form.created.gte).reverse(),
        );
      }
      default:
        throw new StripeFault(404, 'unknown_route');
    }
  }

  #servePage(method: string, path: string, response: ServerResponse) {
    const session = this.ledger.sessions.get(path.replace('/pay/', ''));
    if (session?.status === 'open' && method === 'POST') {
      this.ledger.pay(session.id);
      response.writeHead(303, { location: session.request.success_url }).end();
      return;
    }
    const content =
      session?.status === 'open'
        ? `<form method="post"><button>Pay ${session.amount_total}</button></form><a href="${session.request.cancel_url}">Back</a>`
        : '<p>This page has ended.</p>';
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<!doctype html><link rel="icon" href="data:,">${content}`);
  }
}
