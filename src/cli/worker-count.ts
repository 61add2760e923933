import { availableParallelism, totalmem } from 'node:os';
import { InvalidArgumentError } from 'commander';

const MOST_WORKERS = 64;
const BYTES_PER_WORKER = 512 * 1024 * 1024;

/** `auto` is one for each core, as far as the memory goes. */
export function parseWorkerCount(text: string): number {
  if (text === 'auto') {
    const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
    return Math.max(1, Math.min(availableParallelism(), Math.floor(memory / BYTES_PER_WORKER), MOST_WORKERS));
  }
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_WORKERS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MOST_WORKERS}, or "auto".`);
}
