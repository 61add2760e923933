import type { Clock } from '../../../db/clock.ts';
import type { OrderRequest } from '../../domain/order-request.ts';
import { RetryLater } from '../../domain/refusal.ts';
import { throttledLogger } from '../../infra/log.ts';
import { TIMING } from '../../infra/timing.ts';
import type { CodeGuessLimit } from '../campaigns/code-guess-limit.ts';
import type { OrderQueue } from './order-queue.ts';
import { type Outcome, type QueuedRequest, refusalIn } from './queued-request.ts';
import type { Tickets } from './tickets.ts';

const logLostRefusal = throttledLogger('a refusal was not kept for its poll');

export interface OrderingServices {
  orderQueue: OrderQueue;
  tickets: Tickets;
  clock: Clock;
  codeGuesses: CodeGuessLimit;
}

export class Queued {
  constructor(readonly ticket: string) {}
}

export type Placed = Exclude<Outcome, 'unknown'> | Queued;

/**
 * Resolves to the outcome, or to a ticket to poll if the outcome is unknown. With no waiting `client` it resolves to a
 * ticket as soon as the request is queued.
 */
export function placeOrder(
  { orderQueue, tickets, clock, codeGuesses }: OrderingServices,
  request: Omit<OrderRequest, 'deadline'>,
  client: QueuedRequest['client'],
): Promise<Placed> {
  return new Promise((resolve) => {
    const endGuess = request.code === undefined ? undefined : codeGuesses.begin(request.buyerId, request.code);
    if (endGuess instanceof RetryLater) return resolve(endGuess);
    let ticketId: string | undefined;
    function giveTicket(): void {
      if (ticketId) return;
      const { id, token } = tickets.issue(queued);
      ticketId = id;
      resolve(new Queued(token));
    }
    const queued: QueuedRequest = {
      buyerId: request.buyerId,
      key: request.key,
      lines: request.lines,
      isCart: request.isCart,
      metadata: request.metadata,
      claims: request.claims,
      pass: request.pass,
      code: request.code,
      deadline: clock.now() + TIMING.request,
      stage: 'new',
      client,
      onQueued: client ? undefined : giveTicket,
      answer(outcome) {
        endGuess?.(refusalIn(outcome)?.code === 'invalid_code');
        if (outcome === 'unknown') return giveTicket();
        if (!ticketId) return resolve(outcome);
        const refusal = refusalIn(outcome);
        if (refusal) tickets.recordRefusal({ id: ticketId, refusal }).catch(logLostRefusal);
      },
    };
    orderQueue.add(queued);
  });
}
