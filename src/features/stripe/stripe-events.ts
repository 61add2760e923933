// Stripe's events, which come as webhooks. Those of refunds and disputes are also read from its list, in case one is lost.

import type Stripe from 'stripe';
import { claimEventSpan, saveEventCursor } from '../../../db/stripe-cursor.ts';
import { UnavailableError } from '../../infra/failure.ts';
import type { Job } from '../../infra/job.ts';
import { applySession } from './apply-session.ts';
import type { CheckoutServices } from './open-checkout.ts';
import { noteRepayment } from './repayments.ts';
import { StripeRefusal } from './stripe-api.ts';

const READ_EVERY_SECONDS = 15;
/** An event may appear in the list some time after its `created`, and the clocks may differ. */
const OVERLAP_SECONDS = 300;
const REPAYMENT_EVENTS = [
  'refund.created',
  'refund.updated',
  'refund.failed',
  'charge.dispute.created',
  'charge.dispute.updated',
  'charge.dispute.closed',
];

/** Resolves once the event is stored, or is known not to matter. */
export async function applyEvent(services: CheckoutServices, { type, data }: Stripe.Event): Promise<void> {
  const subject = data.object as Stripe.Checkout.Session | Stripe.Refund | Stripe.Dispute;
  if (subject.object === 'checkout.session') {
    await applySession(services, subject, type === 'checkout.session.async_payment_failed');
  } else if (subject.object === 'refund' || subject.object === 'dispute') {
    await noteRepayment(services.database, subject);
  }
}

export function missedEventsJob(services: CheckoutServices): Job {
  const { database, stripe } = services;
  return {
    name: "reading Stripe's events",
    pauseMs: 1000,
    async runOnce() {
      const span = await database.use((session) => claimEventSpan(session, READ_EVERY_SECONDS));
      if (!span) return false;
      const created = { gte: Math.floor(span.from.getTime() / 1000) - OVERLAP_SECONDS };
      const result = await stripe.call(async ({ events }) => {
        for await (const event of events.list({ types: REPAYMENT_EVENTS, created, limit: 100 })) {
          await applyEvent(services, event);
        }
      });
      if (result instanceof StripeRefusal) throw new UnavailableError(result.message);
      await database.use((session) => saveEventCursor(session, span.to));
      return false;
    },
  };
}
