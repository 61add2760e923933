import { randomBytes } from 'node:crypto';
import type { Redis } from 'ioredis';
import { readCartIdsByKey, readCarts } from '../../../db/carts.ts';
import { type Database, isLockTimeout } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import type { LockedRows } from '../../../db/locked-rows.ts';
import { withLocks } from '../../../db/locks.ts';
import { orderKeysOf } from '../../../db/order-snapshot.ts';
import { readOrdersByKey } from '../../../db/orders.ts';
import type { Session } from '../../../db/session.ts';
import type { ShownCart } from '../../domain/cart.ts';
import { isCart, toShownCart } from '../../domain/cart.ts';
import type { KeyedLines } from '../../domain/earlier-purchases.ts';
import { EarlierPurchases } from '../../domain/earlier-purchases.ts';
import type { BuyerOrder } from '../../domain/order.ts';
import { toBuyerOrder } from '../../domain/order.ts';
import type { OrderRequest } from '../../domain/order-request.ts';
import { saleIdsOf } from '../../domain/order-snapshot.ts';
import type { RefusalCode } from '../../domain/refusal.ts';
import { Refusal } from '../../domain/refusal.ts';
import type { Units } from '../../domain/stock-availability.ts';
import { batched } from '../../infra/batcher.ts';
import { logThrottled } from '../../infra/log.ts';
import { TokenSigner } from '../../infra/token-signer.ts';

const POLLS_PER_BATCH = 500;
/** How long Redis keeps a refusal's code. A later poll is told `unavailable` instead. */
const REFUSAL_SECONDS = 120;

/** Names one attempt to order, so that any instance can say what became of it. Its own units are those of the first line. */
export interface Ticket extends Units, Pick<OrderRequest, 'buyerId' | 'key' | 'deadline'> {
  id: string;
  /** All the lines, if it is for a cart. */
  cart?: [saleId: string, quantity: number][] | undefined;
}

type Refused = Pick<Refusal, 'code' | 'saleId'>;

export type PollAnswer =
  | { status: 'queued' }
  | { status: 'ordered'; order: BuyerOrder }
  | { status: 'ordered'; cart: ShownCart<BuyerOrder> }
  | ({ status: 'refused' } & Refused);

function requestOf(ticket: Ticket): KeyedLines {
  const lines = ticket.cart?.map(([saleId, quantity]) => ({ saleId, quantity })) ?? [ticket];
  return { buyerId: ticket.buyerId, key: ticket.key, lines, isCart: ticket.cart !== undefined };
}

function salesOf(tickets: Ticket[]): string[] {
  return saleIdsOf(tickets.flatMap((ticket) => requestOf(ticket).lines));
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

  issue({ lines, isCart, buyerId, key, deadline }: OrderRequest): { id: string; token: string } {
    const id = this.#idPrefix + (this.#issued++).toString(36);
    const [{ saleId, quantity }] = lines;
    const cart = isCart ? lines.map((line): [string, number] => [line.saleId, line.quantity]) : undefined;
    return { id, token: this.#signer.sign({ id, saleId, buyerId, key, quantity, deadline, cart }) };
  }

  read(token: string): Ticket | undefined {
    return this.#signer.verify(token);
  }

  /** Lets a poll end before the deadline, with the refusal's code. If Redis loses it, the poll ends at the deadline. */
  readonly recordRefusal = batched(POLLS_PER_BATCH, async (refusals: { id: string; refusal: Refused }[]) => {
    const commands = refusals.map(({ id, refusal: { code, saleId } }) => [
      'set',
      `refusal:${id}`,
      saleId ? `${code} ${saleId}` : code,
      'EX',
      REFUSAL_SECONDS,
    ]);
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
      const [code, saleId] = (refusals[index]?.split(' ') ?? []) as [RefusalCode?, string?];
      if (answers.has(ticket)) continue;
      if (code) answers.set(ticket, { status: 'refused', code, saleId });
      else if (now >= ticket.deadline && !salesOf([ticket]).some((id) => this.#lockedSales.stateOf(id)))
        overdue.push(ticket);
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
        withLocks(session, { sales: salesOf(tickets) }, () => findOrders(session, tickets)),
      );
      return tickets.map((ticket) => [ticket, found.get(ticket) ?? { status: 'refused', code: 'unavailable' }]);
    } catch (error) {
      // They stay queued until the next poll, and the others in this batch get their answers.
      logThrottled('an overdue poll could not lock its sale', error);
      if (isLockTimeout(error)) await this.#lockedSales.find(salesOf(tickets));
      return [];
    }
  }
}

async function findOrders(session: Session, tickets: Ticket[]): Promise<Map<Ticket, PollAnswer>> {
  const requests = tickets.map(requestOf);
  // The orders are read first. A cart that commits in between is then found whole, and not as orders with its key.
  const [orders, cartIds] = await Promise.all([
    readOrdersByKey(session, orderKeysOf(requests)),
    readCartIdsByKey(
      session,
      requests.filter((request) => request.isCart),
    ),
  ]);
  const earlier = new EarlierPurchases(orders, await readCarts(session, cartIds));
  const answers = new Map<Ticket, PollAnswer>();
  for (const [index, ticket] of tickets.entries()) {
    const found = earlier.find(requests[index] as KeyedLines);
    if (found === 'key_reused') answers.set(ticket, { status: 'refused', code: found });
    else if (found && isCart(found)) answers.set(ticket, { status: 'ordered', cart: toShownCart(found, toBuyerOrder) });
    else if (found) answers.set(ticket, { status: 'ordered', order: toBuyerOrder(found) });
  }
  return answers;
}
