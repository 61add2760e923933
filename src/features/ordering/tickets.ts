import { randomBytes } from 'node:crypto';
import type { Redis } from 'ioredis';
import { type Database, isLockTimeout } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import type { LockedRows } from '../../../db/locked-rows.ts';
import { withLocks } from '../../../db/locks.ts';
import { readOrdersByKey } from '../../../db/orders.ts';
import type { Session } from '../../../db/session.ts';
import type { BuyerOrder } from '../../domain/order.ts';
import { toBuyerOrder } from '../../domain/order.ts';
import type { OrderRequest } from '../../domain/order-request.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import type { RefusalCode } from '../../domain/refusal.ts';
import { batched } from '../../infra/batcher.ts';
import { logThrottled } from '../../infra/log.ts';
import { TokenSigner } from '../../infra/token-signer.ts';

const POLLS_PER_BATCH = 500;
/** How long Redis keeps a refusal's code. A later poll is told `unavailable` instead. */
const REFUSAL_SECONDS = 120;

/** Names one attempt to order, so that any instance can say what became of it. */
export interface Ticket extends Omit<OrderRequest, 'expectedPrice' | 'metadata' | 'claims' | 'pass'> {
  id: string;
}

export type PollAnswer =
  { status: 'queued' } | { status: 'ordered'; order: BuyerOrder } | { status: 'refused'; code: RefusalCode };

function keyOf(saleId: string, buyerId: string, key: string): string {
  return JSON.stringify([saleId, buyerId, key]);
}

export class Tickets {
  readonly #database: Database;
  readonly #lockedSales: LockedRows;
  readonly #redis: Redis;
  readonly #signer: TokenSigner<Ticket>;
  readonly #idPrefix = randomBytes(9).toString('base64url');
  #issued = 0;

  constructor(database: Database, lockedSales: LockedRows, redis: Redis, signingKey: Buffer) {
    this.#database = database;
    this.#lockedSales = lockedSales;
    this.#redis = redis;
    this.#signer = new TokenSigner(signingKey, 'ticket');
  }

  issue({ saleId, buyerId, key, quantity, deadline }: OrderRequest): { id: string; token: string } {
    const id = this.#idPrefix + (this.#issued++).toString(36);
    return { id, token: this.#signer.sign({ id, saleId, buyerId, key, quantity, deadline }) };
  }

  read(token: string): Ticket | undefined {
    return this.#signer.verify(token);
  }

  /** Lets a poll end before the deadline, with the refusal's code. If Redis loses it, the poll ends at the deadline. */
  readonly recordRefusal = batched(POLLS_PER_BATCH, async (refusals: { id: string; code: RefusalCode }[]) => {
    const commands = refusals.map(({ id, code }) => ['set', `refusal:${id}`, code, 'EX', REFUSAL_SECONDS]);
    await this.#redis.pipeline(commands).exec();
    return [];
  });

  readonly poll = batched(POLLS_PER_BATCH, async (tickets: Ticket[]) => {
    const refusals = await this.#redis.mget(tickets.map(({ id }) => `refusal:${id}`)).catch(() => []);
    const [answers, now] = await this.#database.use((session) =>
      Promise.all([findOrders(session, tickets), readClock(session)]),
    );
    const overdue: Ticket[] = [];
    for (const [index, ticket] of tickets.entries()) {
      const code = refusals[index] as RefusalCode | null | undefined;
      if (answers.has(ticket)) continue;
      if (code) answers.set(ticket, { status: 'refused', code });
      else if (now >= ticket.deadline && !this.#lockedSales.stateOf(ticket.saleId)) overdue.push(ticket);
    }
    for (const [ticket, answer] of await this.#endOverdue(overdue)) answers.set(ticket, answer);
    return tickets.map((ticket): PollAnswer => answers.get(ticket) ?? { status: 'queued' });
  });

  /**
   * Takes the sales' locks, because a group that holds one may still commit the order. A group that gets the lock
   * afterwards finds the request past its deadline, so an order that does not exist now never will.
   */
  async #endOverdue(tickets: Ticket[]): Promise<[Ticket, PollAnswer][]> {
    if (tickets.length === 0) return [];
    try {
      const found = await this.#database.batchTransaction((session) =>
        withLocks(session, { sales: saleIdsOf(tickets) }, () => findOrders(session, tickets)),
      );
      return tickets.map((ticket) => [ticket, found.get(ticket) ?? { status: 'refused', code: 'unavailable' }]);
    } catch (error) {
      // They stay queued until the next poll, and the others in this batch get their answers.
      logThrottled('an overdue poll could not lock its sale', error);
      if (isLockTimeout(error)) await this.#lockedSales.find(saleIdsOf(tickets));
      return [];
    }
  }
}

async function findOrders(session: Session, tickets: Ticket[]): Promise<Map<Ticket, PollAnswer>> {
  const found = await readOrdersByKey(session, tickets);
  const orders = new Map(found.map((order) => [keyOf(order.saleId, order.buyerId, order.idempotencyKey), order]));
  const answers = new Map<Ticket, PollAnswer>();
  for (const ticket of tickets) {
    const order = orders.get(keyOf(ticket.saleId, ticket.buyerId, ticket.key));
    if (order?.quantity === ticket.quantity) answers.set(ticket, { status: 'ordered', order: toBuyerOrder(order) });
    else if (order) answers.set(ticket, { status: 'refused', code: 'key_reused' });
  }
  return answers;
}
