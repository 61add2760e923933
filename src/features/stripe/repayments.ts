// Stripe's refunds and disputes, which are stored as they are told of and then applied to their payments.

import type Stripe from 'stripe';
import { Database } from '../../../db/database.ts';
import {
  claimRepayments,
  dropRepaymentIfOld,
  lockRepayment,
  markRepaymentApplied,
  saveRepayment,
} from '../../../db/stripe-repayments.ts';
import type { Repayment } from '../../domain/apply-repayment.ts';
import { applyRepayment } from '../../domain/apply-repayment.ts';
import { fromStripeAmount } from '../../domain/stripe-amounts.ts';
import type { Job } from '../../infra/job.ts';
import { throttledLogger } from '../../infra/log.ts';
import { withPaymentLocked } from '../payments/locked-payment.ts';
import { idOfObject } from './apply-session.ts';

const PER_RUN = 50;
const REFUND_STATES: Record<string, Repayment['state']> = { succeeded: 'made', failed: 'failed', canceled: 'failed' };
/** With an inquiry, or a dispute that was prevented, no money is taken back. */
const TAKES_NO_MONEY = /^(warning_|prevented)/;

function toRepayment(object: Stripe.Refund | Stripe.Dispute): Repayment | undefined {
  const paymentId = idOfObject(object.payment_intent);
  if (!paymentId) return undefined;
  const common = { id: object.id, paymentId, amount: fromStripeAmount(object.amount, object.currency.toUpperCase()) };
  if (object.object === 'dispute') {
    if (TAKES_NO_MONEY.test(object.status)) return undefined;
    const state = object.status === 'won' ? 'failed' : 'made';
    return { ...common, kind: 'dispute', state, refundId: null, round: null, failure: null };
  }
  const state = REFUND_STATES[object.status ?? ''] ?? 'pending';
  const { doorbusterRefundId: refundId = null, doorbusterRound: round } = object.metadata ?? {};
  const failure =
    state === 'failed' ? `Stripe could not make the refund: ${object.failure_reason ?? object.status}.` : null;
  return { ...common, kind: 'refund', state, refundId, round: refundId ? Number(round) : null, failure };
}

export async function noteRepayment(database: Database, object: Stripe.Refund | Stripe.Dispute): Promise<void> {
  const repayment = toRepayment(object);
  if (repayment) await database.use((session) => saveRepayment(session, repayment));
}

function apply(database: Database, { id, paymentId }: Pick<Repayment, 'id' | 'paymentId'>): Promise<unknown> {
  return withPaymentLocked(database, paymentId, async (locked) => {
    const { session, payments, announce } = locked;
    if (!payments.some(({ provider }) => provider)) return dropRepaymentIfOld(session, id);
    const repayment = await lockRepayment(session, id);
    if (!repayment) return undefined;
    const { news, isDone } = applyRepayment(locked, repayment);
    announce(news);
    return isDone ? markRepaymentApplied(session, id) : dropRepaymentIfOld(session, id);
  });
}

export function repaymentsJob(database: Database): Job {
  return {
    name: "applying Stripe's refunds and disputes",
    pauseMs: 500,
    async runOnce() {
      const claimed = await database.use((session) => claimRepayments(session, PER_RUN));
      // One at a time, so that they take one connection from the orders.
      for (const repayment of claimed) await apply(database, repayment).catch(throttledLogger(`${this.name} failed`));
      return claimed.length === PER_RUN;
    },
  };
}
