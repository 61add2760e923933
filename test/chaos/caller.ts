import { setTimeout as delay } from 'node:timers/promises';
import type { Outcome } from '../support/client.ts';
import { ADMIN_TOKEN } from '../support/tokens.ts';
import type { Reply, Request } from './connection-pool.ts';
import type { InstanceSlot } from './instance-slot.ts';
import type { Random } from './random.ts';
import type { Offer, RunLog, Tally, Try } from './run-log.ts';

/** Counted from the end of the faults, as until then one outage may follow another. */
const GIVE_UP_MS = 90_000;
const TRY_AGAIN = ['unavailable', 'overloaded'];

export interface OrderIntent {
  offer: Offer;
  buyer: string;
  token: string;
  key: string;
  quantity: number;
  respondAsync?: boolean;
  pass?: { token: string; askedAt: number };
}

/** A careful client: it repeats a request, on any instance, until it has a final answer. */
export class Caller {
  constructor(
    readonly slots: InstanceSlot[],
    readonly log: RunLog,
    readonly random: Random,
  ) {}

  /** One try, which resolves with nothing if its answer is lost. */
  async send(request: Request, preferred?: InstanceSlot) {
    const pool = await this.repeat('finding an instance', async () => {
      const pools = this.slots.flatMap((slot) => slot.pool ?? []);
      return preferred?.pool ?? this.random.pick(pools);
    });
    return pool.send(request);
  }

  /** For a request that is safe to repeat. */
  insist(request: Request, isFinal: (reply: Reply) => boolean = () => true) {
    return this.repeat(`${request.method} ${request.path}`, async () => {
      const reply = await this.send(request);
      if (!reply || reply.status === 503) return undefined;
      if (reply.status >= 300) throw new Error(`${request.path} was answered ${JSON.stringify(reply.body)}`);
      return isFinal(reply) ? reply : undefined;
    });
  }

  /** Repeats a request until it is final, and counts its answer. Gives its body, or nothing if it had one of the `refusals`. */
  async ask(answers: Tally, what: string, request: Request, refusals: string[]) {
    const { status, body } = await this.repeat(request.path, async () => {
      const reply = await this.send(request);
      return reply?.status === 503 || reply?.status === 202 ? undefined : reply;
    });
    answers.add(`${what}: ${status < 300 ? 'done' : body.code}`);
    if (status >= 300 && !refusals.includes(body.code)) throw new Error(`${request.path} was answered ${body.code}`);
    return status < 300 ? body : undefined;
  }

  /** Retries one key until it is ordered or refused for good. */
  order(intent: OrderIntent, first?: InstanceSlot): Promise<Outcome> {
    return this.repeat(`the order of ${intent.buyer}`, async (tries) => {
      const outcome = await this.#attempt(intent, tries === 0 ? first : undefined);
      const isOpen = outcome.status === 'lost' || (outcome.status === 'refused' && TRY_AGAIN.includes(outcome.code));
      return isOpen ? undefined : outcome;
    });
  }

  async #attempt({ offer, buyer, token, key, quantity, respondAsync, pass }: OrderIntent, slot?: InstanceSlot) {
    const attempt: Try = {
      saleId: offer.id,
      buyer,
      key,
      quantity,
      passAskedAt: pass?.askedAt,
      sentAt: performance.now(),
    };
    offer.history.push(attempt);
    this.log.attempts++;
    const path = `/v1/sales/${offer.id}/orders`;
    const json = { quantity, pass: pass?.token };
    const reply = await this.send({ method: 'POST', path, token, key, respondAsync, json }, slot);

    let outcome: Outcome;
    if (!reply) {
      this.log.lostAnswers++;
      outcome = { status: 'lost' };
    } else if (reply.status === 202) {
      this.log.queuedAnswers++;
      attempt.location = reply.location!;
      const poll: Request = { method: 'GET', path: attempt.location, token };
      await delay(this.random.between(0, 100));
      const { body } = await this.insist(poll, (polled) => polled.body.status !== 'queued');
      outcome = body.status === 'ordered' ? ordered(body.order) : this.#refused(offer, body.code);
    } else {
      outcome = reply.status === 201 ? ordered(reply.body) : this.#refused(offer, reply.body.code);
    }
    attempt.answeredAt = performance.now();
    attempt.outcome = outcome;
    return outcome;
  }

  #refused(offer: Offer, code: string): Outcome {
    this.log.refusals.add(code);
    if (code === 'sold_out') offer.turnedAway++;
    return { status: 'refused', code };
  }

  /** Tries `attempt` until it gives something. */
  async repeat<T>(what: string, attempt: (tries: number) => Promise<T | undefined>): Promise<T> {
    const began = performance.now();
    for (let tries = 0; performance.now() < Math.max(began, this.log.faultsEndAt) + GIVE_UP_MS; tries++) {
      const result = await attempt(tries);
      if (result !== undefined) return result;
      await delay(this.random.between(20, Math.min(100 * 2 ** tries, 800)));
    }
    throw new Error(`${what} did not end within ${GIVE_UP_MS / 1000} s`);
  }
}

/** Keeps only what the auditor and the payer need, as a long run holds half a million of these. */
function ordered({ id, quantity, unitPrice, payBy }: any): Outcome {
  return { status: 'ordered', order: { id, quantity, unitPrice, payBy: Date.parse(payBy) } };
}

export function admin(method: Request['method'], path: string, json: object, key?: string): Request {
  return { method, path: `/v1/admin${path}`, token: ADMIN_TOKEN, json, key };
}
