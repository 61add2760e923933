// Records what Stripe says of a Checkout Session. It may be said twice, late or out of order.

import type Stripe from 'stripe';
import { deleteCheckouts, markProcessing } from '../../../db/checkouts.ts';
import { CATALOGUE, Refusal } from '../../domain/refusal.ts';
import type { ShippingChange } from '../../domain/shipping.ts';
import { fromStripeAmount } from '../../domain/stripe-amounts.ts';
import type { Subject } from '../../domain/transitions.ts';
import { idOf } from '../../domain/transitions.ts';
import { UnavailableError } from '../../infra/failure.ts';
import type { ApplyTransition } from '../fulfilment/apply-transitions.ts';
import type { CheckoutServices } from './open-checkout.ts';
import type { SessionMetadata } from './session-request.ts';
import { SHIPPING_LABEL } from './session-request.ts';

type Session = Stripe.Checkout.Session;
type Recipient = Stripe.Checkout.Session.CollectedInformation.ShippingDetails;

function shippingOf(page: Session & { shipping_details?: Recipient | null }): ShippingChange {
  // A webhook endpoint that is set to an API version from before 2025 has it at the top.
  const recipient = page.collected_information?.shipping_details ?? page.shipping_details;
  const contact = {
    email: page.customer_details?.email ?? undefined,
    phone: page.customer_details?.phone ?? undefined,
  };
  if (!recipient) return contact;
  const { line1, line2, city, state, postal_code: postalCode, country } = recipient.address;
  return { name: recipient.name, address: { line1, line2, city, state, postalCode, country }, ...contact };
}

export function idOfObject(object: string | { id: string } | null): string | undefined {
  return typeof object === 'string' ? object : object?.id;
}

async function recordPayment(
  applyTransition: ApplyTransition,
  page: Session,
  { checkoutId, shipping }: SessionMetadata,
  subject: Subject,
): Promise<void> {
  const currency = (page.currency as string).toUpperCase();
  const payment = {
    paymentId: idOfObject(page.payment_intent) as string,
    amount: fromStripeAmount(page.amount_total as number, currency),
    currency,
    adjustments: Number(shipping) > 0 ? [{ label: SHIPPING_LABEL, amount: Number(shipping) }] : [],
    checkoutId,
  };
  const result = await applyTransition({ transition: 'pay', payment, shipping: shippingOf(page), ...subject });
  // Any other refusal has recorded the payment, as unmatched or as one to refund.
  if (result instanceof Refusal && CATALOGUE[result.code].status >= 500) throw new UnavailableError(result.detail);
}

/** `hasFailed`: the buyer paid in a way that settles later, and it did not. */
export async function applySession(
  { database, applyTransition, stripe }: Omit<CheckoutServices, 'clock'>,
  page: Session,
  hasFailed: boolean,
): Promise<void> {
  if (page.metadata?.doorbuster !== stripe.tag) return;
  const metadata = page.metadata as SessionMetadata;
  const subject = metadata.cartId ? { cartId: metadata.cartId } : { orderId: metadata.orderId as string };
  const checkout = { purchaseId: idOf(subject), id: metadata.checkoutId };
  if (page.payment_status === 'paid') await recordPayment(applyTransition, page, metadata, subject);
  else if (hasFailed || page.status === 'expired')
    await database.use((session) => deleteCheckouts(session, [checkout]));
  else if (page.status === 'complete') await database.use((session) => markProcessing(session, checkout, page.id));
}
