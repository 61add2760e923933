import { setTimeout } from 'node:timers/promises';
import { v7 } from 'uuid';
import type { Checkout } from '../../../db/checkouts.ts';
import { abandonCheckout, ensureCheckout, markOpen } from '../../../db/checkouts.ts';
import { Clock } from '../../../db/clock.ts';
import { Database } from '../../../db/database.ts';
import { readSales } from '../../../db/sales.ts';
import { purchaseIdOf, purchaseSubjectOf, totalOf } from '../../domain/cart.ts';
import type { Order } from '../../domain/order.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import { Refusal, unlessRefused } from '../../domain/refusal.ts';
import { shippingRateOf } from '../../domain/shipping.ts';
import { wrongStatus } from '../../domain/transition-refusals.ts';
import { logThrottled } from '../../infra/log.ts';
import { TIMING } from '../../infra/timing.ts';
import type { ApplyTransition } from '../fulfilment/apply-transitions.ts';
import { sessionRequestOf } from './session-request.ts';
import type { StripeApi } from './stripe-api.ts';
import { StripeRefusal, StripeUnavailable } from './stripe-api.ts';

/** More calls than these at once would only meet Stripe's rate limit. */
const CALLS_AT_ONCE = 50;
const RETRY_PAUSE_MS = 200;

const PENDING = new Refusal('payment_pending');
const BUSY = new Refusal('overloaded', 'Stripe is being asked for too many pages. Try again shortly.');
const TOO_SMALL = new Refusal('not_payable', 'The amount is below the smallest that Stripe charges.');
const REFUSED = new Refusal('not_payable', "Stripe refused to make a page for it. The service's log has the reason.");

export interface CheckoutServices {
  database: Database;
  clock: Clock;
  applyTransition: ApplyTransition;
  stripe: StripeApi;
}

/** Gives the Stripe page of an unpaid order or cart. Repeats, on any instance, get the same page while it is open. */
export class CheckoutOpener {
  readonly #services: CheckoutServices;
  #calls = 0;

  constructor(services: CheckoutServices) {
    this.#services = services;
  }

  async open(orders: Order[], returnUrl: string): Promise<{ url: string } | Refusal> {
    const { database, clock, stripe } = this.#services;
    const first = orders[0] as Order;
    if (first.status !== 'unpaid') return wrongStatus(first, ['unpaid']);
    const sales = await database.use((session) => readSales(session, saleIdsOf(orders)));
    if (totalOf(orders) + shippingRateOf(sales) === 0) return this.#payNothing(first, returnUrl);

    for (const deadline = performance.now() + TIMING.request; performance.now() < deadline; ) {
      const checkoutId = v7();
      const request = sessionRequestOf({ orders, sales }, { tag: stripe.tag, checkoutId, returnUrl, now: clock.now() });
      if (request instanceof Refusal) return request;
      const wanted = {
        purchaseId: purchaseIdOf(first),
        id: checkoutId,
        orderId: first.id,
        request: JSON.stringify(request),
      };
      const found = await database.use((session) => ensureCheckout(session, wanted));
      const checkout = found?.status === 'creating' ? await this.#create(found) : found;
      if (checkout instanceof Refusal) return checkout;
      if (checkout?.status === 'processing') return PENDING;
      if (checkout && !checkout.isWanted) return new Refusal('wrong_status', 'The order is no longer unpaid.');
      if (checkout?.url) return { url: checkout.url };
      await setTimeout(RETRY_PAUSE_MS);
    }
    return BUSY;
  }

  /** The shipping rate, which was all there was to pay, has been removed since the order was made. */
  async #payNothing(order: Order, url: string): Promise<{ url: string } | Refusal> {
    const subject = purchaseSubjectOf(order);
    const payment = { paymentId: order.id, amount: 0 };
    return unlessRefused(await this.#services.applyTransition({ transition: 'pay', payment, ...subject }), () => ({
      url,
    }));
  }

  /** Resolves to the purchase's checkout as it then is. A page is shown only once its row holds it, so a lost one is harmless. */
  async #create(checkout: Checkout): Promise<Checkout | Refusal | undefined> {
    const { database, stripe } = this.#services;
    const giveUp = (): Promise<unknown> => database.use((session) => abandonCheckout(session, checkout));
    if (this.#calls >= CALLS_AT_ONCE) return BUSY;
    this.#calls++;
    try {
      const page = await stripe.call(({ checkout: { sessions } }) =>
        sessions.create(JSON.parse(checkout.request), { idempotencyKey: checkout.id }),
      );
      if (!(page instanceof StripeRefusal)) {
        return await database.use((session) => markOpen(session, checkout, page.id, page.url as string));
      }
      await giveUp();
      logThrottled('Stripe refused a checkout', page.message);
      return page.code === 'amount_too_small' ? TOO_SMALL : REFUSED;
    } catch (error) {
      if (!(error instanceof StripeUnavailable)) throw error;
      // Another request for this checkout is at Stripe now.
      if (error.status === 409) return undefined;
      // Stripe repeats a failure for the same key, so the next try needs a new one.
      await giveUp();
      if (error.status === 429) return BUSY;
      throw error;
    } finally {
      this.#calls--;
    }
  }
}
