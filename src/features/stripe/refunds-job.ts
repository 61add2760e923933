// Sends the refunds of payments that our own checkout took.

import type Stripe from 'stripe';
import { claimRefundsToSend, noteSendingFault } from '../../../db/refunds.ts';
import type { StoredRefund } from '../../domain/refund.ts';
import { toStripeAmount } from '../../domain/stripe-amounts.ts';
import type { Job } from '../../infra/job.ts';
import { changeRefund } from '../payments/refund-steps.ts';
import { callingJob } from './calling-job.ts';
import type { CheckoutServices } from './open-checkout.ts';
import { noteRepayment } from './repayments.ts';
import { StripeRefusal, StripeUnavailable } from './stripe-api.ts';

/** Stripe forgets an idempotency key after 24 hours. Well before that, we look for an earlier attempt first. */
const KEY_TRUSTED_MS = 3_600_000;
const FAILURE_LENGTH = 500;

async function findSent(stripe: Stripe, { id, round, paymentId }: StoredRefund): Promise<Stripe.Refund | undefined> {
  for await (const sent of stripe.refunds.list({ payment_intent: paymentId as string, limit: 100 })) {
    if (sent.metadata?.doorbusterRefundId === id && sent.metadata.doorbusterRound === String(round)) return sent;
  }
  return undefined;
}

async function sendOnce(stripe: Stripe, refund: StoredRefund, now: number): Promise<Stripe.Refund> {
  const { id, round, paymentId, amount, currency, dueAt } = refund;
  const earlier = now - dueAt.getTime() > KEY_TRUSTED_MS && (await findSent(stripe, refund));
  if (earlier) return earlier;
  return stripe.refunds.create(
    {
      payment_intent: paymentId as string,
      amount: toStripeAmount(amount, currency as string),
      metadata: { doorbusterRefundId: id, doorbusterRound: round },
    },
    { idempotencyKey: `${id}:${round}` },
  );
}

function isUnsent({ status, providerId }: StoredRefund): boolean {
  return status === 'sending' && providerId === null;
}

async function send({ database, clock, stripe }: CheckoutServices, refund: StoredRefund): Promise<void> {
  if (!isUnsent(refund)) return;
  try {
    const sent = await stripe.call((client) => sendOnce(client, refund, clock.now()));
    if (!(sent instanceof StripeRefusal)) return await noteRepayment(database, sent);
    const failed = { status: 'failed', failure: sent.message.slice(0, FAILURE_LENGTH) } as const;
    const isSameAttempt = (current: StoredRefund): boolean => isUnsent(current) && current.round === refund.round;
    await changeRefund(database, refund.id, (current) => (isSameAttempt(current) ? failed : undefined));
  } catch (error) {
    if (error instanceof StripeUnavailable) {
      await database.use((session) => noteSendingFault(session, refund.id, error.message.slice(0, FAILURE_LENGTH)));
    }
    throw error;
  }
}

export function refundsJob(services: CheckoutServices): Job {
  return callingJob('sending refunds to Stripe', services, claimRefundsToSend, (refund) => send(services, refund));
}
