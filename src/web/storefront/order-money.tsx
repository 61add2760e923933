// What has become of the buyer's money.
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { Order, OrderMoney } from '../../client/index.ts';
import { formatTime } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { options } from '../shared/page.ts';
import { asBuyer, shop } from './session.ts';

const REFRESH_MS = 5000;
/** For this long after its deadline, a late payment for an order is still likely. */
const RECENT_MS = 10 * 60_000;
/** By then the service has asked Stripe itself. */
const CONFIRMING_MS = 60_000;
const NOTHING: OrderMoney = { paymentPending: false, refunds: [] };

/** The order or cart that Stripe has just sent the buyer back from, having taken a payment. */
export const justPaid = signal(new URLSearchParams(location.search).get('paid'));
if (justPaid.value) {
  history.replaceState(null, '', location.pathname + location.hash);
  setTimeout(() => {
    justPaid.value = null;
  }, CONFIRMING_MS);
}

/** It asks only where there may be something to tell, as each order of a list would cost a request. */
export function useMoney({ id, status, payBy, paidAt, amountRefunded, amountRefundPending }: Order): OrderMoney {
  const mayHaveNews = paidAt ? amountRefunded > 0 : status !== 'unpaid' || options.stripe;
  const isRecent = !paidAt && Date.now() < Date.parse(payBy) + RECENT_MS;
  const { value } = useLoad(
    async () => (mayHaveNews ? asBuyer(() => shop.money(id)) : NOTHING),
    [id, status, amountRefunded, amountRefundPending],
    mayHaveNews && isRecent ? REFRESH_MS : undefined,
  );
  return value ?? NOTHING;
}

/** What the status means for the buyer's money, where nothing more is known. */
function statusNote({ status, paidAt, amountPaid }: Order): string | undefined {
  if (paidAt) return amountPaid === 0 ? 'There is nothing to pay.' : undefined;
  if (status === 'expired') {
    return 'It was not paid in time, and is no longer held for you. If you did pay, you get either the order or a refund.';
  }
  return status === 'cancelled' ? 'This order was cancelled unpaid. If you did pay, the shop refunds it.' : undefined;
}

function describe({ amount, currency, reason, refundedAt }: OrderMoney['refunds'][number], order: Order): string {
  const sum = formatMoney(amount, currency ?? order.currency);
  if (reason === 'chargeback') return `Your bank took back ${sum}.`;
  const why = reason === 'expired' ? 'Your payment came too late. ' : '';
  return why + (refundedAt ? `${sum} was refunded on ${formatTime(refundedAt)}.` : `The shop refunds your ${sum}.`);
}

export function MoneyNotes({ order, money }: { order: Order; money: OrderMoney }): VNode {
  const notes = money.refunds.map((refund) => describe(refund, order));
  if (money.paymentPending) {
    notes.push(
      'Your payment has yet to settle. If that takes longer than the time to pay, you get either the order or a refund.',
    );
  }
  const shown = notes.length > 0 ? notes : [statusNote(order)].filter(Boolean);
  return (
    <>
      {shown.map((note, index) => (
        <p key={index}>{note}</p>
      ))}
    </>
  );
}
