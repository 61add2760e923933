// Ends the pages of orders that have ended, and finds payments whose webhook never came.

import type Stripe from 'stripe';
import type { Checkout } from '../../../db/checkouts.ts';
import { abandonCheckout, claimCheckouts, deleteCheckouts } from '../../../db/checkouts.ts';
import type { Job } from '../../infra/job.ts';
import { logThrottled } from '../../infra/log.ts';
import { applySession } from './apply-session.ts';
import { callingJob } from './calling-job.ts';
import type { CheckoutServices } from './open-checkout.ts';
import type { StripeApi } from './stripe-api.ts';
import { StripeRefusal } from './stripe-api.ts';

/** By then the request that was making it has ended, as when its instance died. */
const CREATING_SECONDS = 60;
/** A page that Stripe does not know may be of another key, which may yet be put back. */
const UNKNOWN_SECONDS = 30 * 24 * 3600;
const FAILED_INTENTS = ['requires_payment_method', 'canceled'];

async function readPage(
  stripe: StripeApi,
  { sessionId, status, isWanted }: Checkout,
): Promise<Stripe.Checkout.Session | StripeRefusal> {
  const id = sessionId as string;
  if (status === 'open' && !isWanted) {
    // Stripe refuses if the page has been paid or has ended.
    const ended = await stripe.call(({ checkout }) => checkout.sessions.expire(id));
    if (!(ended instanceof StripeRefusal)) return ended;
  }
  return stripe.call(({ checkout }) => checkout.sessions.retrieve(id, { expand: ['payment_intent'] }));
}

async function check(services: CheckoutServices, checkout: Checkout): Promise<void> {
  const { database, stripe } = services;
  if (checkout.status === 'creating') {
    if (checkout.ageSeconds >= CREATING_SECONDS) await database.use((session) => abandonCheckout(session, checkout));
    return;
  }
  const page = await readPage(stripe, checkout);
  if (page instanceof StripeRefusal) {
    logThrottled('Stripe does not know a checkout', page.message);
    if (checkout.ageSeconds >= UNKNOWN_SECONDS) await database.use((session) => deleteCheckouts(session, [checkout]));
    return;
  }
  const intent = page.payment_intent as Stripe.PaymentIntent | null;
  await applySession(services, page, page.status === 'complete' && FAILED_INTENTS.includes(intent?.status ?? ''));
}

export function checkoutsJob(services: CheckoutServices): Job {
  return callingJob("checking Stripe's pages", services, claimCheckouts, (checkout) => check(services, checkout));
}
