import { setTimeout } from 'node:timers/promises';
import { isLockTimeout } from '../../../db/database.ts';
import { LOCKED } from '../../../db/locked-rows.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import { publishStockLogs } from '../../../producers/publish-stock-logs.ts';
import type { Cart } from '../../domain/cart.ts';
import { type Order } from '../../domain/order.ts';
import type { Refund } from '../../domain/refund.ts';
import { Refusal } from '../../domain/refusal.ts';
import type { Action, Command } from '../../domain/transitions.ts';
import { idOf } from '../../domain/transitions.ts';
import { batched } from '../../infra/batcher.ts';
import { TIMING } from '../../infra/timing.ts';
import { Outages } from './outages.ts';
import { TransitionBatch, type TransitionResult } from './transition-batch.ts';

export const COMMANDS_PER_BATCH = 1000;
const LOCKED_PAUSE_MS = 100;

export type TransitionServices = Pick<Pipeline, 'database' | 'broker' | 'lockedRows'> & { outages: Outages };
export interface ApplyTransition {
  (command: Action & { transition: 'refund'; orderId: string }): Promise<Refund | Refusal>;
  (command: Action & { orderId: string }): Promise<Order | Refusal>;
  (command: Action & { cartId: string }): Promise<Cart | Refusal>;
  (command: Command): Promise<Order | Cart | Refund | Refusal>;
}

/** Transitions share a transaction as orders do, so a thousand payments take a sale's lock once. */
export function createApplyTransition(services: TransitionServices): ApplyTransition {
  const usual = batched(COMMANDS_PER_BATCH, (commands: Command[]) => applyTransitions(services, commands));
  const withSupply = batched(COMMANDS_PER_BATCH, (commands: Command[]) =>
    applyTransitions(services, commands, { locksSupply: true }),
  );

  async function apply(command: Command): Promise<Order | Cart | Refund | Refusal> {
    const deadline = performance.now() + TIMING.request;
    const delayed = (): void => {
      if (command.transition === 'pay') services.outages.paymentDelayed(idOf(command));
    };
    const writesOff = command.transition === 'refund' && command.refund.quantity > 0 && !command.refund.restock;
    for (let take = writesOff ? withSupply : usual; ; ) {
      const result = await take(command, { deadline }).catch((error: unknown) => {
        delayed();
        throw error;
      });
      if (result === 'needs_supply') take = withSupply;
      else if (typeof result !== 'string') return result;
      else {
        delayed();
        if (result === 'stuck' || performance.now() + LOCKED_PAUSE_MS > deadline) return LOCKED;
        // It waits here, outside the batch, so that the transitions of other sales go on.
        await setTimeout(LOCKED_PAUSE_MS);
      }
    }
  }
  return apply as ApplyTransition;
}

/** Redis is not told of returned units: the next order request for the sale brings it the newer count. */
export async function applyTransitions(
  { database, broker, lockedRows }: TransitionServices,
  commands: Command[],
  { locksSupply = false } = {},
): Promise<TransitionResult[]> {
  const batch = new TransitionBatch(commands, lockedRows, locksSupply);
  try {
    const { results, stockLogIds } = await database.batchTransaction((session) => batch.run(session));
    if (stockLogIds.length > 0) void publishStockLogs(broker, stockLogIds);
    return results;
  } catch (error) {
    if (!isLockTimeout(error)) throw error;
    await batch.findLockedRows();
    return commands.map(() => 'locked');
  }
}
