import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Problem, ProblemCode, PublicSale } from '../../client/index.ts';
import { formatCount, plural } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { OrderCard } from './order-card.tsx';
import { buy, isUnderWay, leave, type Stage, show, stages } from './purchases.ts';
import { stateNow } from './sale-parts.tsx';
import { buyerId, noticeLapse, shop } from './session.ts';
import { SignIn } from './sign-in.tsx';

const ORDERS_REFRESH_MS = 15_000;

const BUTTON_WORDS = {
  open: 'Buy now',
  upcoming: 'Not started',
  paused: 'Paused',
  sold_out: 'Sold out',
  ended: 'Ended',
};

const REFUSALS: Partial<Record<ProblemCode, string>> = {
  sold_out: 'Sold out. Others were quicker, and you have not been charged.',
  not_enough_stock: 'Fewer are left than you asked for. Try a smaller quantity.',
  limit_reached: 'That would take you past the limit for each buyer.',
  not_eligible: 'This sale is not open to your account.',
  not_started: 'The sale has not started yet.',
  paused: 'The sale is paused. Try again shortly.',
  ended: 'The sale has ended.',
};

function explain(problem: Problem): string {
  if (problem.passing) return 'We cannot reach the shop. Try again: it never makes a second order.';
  return REFUSALS[problem.code] ?? problem.message;
}

function news(stage: Stage | undefined, sale: PublicSale): string {
  switch (stage?.step) {
    case undefined:
      return '';
    case 'ordering':
      return 'Placing your order…';
    case 'queued':
      return 'Your order is in the queue…';
    case 'retrying':
      return 'The shop is busy, or your connection dropped. We keep trying…';
    case 'captcha':
      return stage.lastWasWrong
        ? 'That was wrong, or took over a minute. Try this one.'
        : 'First, show that you are a person.';
    case 'waiting':
      return stateNow(sale) === 'upcoming'
        ? `You are in the waiting room, one of ${formatCount(stage.position)}. Places are drawn at the start.`
        : `You are number ${formatCount(stage.position)} in line. Keep this page open, and we order when it is your turn.`;
    case 'won':
      return 'It is yours!';
    case 'failed':
      return explain(stage.problem);
  }
}

export function BuyPanel({ sale }: { sale: PublicSale }): VNode {
  const stage = stages.value[sale.id];
  const won = stage?.step === 'won' ? stage.order : undefined;
  const orders = useLoad(
    async () => (buyerId.value ? (await shop.orders({ saleId: sale.id, sort: 'newest' }).catch(noticeLapse)).data : []),
    [sale.id, buyerId.value, won?.id],
  );
  const live = (orders.value ?? (won ? [won] : [])).filter(
    ({ status }) => status !== 'cancelled' && status !== 'expired',
  );
  const allowed = sale.limitPerBuyer - live.reduce((units, { quantity }) => units + quantity, 0);
  const state = stateNow(sale);

  // Only those with something to pay ask again: a crowd that did would all reach MySQL.
  const owing = live.some(({ status }) => status === 'unpaid');
  useEffect(() => {
    const timer = owing ? setInterval(() => orders.reload(), ORDERS_REFRESH_MS) : undefined;
    return () => clearInterval(timer);
  }, [owing]);

  // "Sold out" must not stand beside a button that has woken again.
  useEffect(() => {
    if (state === 'open' && stage?.step === 'failed' && !stage.problem.passing) show(sale.id, undefined);
  }, [state]);

  // The button that had the focus has gone, and a keyboard would start again from the top.
  const status = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    if (stage && document.activeElement === document.body) status.current?.focus();
  }, [stage?.step]);

  const isWon = live.some(({ id }) => id === won?.id);
  const text = won && !isWon ? '' : news(stage, sale);
  const tone = { won: 'good', failed: 'bad' }[String(stage?.step)] ?? 'cool';
  return (
    <section class="stack" aria-label="Buy">
      <p ref={status} role="status" tabIndex={-1} class={text ? `notice ${tone}` : 'unseen'}>
        {text}
      </p>
      {live.map((order) => (
        <OrderCard key={order.id} order={order} onChange={() => orders.reload()} />
      ))}
      {stage?.step === 'captcha' && <Captcha key={stage.image} stage={stage} />}
      {(stage?.step === 'captcha' || stage?.step === 'waiting') && (
        // It can appear under the second half of a double click on "Buy now".
        <button type="button" onClick={({ detail }) => detail < 2 && leave(sale.id)}>
          Leave the line
        </button>
      )}
      {!buyerId.value && state !== 'ended' && <SignIn purpose="to buy" />}
      {buyerId.value && !isUnderWay(stage) && allowed > 0 && !isWon && <BuyForm sale={sale} allowed={allowed} />}
      {allowed > 0 && isWon && (
        <button type="button" onClick={() => show(sale.id, undefined)}>
          Buy more
        </button>
      )}
      {state === 'sold_out' && sale.unpaid > 0 && live.length === 0 && (
        <p class="notice warn">
          {plural(sale.unpaid, 'unit')} may yet return, if {sale.unpaid === 1 ? 'its buyer does' : 'their buyers do'}{' '}
          not pay in time. This page will show it.
        </p>
      )}
    </section>
  );
}

function BuyForm({ sale, allowed }: { sale: PublicSale; allowed: number }): VNode {
  const state = stateNow(sale);
  const mayWait = sale.gate !== null && (state === 'upcoming' || (state === 'sold_out' && sale.unpaid > 0));
  // An order whose answer was lost can be asked for in any state.
  const stage = stages.value[sale.id];
  const mayRetry = stage?.step === 'failed' && stage.problem.passing;
  const awake = state === 'open' || mayWait || mayRetry;
  return (
    <form
      class="row buy"
      onSubmit={(event) => {
        event.preventDefault();
        if (awake) void buy(sale.id, Number(new FormData(event.currentTarget).get('quantity') ?? 1));
      }}
    >
      {allowed > 1 && (
        <label class="row">
          Quantity
          <input name="quantity" type="number" min={1} max={allowed} defaultValue="1" required />
        </label>
      )}
      <button type="submit" class="primary" aria-disabled={!awake}>
        {mayRetry ? 'Try again' : mayWait ? 'Join the waiting room' : BUTTON_WORDS[state]}
      </button>
      <p class="small soft">Limit: {plural(sale.limitPerBuyer, 'unit')} for each buyer.</p>
    </form>
  );
}

function Captcha({ stage }: { stage: Extract<Stage, { step: 'captcha' }> }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <form
      class="card stack captcha"
      onSubmit={(event) => {
        event.preventDefault();
        stage.answer(input.current?.value.trim() ?? '');
      }}
    >
      <img src={stage.image} alt="A captcha of four characters" />
      <label class="stack">
        Type the four characters
        <input ref={input} required maxLength={16} autocomplete="off" autocapitalize="characters" spellcheck={false} />
      </label>
      <div class="row">
        <button type="submit" class="primary">
          Continue
        </button>
        <button type="button" onClick={() => stage.answer('')}>
          Another picture
        </button>
      </div>
    </form>
  );
}
