import type { Problem, ProblemCode, PublicSale } from '../../client/index.ts';
import { formatCount, formatMoment, formatOptions } from '../shared/format.ts';
import { now } from './clock.ts';
import type { Stage } from './purchases.ts';
import { stateNow } from './sale-parts.tsx';

const REFUSALS: Partial<Record<ProblemCode, string>> = {
  sold_out: 'Sold out. Others were quicker, and you have not been charged.',
  not_enough_stock: 'Fewer are left than you asked for. Try a smaller quantity.',
  limit_reached: 'That would take you past the limit for each buyer.',
  too_many_abandoned:
    'You have cancelled too many orders of this sale, or left them unpaid, so you cannot order it for up to 24 hours.',
  price_changed: 'The price went up before your order was placed, so nothing was ordered.',
  draw_only: 'This sale is a draw, so nothing was ordered. Enter the draw instead.',
  not_eligible: 'This sale is not open to your account.',
  invalid_code: 'That access code is not valid, or has been used up. Check it, and try again.',
  not_started: 'The sale has not started yet.',
  paused: 'The sale is paused. Try again shortly.',
  ended: 'The sale has ended.',
};

const PLACE_LOST = 'Your earlier place in line was lost, so you have to queue again. ';

function inLine({ position, offline, startsAt }: Extract<Stage, { step: 'waiting' }>, sale: PublicSale): string {
  if (offline) return 'We cannot reach the shop, and keep trying. Your place in line is kept for five minutes.';
  return (startsAt ? now.value < Date.parse(startsAt) : stateNow(sale) === 'upcoming')
    ? `You are in the waiting room, one of ${formatCount(position)}. Places are drawn at the start.`
    : `You are number ${formatCount(position)} in line. Keep this page open, and we order when it is your turn.`;
}

/** For a cart it begins with the option at fault. */
export function refusalText({ code, message, saleId }: Problem, sale: PublicSale, sales: PublicSale[]): string {
  const atFault = sales.find(({ id }) => id === saleId);
  const { earlyAccess, startsAt } = atFault ?? sale;
  if (code === 'not_started' && earlyAccess.length > 0) {
    return `You have no early access yet. Everyone can buy from ${formatMoment(startsAt, now.value)}.`;
  }
  const text = REFUSALS[code] ?? message;
  if (!atFault || code === 'invalid_code' || code === 'limit_reached') return text;
  return `${formatOptions(atFault.options, atFault.item.name)}: ${text} Nothing in your cart was ordered.`;
}

/** What the buyer is told of a purchase, and the class of its notice. */
export function messageFor(stage: Stage, sale: PublicSale, sales: PublicSale[]): [text: string, tone: string] {
  switch (stage.step) {
    case 'ordering':
      return ['Placing your order…', 'cool'];
    case 'queued':
      return ['Your order is in the queue…', 'cool'];
    case 'retrying':
      return ['The shop is busy, or your connection dropped. We keep trying…', 'cool'];
    case 'captcha':
      if (stage.lastWasWrong) return ['That was wrong, or took over a minute. Try this one.', 'cool'];
      return [
        `${stage.placeLost ? PLACE_LOST : ''}First, show that you are a person.`,
        stage.placeLost ? 'warn' : 'cool',
      ];
    case 'waiting':
      return [
        (stage.placeLost ? PLACE_LOST : '') + inLine(stage, sale),
        stage.placeLost || stage.offline ? 'warn' : 'cool',
      ];
    case 'checking':
      return stage.offline
        ? [
            'We cannot reach the shop to see whether your order was placed. We keep checking, and order nothing more.',
            'warn',
          ]
        : ['Checking whether your order was placed…', 'cool'];
    case 'won':
      return ['It is yours!', 'good'];
    case 'refused':
      return [refusalText(stage.problem, sale, sales), 'bad'];
    case 'left':
      return ['You have left the line, and nothing was ordered.', 'cool'];
    case 'not_ordered':
      return ['Your last try was interrupted. Nothing was ordered, and you are not in line.', 'warn'];
    case 'in_line_elsewhere':
      return [
        'You joined the line in another tab. If that is closed, go on here: a place is kept for five minutes.',
        'warn',
      ];
  }
}
