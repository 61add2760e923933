import { setTimeout } from 'node:timers/promises';
import { isLockTimeout } from '../../../db/database.ts';
import { LOCKED, type LockState } from '../../../db/locked-rows.ts';
import { withLocks } from '../../../db/locks.ts';
import type { Session } from '../../../db/session.ts';
import type { Pipeline } from '../../../producers/pipeline.ts';
import type { Refusal } from '../../domain/refusal.ts';
import { batched, createAnswerQueue } from '../../infra/batcher.ts';
import { TIMING } from '../../infra/timing.ts';

const LARGEST_BATCH = 1000;
const LOCKED_PAUSE_MS = 100;

export type LockingServices = Pick<Pipeline, 'database' | 'lockedRows'>;

/**
 * Runs `work` in a transaction, under the locks that orders take. If another transaction keeps one of the sales locked,
 * it resolves to `locked`, and that sale is known as such from then on.
 */
export async function withSalesLocked<Result>(
  { database, lockedRows }: LockingServices,
  saleIds: string[],
  work: (session: Session) => Promise<Result>,
): Promise<Result | 'locked'> {
  if (saleIds.some((id) => lockedRows.sale.stateOf(id))) return 'locked';
  try {
    return await database.batchTransaction((session) =>
      withLocks(session, { sales: saleIds, campaignsOfSales: saleIds }, () => work(session)),
    );
  } catch (error) {
    if (!isLockTimeout(error)) throw error;
    await lockedRows.sale.find(saleIds);
    return 'locked';
  }
}

/** Concurrent calls share a transaction. One whose sale is locked waits outside it, so that the other sales go on. */
export function batchedUnderLocks<In, Out>(
  services: LockingServices,
  saleIdOf: (input: In) => string,
  handle: (session: Session, inputs: In[]) => Promise<Out[]>,
): (input: In) => Promise<Out | Refusal> {
  const take = batched(LARGEST_BATCH, async (inputs: In[]): Promise<(Out | LockState)[]> => {
    const states = inputs.map((input) => services.lockedRows.sale.stateOf(saleIdOf(input)));
    const free = inputs.filter((_, index) => !states[index]);
    const saleIds = [...new Set(free.map(saleIdOf))];
    const outputs = free.length > 0 ? await withSalesLocked(services, saleIds, (session) => handle(session, free)) : [];
    let next = 0;
    return states.map((state) => state ?? (outputs === 'locked' ? outputs : (outputs[next++] as Out)));
  });
  const answers = createAnswerQueue<Out>();
  return async (input) => {
    const deadline = performance.now() + TIMING.request;
    for (;;) {
      const output = await take(input, { deadline });
      if (output !== 'locked' && output !== 'stuck') return new Promise((resolve) => answers.add([resolve, output]));
      if (output === 'stuck' || performance.now() + LOCKED_PAUSE_MS > deadline) return LOCKED;
      await setTimeout(LOCKED_PAUSE_MS);
    }
  };
}
