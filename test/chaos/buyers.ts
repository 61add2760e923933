import { setTimeout as delay } from 'node:timers/promises';
import { tokenFor } from '../support/tokens.ts';
import type { Caller, OrderIntent } from './caller.ts';
import type { FollowUp } from './follow-up.ts';
import type { InstanceSlot } from './instance-slot.ts';
import type { Random } from './random.ts';
import type { Offer, RunLog } from './run-log.ts';
import { tryForPass } from './waiting-room.ts';

/** What buyers do. */
export class Buyers {
  #count = 0;

  constructor(
    readonly caller: Caller,
    readonly log: RunLog,
    readonly random: Random,
    readonly followUp: FollowUp,
  ) {}

  newcomer(offer: Offer, quantity: number): OrderIntent {
    const buyer = `buyer-${++this.#count}`;
    return { offer, buyer, token: tokenFor(buyer), key: 'first', quantity };
  }

  /** One buyer after another. Each begins at `home`, so that one stalled instance does not collect the whole crowd. */
  async queueAt(home: InstanceSlot, openSales: Offer[], over: AbortSignal) {
    while (!over.aborted) {
      // The first two places hold the large sales.
      const offer = this.random.pick(this.random.chance(0.85) ? openSales.slice(0, 2) : openSales.slice(2));
      if (!offer.isGated) await this.visit(this.#intentFor(offer), home);
    }
  }

  /** One buyer after another at the gated sale. Some give up in line, and some leave with their pass unused. */
  async queueAtGate(home: InstanceSlot, openSales: Offer[], over: AbortSignal) {
    while (!over.aborted) {
      const intent = this.#intentFor(openSales.find(({ isGated }) => isGated)!);
      const askedAt = performance.now();
      const token = await tryForPass(this.caller, intent, this.random.between(1, 4));
      if (token && this.random.chance(0.7)) await this.visit({ ...intent, pass: { token, askedAt } }, home);
      else await delay(this.random.between(100, 1000));
    }
  }

  #intentFor(offer: Offer) {
    const intent = this.newcomer(offer, this.random.chance(0.25) ? this.random.between(1, offer.limit) : 1);
    return { ...intent, respondAsync: this.random.chance(0.04) };
  }

  async visit(intent: OrderIntent, home: InstanceSlot) {
    const { random } = this;
    const { offer } = intent;
    const secondKey = {
      ...intent,
      offer: intent.pass ? offer : random.pick(offer.family),
      key: 'second',
      quantity: random.between(1, offer.limit),
    };

    // Two tabs race for the buyer's limit, perhaps in two sales of a campaign.
    if (random.chance(0.06)) await Promise.all([this.#buy(intent, home), this.#buy(secondKey)]);
    else await this.#buy(intent, home);

    if (random.chance(0.02)) await this.caller.order(intent);
    if (random.chance(intent.pass ? 0.3 : 0.04)) await this.#buy({ ...secondKey, key: 'later' }, home);
  }

  async #buy(intent: OrderIntent, first?: InstanceSlot) {
    const clicks = [this.caller.order(intent, first)];
    if (this.random.chance(0.03)) clicks.push(this.caller.order(intent));
    const outcomes = await Promise.all(clicks);
    const order = outcomes.find((outcome) => outcome.status === 'ordered')?.order;
    if (!order) return;
    this.log.orders++;
    const { id, quantity, unitPrice, payBy } = order;
    await this.followUp.follow({ id, total: quantity * unitPrice, payBy, token: intent.token });
  }
}
