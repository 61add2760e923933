import { setImmediate, setTimeout } from 'node:timers/promises';

/** While orders wait, long work pauses this many times as long as it ran, so it takes a quarter of the time at most. */
const PAUSE_PER_WORK = 3;
const LONGEST_PAUSE_MS = 500;

/** Keeps long work, such as a large draw, from slowing the orders of other sales. */
export class BackgroundPace {
  readonly #isBusy: () => boolean;

  constructor(isBusy: () => boolean) {
    this.#isBusy = isBusy;
  }

  /** Runs one short part of the work, and then lets others have their share. */
  async run<Result>(part: () => Result | Promise<Result>): Promise<Result> {
    const began = performance.now();
    const result = await part();
    const tookMs = performance.now() - began;
    await setImmediate();
    if (this.#isBusy()) await setTimeout(Math.min(tookMs * PAUSE_PER_WORK, LONGEST_PAUSE_MS));
    return result;
  }
}
