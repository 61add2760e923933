import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ProblemCode, PublicSale } from '../../client/index.ts';
import { isLive } from '../../client/retry-rule.ts';
import { plural } from '../shared/format.ts';
import { BuyForm } from './buy-form.tsx';
import { Captcha } from './captcha.tsx';
import { LineActions } from './line-actions.tsx';
import { OrderCard } from './order-card.tsx';
import { useOwnOrders } from './own-orders.ts';
import { messageFor } from './purchase-messages.ts';
import { dismiss, isJustWon, stageOf } from './purchases.ts';
import { stateNow } from './sale-parts.tsx';
import { buyerId } from './session.ts';
import { SignIn } from './sign-in.tsx';
import { useKeptPageHeight } from './steady.ts';

/** The refusals that are no longer true once the sale is open. */
const WHILE_CLOSED: ProblemCode[] = ['sold_out', 'not_started', 'paused', 'ended'];

export function BuyPanel({ sale, onOutdated }: { sale: PublicSale; onOutdated(this: void): void }): VNode {
  const current = stageOf(sale.id);
  const orders = useOwnOrders(sale.id, current);
  const live = orders.value.filter(isLive);
  // "It is yours!" must not stand above an order that has been paid, or has ended, since.
  const isStale = current?.step === 'won' && !live.some((order) => order.id === current.order.id && isJustWon(order));
  const stage = isStale ? undefined : current;
  const allowed = sale.limitPerBuyer - live.reduce((units, { quantity }) => units + quantity, 0);
  const state = stateNow(sale);
  const refusal = stage?.step === 'refused' ? stage.problem.code : undefined;

  useEffect(() => {
    if (state === 'open' && refusal && WHILE_CLOSED.includes(refusal)) dismiss(sale.id);
  }, [state]);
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
  const [text, tone] = stage ? messageFor(stage, sale) : [];
  return (
    <section ref={panel} class="stack" aria-label="Buy">
      {!buyerId.value && state !== 'ended' && <SignIn purpose="to buy" />}
      {buyerId.value && (allowed > 0 || stage) && <BuyForm sale={sale} allowed={allowed} stage={stage} />}
      <p ref={status} role="status" tabIndex={-1} class={text ? `notice ${tone}` : 'unseen'}>
        {text}
      </p>
      {stage?.step === 'captcha' && <Captcha key={stage.image} stage={stage} />}
      {(stage?.step === 'captcha' || stage?.step === 'waiting') && (
        <LineActions key={stage.step} sale={sale} terms={stage.step === 'waiting' ? stage.terms : undefined} />
      )}
      {orders.problem && orders.problem.code !== 'unauthorized' && (
        <p class="notice warn" role="alert">
          We could not read your orders, so what you see may be out of date. We keep trying.
        </p>
      )}
      {orders.value.map((order) => (
        <OrderCard key={order.id} order={order} onChange={() => orders.reload()} />
      ))}
      {allowed > 0 && stage?.step === 'won' && (
        <button type="button" onClick={() => dismiss(sale.id)}>
          Buy more
        </button>
      )}
      {state === 'sold_out' && sale.unpaid > 0 && live.length === 0 && stage?.step !== 'checking' && (
        <p class="notice warn">
          {plural(sale.unpaid, 'unit')} may yet return, if {sale.unpaid === 1 ? 'its buyer does' : 'their buyers do'}{' '}
          not pay in time. This page will show it.
        </p>
      )}
    </section>
  );
}
