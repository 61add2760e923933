import type { Figures } from './scenario.ts';

/** Runs a rush, and resolves to its rate. */
export type Timed = () => Promise<number>;

/** Each kind is timed between two rushes of the baseline, since the machine's speed drifts. */
export async function sharesOf(baseline: Timed, kinds: Record<string, Timed>): Promise<Figures> {
  const figures: Figures = {};
  let before = await baseline();
  for (const [name, time] of Object.entries(kinds)) {
    const rate = await time();
    const after = await baseline();
    figures[`${name}, %`] = (200 * rate) / (before + after);
    before = after;
  }
  return figures;
}
