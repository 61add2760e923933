import { setTimeout as delay } from 'node:timers/promises';
import type { CallFault, StripeStandIn } from '../support/stripe-stand-in.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce } from '../support/wait.ts';
import { admin, type Caller } from './caller.ts';
import type { Request } from './connection-pool.ts';
import type { Random } from './random.ts';
import { type RunLog, STRIPE_CAMPAIGN } from './run-log.ts';

const UNITS = 1_000_000;
const CALL_FAULTS: CallFault[] = ['lost', 'lost', 429, 500];

/** Buyers who pay at Stripe, and staff and banks who give money back, while Stripe loses calls and webhooks. */
export class StripeCrowd {
  #purchases = 0;
  readonly #later: Promise<unknown>[] = [];

  constructor(
    readonly caller: Caller,
    readonly log: RunLog,
    readonly random: Random,
    readonly stripe: StripeStandIn,
  ) {}

  async work(buyers: number, over: AbortSignal) {
    const { stripe, random, log } = this;
    stripe.faultOf = () => (!over.aborted && random.chance(0.1) ? random.pick(CALL_FAULTS) : undefined);
    stripe.ledger.refundStatus = () => (random.chance(0.3) ? 'pending' : 'succeeded');
    stripe.onEvent = (event) => {
      const copies = random.pick([0, 1, 1, 2, 3]);
      log.atStripe.add(`webhooks sent ${copies} times`);
      // A webhook that is refused is not sent again, so it counts as dropped.
      for (let copy = 0; copy < copies; copy++) this.#after(2000, () => stripe.deliver(event).catch(() => {}));
      const refund = event.type === 'refund.created' && stripe.ledger.refunds.at(-1);
      if (refund?.status === 'pending') this.#after(2000, () => stripe.ledger.endRefund(refund, random.chance(0.6)));
    };
    await this.#open();
    await atOnce(buyers, async () => {
      for (; !over.aborted; await delay(random.between(100, 600))) await this.#shop();
    });
    while (this.#later.length > 0) await Promise.all(this.#later.splice(0));
  }

  #after(mostMs: number, act: () => unknown) {
    this.#later.push(this.log.watch('Stripe', () => delay(this.random.between(0, mostMs)).then(act)));
  }

  async #open() {
    const [sku, campaign] = [STRIPE_CAMPAIGN, STRIPE_CAMPAIGN];
    await this.caller.insist(admin('POST', '/items', { sku, name: 'Shoe', stock: 2 * UNITS }, sku));
    for (const price of [1999, 333]) {
      const terms = {
        price,
        currency: 'EUR',
        limitPerBuyer: 6,
        payWithinSeconds: 2,
        shippingRate: 495,
        shippingCountries: ['DE'],
      };
      const sale = await this.caller.insist(
        admin('POST', '/sales', { sku, campaign, quantity: UNITS, ...terms }, `${sku}-${price}`),
      );
      this.log.stripeSaleIds.push(sale.body.id);
    }
  }

  async #shop() {
    const { random, stripe } = this;
    const asBuyer = { method: 'POST', token: tokenFor(`payer ${this.#purchases++}`) } as const;
    const lines = this.log.stripeSaleIds.map((saleId) => ({ saleId, quantity: 3 }));
    const kind = random.pick(['carts', 'orders']);
    const wanted =
      kind === 'carts'
        ? { path: '/v1/carts', json: { lines } }
        : { path: `/v1/sales/${lines[0]!.saleId}/orders`, json: { quantity: 3 } };
    const bought = await this.#ask('order', { ...asBuyer, ...wanted, key: 'key' });
    const own = `/v1/${kind}/${bought.id}`;
    const page = await this.#ask('checkout', { ...asBuyer, path: `${own}/checkout`, json: {} }, 'wrong_status');
    if (!page || random.chance(0.1)) return;
    if (random.chance(0.15)) await this.#ask('cancel', { ...asBuyer, path: `${own}/cancel`, json: {} }, 'wrong_status');
    const id = page.url.split('/').at(-1);
    if (stripe.ledger.session(id).status !== 'open') return;
    const later = random.chance(0.25);
    const paymentId = stripe.ledger.pay(id, { later });
    this.log.atStripe.add(later ? 'paid, to settle later' : 'paid');
    if (later) this.#after(4000, () => stripe.ledger.settle(id, random.chance(0.7)));
    for (let step = 0; step < 3; step++)
      this.#after(6000, () => this.#giveBack(random.pick(bought.orders ?? [bought]), paymentId));
  }

  async #giveBack({ id }: any, paymentId: string) {
    const { random, log } = this;
    const { ledger } = this.stripe;
    const action = random.pick(['refund', 'refund', 'cancel', 'dashboard', 'dispute', 'nothing']);
    if (action === 'refund') {
      const json = {
        reason: 'return',
        amount: random.between(1, 900),
        quantity: random.between(0, 2),
        restock: random.chance(0.5),
      };
      await this.#ask(
        action,
        admin('POST', `/orders/${id}/refunds`, json, String(random.between(0, 1e9))),
        'wrong_status',
        'refund_too_large',
      );
    } else if (action === 'cancel') await this.#ask(action, admin('POST', `/orders/${id}/cancel`, {}), 'wrong_status');
    const isDisputed = ledger.disputes.some(({ payment_intent }) => payment_intent === paymentId);
    if (ledger.intents.get(paymentId).status !== 'succeeded' || ledger.leftOf(paymentId) === 0 || isDisputed) return;
    if (action === 'dashboard')
      ledger.refund({ payment_intent: paymentId, amount: random.between(1, ledger.leftOf(paymentId)) });
    else if (action === 'dispute') {
      const dispute = ledger.dispute(paymentId);
      this.#after(2000, () => ledger.closeDispute(dispute, random.pick(['won', 'lost'])));
    } else return;
    log.atStripe.add(action);
  }

  #ask(what: string, request: Request, ...refusals: string[]) {
    return this.caller.ask(this.log.atStripe, what, request, refusals);
  }
}
