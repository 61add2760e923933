import { setTimeout as delay } from 'node:timers/promises';
import { ADMIN_TOKEN } from '../support/tokens.ts';
import type { Caller } from './caller.ts';
import type { TransitionName } from './order-history.ts';
import type { Random } from './random.ts';
import type { RunLog } from './run-log.ts';

export interface Placed {
  id: string;
  total: number;
  payBy: number;
  /** The buyer's. */
  token: string;
}

/** What becomes of orders: they are paid, shipped, cancelled or left to expire. */
export class FollowUp {
  readonly #latePayers = new Set<Promise<void>>();
  /** The last payment that is known to have paid an order. */
  #spentPaymentId?: string;

  constructor(
    readonly caller: Caller,
    readonly log: RunLog,
    readonly random: Random,
  ) {}

  async follow(order: Placed) {
    const fate = this.random.between(1, 100);
    if (fate <= 55) await this.#payAndGoOn(order);
    else if (fate <= 63) await this.#take('cancelAsBuyer', order);
    else if (fate <= 66) await this.#take('cancelAsOperator', order);
    else if (fate <= 72) await Promise.all([this.#take('cancelAsBuyer', order), this.#payAndGoOn(order)]);
    else if (fate <= 86) this.#payLate(order);
  }

  async finish() {
    await Promise.all(this.#latePayers);
  }

  /** Around the deadline, or well after it. The buyer's place in the crowd is not kept waiting. */
  #payLate(order: Placed) {
    const lateMs = this.random.chance(0.5) ? this.random.between(-50, 300) : this.random.between(300, 1500);
    const paying = this.log
      .watch('a late payer', async () => {
        await delay(Math.max(0, order.payBy + lateMs - Date.now()));
        await this.#payAndGoOn(order);
      })
      .finally(() => this.#latePayers.delete(paying));
    this.#latePayers.add(paying);
  }

  async #payAndGoOn(order: Placed) {
    const { random } = this;
    const pay = (name: string, amount = order.total) =>
      this.#take('pay', order, { paymentId: `${name}-${order.id}`, amount });
    // A wrong amount stays unmatched, unless the right one follows under the same id.
    if (random.chance(0.03)) await pay(random.pick(['wrong', 'first']), order.total + 1);
    if (random.chance(0.02) && this.#spentPaymentId) {
      await this.#take('pay', order, { paymentId: this.#spentPaymentId, amount: order.total });
    }
    const [answer] = await Promise.all([
      pay('first'),
      random.chance(0.05) && pay('first'),
      random.chance(0.04) && pay('second'),
    ]);
    if (answer === 'done') this.#spentPaymentId = `first-${order.id}`;

    const [ships, cancels] = [random.chance(0.2), random.chance(0.1)];
    await Promise.all([ships && this.#take('ship', order), cancels && this.#take('cancelAsOperator', order)]);
    if (ships && random.chance(0.4)) await this.#take('receive', order);
    if (random.chance(0.03)) await pay('first');
  }

  #take(transition: TransitionName, { id, token }: Placed, notice?: { paymentId: string; amount: number }) {
    const isBuyers = transition === 'cancelAsBuyer' || transition === 'receive';
    const path = `/v1${isBuyers ? '' : '/admin'}/orders/${id}/${transition.replace(/As.*/, '')}`;
    return this.caller.repeat(path, async () => {
      const sentAt = performance.now();
      const request = { method: 'POST', path, token: isBuyers ? token : ADMIN_TOKEN, json: notice ?? {} } as const;
      const reply = await this.caller.send(request);
      const status = reply?.status === 200 ? reply.body.status : undefined;
      const answer = !reply || reply.status === 503 ? 'unknown' : status ? 'done' : reply.body.code;
      const times = { sentAt, answeredAt: performance.now(), answeredOn: Date.now() };
      this.log.historyOf(id).transitions.push({ transition, ...notice, ...times, answer, status });
      this.log.transitions.add(`${transition}: ${answer}`);
      return answer === 'unknown' ? undefined : answer;
    });
  }
}
