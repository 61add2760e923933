import type { Decision, OrderRequest } from '../../domain/order-request.ts';
import { Refusal } from '../../domain/refusal.ts';

/** `unknown`: the order may have been committed, or may still be. Only a poll can tell. */
export type Outcome = Exclude<Decision, 'wait'> | 'unknown';

/** The refusal that an outcome is, if it is one. */
export function refusalIn(outcome: Outcome): Pick<Refusal, 'code' | 'saleId'> | undefined {
  if (typeof outcome === 'string') return outcome === 'unknown' ? undefined : { code: outcome };
  return outcome instanceof Refusal ? outcome : undefined;
}

/**
 * `deciding`: its group is in the local transaction. `blocked`: other groups hold the last units, or its sale is locked.
 * `failed`: a server failed its group.
 */
export type Stage = 'new' | 'queued' | 'deciding' | 'blocked' | 'failed' | 'answered';

export interface QueuedRequest extends OrderRequest {
  /** The connection of a client that waits for its answer. If it closes, nobody would learn of an order. */
  client: { readonly writable: boolean } | undefined;
  /** Called once. */
  answer(this: void, outcome: Outcome): void;
  /** Called when the request starts to wait for a group, which may happen more than once. */
  onQueued?(): void;
  stage: Stage;
}
