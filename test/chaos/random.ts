import { createHash } from 'node:crypto';

/** One named stream of a seed, so that the buyers' draws never shift the schedule's. */
export class Random {
  #state: number;

  constructor(seed: number, stream: string) {
    this.#state = createHash('sha256').update(`${seed} ${stream}`).digest().readUInt32BE();
  }

  #fraction() {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return this.#state / 2 ** 32;
  }

  chance(probability: number) {
    return this.#fraction() < probability;
  }

  /** A whole number, with both ends included. */
  between(least: number, most: number) {
    return least + Math.floor(this.#fraction() * (most - least + 1));
  }

  pick<T>(choices: T[]): T {
    return choices[this.between(0, choices.length - 1)]!;
  }

  /** Takes one of `deck` out of it. */
  draw<T>(deck: T[]): T {
    return deck.splice(this.between(0, deck.length - 1), 1)[0]!;
  }
}
