// The state of a Stripe account, as far as Checkout, refunds and disputes go. It imports nothing from the product.
import { randomUUID } from 'node:crypto';

const MINIMUM = 50;

export class StripeFault extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
  ) {
    super(`The stand-in says ${code}.`);
  }
}

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const seconds = () => Math.floor(Date.now() / 1000);
const sumOf = (rows: any[]) => rows.reduce((sum, { amount }) => sum + amount, 0);

export class StripeLedger {
  readonly sessions = new Map<string, any>();
  readonly intents = new Map<string, any>();
  readonly refunds: any[] = [];
  readonly disputes: any[] = [];
  readonly events: any[] = [];
  /** The status in which a new refund begins. */
  refundStatus = () => 'succeeded';

  constructor(readonly onEvent: (event: any) => void) {}

  /** `request` is kept on the session, for tests to read. */
  createSession(request: any, origin: string) {
    const lines = Object.values<any>(request.line_items);
    const total = lines.reduce((sum, { quantity, price_data }) => sum + quantity * price_data.unit_amount, 0);
    if (total < MINIMUM) throw new StripeFault(400, 'amount_too_small');
    const lasts = request.expires_at - seconds();
    if (lasts < 1800 || lasts > 86_400) throw new StripeFault(400, 'invalid_expiry');
    const id = newId('cs');
    const session = {
      id,
      object: 'checkout.session',
      url: `${origin}/pay/${id}`,
      status: 'open',
      payment_status: 'unpaid',
      payment_intent: null,
      amount_total: total,
      currency: lines[0].price_data.currency,
      metadata: request.metadata,
      request,
    };
    this.sessions.set(id, session);
    return session;
  }

  session(id: string) {
    if (!this.sessions.has(id)) throw new StripeFault(404, 'resource_missing');
    return this.sessions.get(id);
  }

  expire(id: string) {
    return this.#emit('checkout.session.expired', Object.assign(this.#open(id), { status: 'expired', url: null }));
  }

  /** As the buyer. Gives the id of the payment. With `later`, it waits for `settle`. */
  pay(id: string, { later = false, name = 'Buyer One' } = {}): string {
    const session = this.#open(id);
    const { amount_total: amount, currency } = session;
    const intent = { id: newId('pi'), status: later ? 'processing' : 'succeeded', amount, currency };
    this.intents.set(intent.id, intent);
    const [country] = Object.values(session.request.shipping_address_collection?.allowed_countries ?? {});
    const address = {
      line1: '1 Example Street',
      line2: null,
      city: 'Exampleton',
      state: null,
      postal_code: '01234',
      country,
    };
    Object.assign(session, {
      status: 'complete',
      payment_status: later ? 'unpaid' : 'paid',
      payment_intent: intent.id,
      customer_details: { email: 'buyer@example.com', phone: null },
      collected_information: { shipping_details: country ? { name, address } : null },
    });
    this.#emit('checkout.session.completed', session);
    return intent.id;
  }

  settle(id: string, succeeds: boolean) {
    const session = this.session(id);
    this.intents.get(session.payment_intent).status = succeeds ? 'succeeded' : 'requires_payment_method';
    if (succeeds) session.payment_status = 'paid';
    this.#emit(`checkout.session.async_payment_${succeeds ? 'succeeded' : 'failed'}`, session);
  }

  refund({ payment_intent, amount, metadata = {} }: any) {
    const { currency } = this.intents.get(payment_intent);
    if (this.#disputed(payment_intent).length > 0) throw new StripeFault(400, 'charge_disputed');
    if (!(amount > 0 && amount <= this.leftOf(payment_intent))) throw new StripeFault(400, 'amount_too_large');
    const status = this.refundStatus();
    const refund = {
      id: newId('re'),
      object: 'refund',
      payment_intent,
      amount: Number(amount),
      currency,
      metadata,
      status,
    };
    this.refunds.push(refund);
    return this.#emit('refund.created', refund);
  }

  endRefund(refund: any, succeeds: boolean) {
    const end = succeeds ? { status: 'succeeded' } : { status: 'failed', failure_reason: 'expired_or_canceled_card' };
    this.#emit(succeeds ? 'refund.updated' : 'refund.failed', Object.assign(refund, end));
  }

  dispute(payment_intent: string, status = 'needs_response') {
    const { currency } = this.intents.get(payment_intent);
    const dispute = {
      id: newId('dp'),
      object: 'dispute',
      payment_intent,
      amount: this.leftOf(payment_intent),
      currency,
      status,
    };
    this.disputes.push(dispute);
    return this.#emit('charge.dispute.created', dispute);
  }

  closeDispute(dispute: any, status: 'won' | 'lost') {
    this.#emit('charge.dispute.closed', Object.assign(dispute, { status }));
  }

  refundsOf(paymentId: string) {
    return this.refunds.filter(({ payment_intent }) => payment_intent === paymentId);
  }

  /** What has gone back to the buyer, or is on its way. */
  repaid(paymentId: string): number {
    return sumOf([
      ...this.refundsOf(paymentId).filter(({ status }) => status !== 'failed'),
      ...this.#disputed(paymentId),
    ]);
  }

  leftOf(paymentId: string) {
    return this.intents.get(paymentId).amount - this.repaid(paymentId);
  }

  #disputed(paymentId: string) {
    return this.disputes.filter(
      ({ payment_intent, status }) => payment_intent === paymentId && !/won|warning/.test(status),
    );
  }

  #open(id: string) {
    if (this.session(id).status !== 'open') throw new StripeFault(400, 'session_not_open');
    return this.session(id);
  }

  #emit(type: string, object: any) {
    const event = {
      id: newId('evt'),
      object: 'event',
      type,
      created: seconds(),
      data: { object: structuredClone(object) },
    };
    this.events.push(event);
    this.onEvent(event);
    return object;
  }
}
