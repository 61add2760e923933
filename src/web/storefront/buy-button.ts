import type { PublicSale } from '../../client/index.ts';
import { isInEarlyAccess } from './early-access.tsx';
import type { Stage } from './purchases.ts';
import { stateNow } from './sale-parts.tsx';

const BY_STATE = {
  open: 'Buy now',
  upcoming: 'Not started',
  paused: 'Paused',
  sold_out: 'Sold out',
  ended: 'Ended',
};

/** The stages in which the button only says what is going on. */
const BY_STAGE: Partial<Record<Stage['step'], string>> = {
  ordering: 'Ordering…',
  queued: 'Ordering…',
  retrying: 'Ordering…',
  captcha: 'Joining the line…',
  waiting: 'In line',
  checking: 'Checking…',
  won: 'Ordered',
};

/** What the buy button says for a sale, and whether a tap can lead anywhere. */
export function actionFor(sale: PublicSale): { label: string; mayBuy: boolean } {
  const state = stateNow(sale);
  if (sale.isDrawPending && state !== 'ended') return { label: 'Draw only', mayBuy: false };
  if (sale.gate && (state === 'upcoming' || (state === 'sold_out' && sale.returnable > 0))) {
    return { label: 'Join the waiting room', mayBuy: true };
  }
  if (!isInEarlyAccess(sale)) return { label: BY_STATE[state], mayBuy: state === 'open' };
  return sale.remaining > 0
    ? { label: 'Buy with early access', mayBuy: true }
    : { label: BY_STATE.sold_out, mayBuy: false };
}

export function busyLabel(stage: Stage | undefined): string | undefined {
  return stage && BY_STAGE[stage.step];
}
