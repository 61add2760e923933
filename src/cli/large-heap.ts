import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { isMainThread, Worker } from 'node:worker_threads';
import { relaySignalsTo } from './stop-signal.ts';

/**
 * A waiting request lives for a whole group's four steps. In Node's default young generation it is copied twice and promoted,
 * which takes a third of the processor. Only a new thread or process can be given a larger one. V8 makes three spaces of this size.
 */
const SEMI_SPACE_MB = 64;

const V8_FLAGS = [
  // By default V8 lets the old generation reach four times its live size.
  '--heap-growing-percent=20',
  // Seeing that requests outlive a scavenge, V8 would make parts of them old from birth, which keep the rest alive.
  '--no-allocation-site-pretenuring',
  // The young generation would begin small, shrink again while idle, and grow during a sale's first second.
  `--min-semi-space-size=${SEMI_SPACE_MB}`,
  // While an instance waits for a sale, V8 would give back memory, and drop the code of its idle functions and the shapes
  // that the code was compiled for.
  '--no-memory-reducer',
  '--no-flush-bytecode',
  '--retain-maps-for-n-gc=1000000',
];

/** The same heap, for a new process. */
export const PROCESS_FLAGS = [...V8_FLAGS, `--max-semi-space-size=${SEMI_SPACE_MB}`];

/** Runs this same command again in such a thread, in which `command` is then called. */
export async function inThreadWithLargeHeap(command: () => Promise<void>): Promise<void> {
  if (!isMainThread) return command();
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  const thread = new Worker(new URL('main.js', import.meta.url), {
    argv: process.argv.slice(2),
    resourceLimits: { maxYoungGenerationSizeMb: 3 * SEMI_SPACE_MB },
  });
  relaySignalsTo(thread);
  [process.exitCode] = await once(thread, 'exit');
}
