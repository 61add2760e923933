import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Entry, Order, ProblemCode, PublicSale } from '../../client/index.ts';
import { isLive } from '../../client/retry-rule.ts';
import { takesEntries } from '../../domain/draw.ts';
import { plural } from '../shared/format.ts';
import { Captcha } from './captcha.tsx';
import { EntryCard } from './entry-card.tsx';
import { LineActions } from './line-actions.tsx';
import { OrderCards } from './order-cards.tsx';
import { useOwnOrders } from './own-orders.ts';
import { messageFor } from './purchase-messages.ts';
import { dismiss, isJustWon, resume, type Stage, stageOf } from './purchases.ts';
import { byState, stateNow } from './sale-parts.tsx';
import { buyerId } from './session.ts';
import { SignIn } from './sign-in.tsx';
import { useKeptPageHeight } from './steady.ts';

/** The refusals that are no longer true once the sale is open. */
const WHILE_CLOSED: ProblemCode[] = ['sold_out', 'not_started', 'paused', 'ended'];

interface Props {
  subject: string;
  /** One, or for a cart all those that it can hold. */
  sales: PublicSale[];
  ordersOf: Parameters<typeof useOwnOrders>[0];
  onOutdated(this: void): void;
  /** The form. `held` is the units in the buyer's live orders. */
  children(this: void, held: number, stage: Stage | undefined, live: Order[]): VNode | null;
  /** The buyer's entry in the sale. Its card stands above the order that it has won. */
  entry?: Entry | undefined;
  onEntryChange?(this: void): void;
}

/** Finds out what became of a purchase that was cut short, when the page opens and after a sign-in. */
export function useResume(subject: string): void {
  useEffect(() => {
    if (buyerId.value) resume(subject);
  }, [subject, buyerId.value]);
}

export function BuyPanel({
  subject,
  sales,
  ordersOf,
  onOutdated,
  children,
  entry,
  onEntryChange = () => {},
}: Props): VNode {
  const sale = sales.toSorted(byState)[0] as PublicSale;
  const current = stageOf(subject);
  const orders = useOwnOrders(ordersOf, current);
  const live = orders.value.filter(isLive);
  // "It is yours!" must not stand above an order that has been paid, or has ended, since.
  const isStale = current?.step === 'won' && !live.some((order) => order.id === current.order.id && isJustWon(order));
  const stage = isStale ? undefined : current;
  const held = live.reduce((units, order) => units + order.quantity - order.refundedQuantity, 0);
  const allowed = Math.max(...sales.map(({ limitPerBuyer }) => limitPerBuyer)) - held;
  const state = stateNow(sale);
  const returnable = Math.max(...sales.map((each) => each.returnable));
  const refusal = stage?.step === 'refused' ? stage.problem.code : undefined;

  useEffect(() => {
    if (state === 'open' && refusal && WHILE_CLOSED.includes(refusal)) dismiss(subject);
  }, [state]);
  useEffect(() => (entry?.orderId ? orders.reload() : undefined), [entry?.orderId]);
  useEffect(() => (refusal === 'price_changed' ? onOutdated() : undefined), [refusal]);

  // The status message takes the keyboard focus, and is scrolled into view on a small screen.
  const panel = useRef<HTMLElement>(null);
  const status = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    const isOurs = document.activeElement === document.body || panel.current?.contains(document.activeElement);
    if (!stage || stage.step === 'captcha' || !isOurs) return;
    status.current?.focus({ preventScroll: true });
    status.current?.scrollIntoView({ block: 'nearest' });
  }, [stage?.step]);

  useKeptPageHeight();
  const [text, tone] = stage ? messageFor(stage, sale, sales) : [];
  return (
    <section ref={panel} class="stack" aria-label="Buy">
      {!buyerId.value && state !== 'ended' && <SignIn purpose="to buy" />}
      {buyerId.value && (allowed > 0 || stage) && children(held, stage, live)}
      <p ref={status} role="status" tabIndex={-1} class={text ? `notice ${tone}` : 'unseen'}>
        {text}
      </p>
      {stage?.step === 'captcha' && <Captcha key={stage.image} challenge={stage} />}
      {(stage?.step === 'captcha' || stage?.step === 'waiting') && (
        <LineActions
          key={stage.step}
          subject={subject}
          sales={sales}
          terms={stage.step === 'waiting' ? stage.terms : undefined}
        />
      )}
      {orders.problem && orders.problem.code !== 'unauthorized' && (
        <p class="notice warn" role="alert">
          We could not read your orders, so what you see may be out of date. We keep trying.
        </p>
      )}
      {entry && (
        <EntryCard
          key={entry.id}
          entry={entry}
          order={orders.value.find(({ id }) => id === entry.orderId)}
          onChange={onEntryChange}
        />
      )}
      <OrderCards orders={orders.value} onChange={() => orders.reload()} />
      {allowed > 0 && stage?.step === 'won' && (
        <button type="button" onClick={() => dismiss(subject)}>
          Buy more
        </button>
      )}
      {state === 'sold_out' &&
        returnable > 0 &&
        !sales.some(takesEntries) &&
        live.length === 0 &&
        stage?.step !== 'checking' && (
          <p class="notice warn">
            {plural(returnable, 'unit')} may yet return, if {returnable === 1 ? 'its buyer does' : 'their buyers do'}{' '}
            not pay in time. This page will show it.
          </p>
        )}
    </section>
  );
}
