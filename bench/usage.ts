import { setTimeout as sleep } from 'node:timers/promises';
import pidusage from 'pidusage';

/** Runs `work`, and gives the CPU microseconds that each named process spent meanwhile. */
export async function withCpu<Result>(
  pids: Record<string, number>,
  work: () => Promise<Result>,
): Promise<[Result, Record<string, number>]> {
  const read = (): Promise<number[]> =>
    Promise.all(Object.values(pids).map(async (pid) => (await pidusage(pid)).ctime));
  const before = await read();
  const result = await work();
  const after = await read();
  const spent = Object.keys(pids).map((name, i) => [name, (Number(after[i]) - Number(before[i])) * 1000]);
  return [result, Object.fromEntries(spent)];
}

export async function residentMegabytes(pid: number): Promise<number> {
  return (await pidusage(pid)).memory / 1e6;
}

/** The highest of the samples taken while `work` runs, and of one taken as it ends. */
export async function peakDuring(
  work: Promise<unknown>,
  everyMs: number,
  sample: () => Promise<number>,
): Promise<number> {
  const ended = work.then(() => true);
  let peak = 0;
  for (let last = false; !last; ) {
    last = await Promise.race([ended, sleep(everyMs, false)]);
    peak = Math.max(peak, await sample());
  }
  return peak;
}
