import { setTimeout as delay } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { FaultKind } from './faults.ts';
import type { InstanceSlot } from './instance-slot.ts';
import type { Random } from './random.ts';
import type { RunLog } from './run-log.ts';

interface Schedule {
  kinds: FaultKind[];
  /** The names of the faults that are dealt before any is drawn. */
  first: string[];
  slots: InstanceSlot[];
}

/**
 * Deals faults until `over`, and resolves when the last has healed. The seed fixes each fault's kind, victim,
 * moment and length. Which requests it meets is up to the machine.
 */
export async function dealFaults({ kinds, first, slots }: Schedule, log: RunLog, random: Random, over: AbortSignal) {
  const chosen = first.map((name) => kinds.find((kind) => kind.name === name)!);
  const turns = new Map<object, LimitFunction>();
  const dealt: Promise<void>[] = [];
  const deck: FaultKind[] = [];

  log.faultsEndAt = Number.POSITIVE_INFINITY;
  while (!over.aborted) {
    if (deck.length === 0) deck.push(...kinds.flatMap((kind) => Array(kind.cards).fill(kind)));
    const kind = chosen.shift() ?? random.draw(deck);
    const slot = random.pick(slots);
    // The long ones outlast the service's deadlines, which lie between 2 and 4.4 s.
    const ms = random.chance(0.08) ? random.between(2000, 5500) : random.between(20, 400);
    await delay(random.between(50, 850));

    const victim = kind.victim(slot);
    const inTurn = turns.get(victim) ?? pLimit(1);
    turns.set(victim, inTurn);
    const strike = async () => {
      if (over.aborted) return;
      if (await kind.strike(slot, () => delay(ms))) log.faults.add(kind.name);
      else log.missedFaults++;
    };
    dealt.push(log.watch(kind.name, () => inTurn(strike)));
  }
  await Promise.all(dealt);
  log.faultsEndAt = performance.now();
}
