import type { Redis } from 'ioredis';
import type { Job } from '../common/job.ts';
import { defineScript, type Script } from '../redis/client.ts';

/** How far back a reading goes. */
export const PULSE_SECONDS = 120;
const KEPT_SECONDS = PULSE_SECONDS + 120;
/** Bounds a second's work for Redis, whatever the crowd asks for. */
const MOST_SUBJECTS = 2000;

export type Counts = Record<string, number>;

/** Counts by the second, over all instances. They are for the eye: with Redis away some are lost. */
export class Pulse implements Job {
  readonly name = 'sharing counts for the console';
  readonly #redis: Redis;
  readonly #add: Script<null>;
  readonly #clock: { now(): number };
  #unshared = new Map<string, Counts>();

  constructor(redis: Redis, clock: { now(): number }) {
    this.#redis = redis;
    this.#clock = clock;
    this.#add = defineScript(redis, 'addCounts', new URL('add-counts.lua', import.meta.url));
  }

  /** Until just past the end of this second, so that counting needs no clock. */
  get pauseMs(): number {
    return 1010 - (this.#clock.now() % 1000);
  }

  count(subject: string, name: string, more = 1): void {
    const counts = this.#unshared.get(subject);
    if (counts) counts[name] = (counts[name] ?? 0) + more;
    else if (this.#unshared.size < MOST_SUBJECTS) this.#unshared.set(subject, { [name]: more });
  }

  async pass(): Promise<boolean> {
    const second = Math.round(this.#clock.now() / 1000) - 1;
    const keys: string[] = [];
    const args: (string | number)[] = [KEPT_SECONDS];
    for (const [subject, counts] of this.#unshared) {
      for (const [name, amount] of Object.entries(counts)) {
        keys.push(keyOf(subject, second));
        args.push(`${second} ${name}`, amount);
      }
    }
    this.#unshared = new Map();
    if (keys.length > 0) await this.#add(keys, args);
    return false;
  }

  /** Oldest first, up to the last second that every instance has had time to share. */
  async read(subject: string): Promise<{ at: Date; counts: Counts }[]> {
    const first = Math.floor((this.#clock.now() - 300) / 1000) - PULSE_SECONDS;
    const seconds = Array.from({ length: PULSE_SECONDS }, (_, index) => first + index);
    const keys = new Set(seconds.map((second) => keyOf(subject, second)));
    const readings = seconds.map((second) => ({ at: new Date(second * 1000), counts: {} as Counts }));
    for (const hash of await Promise.all([...keys].map((key) => this.#redis.hgetall(key)))) {
      for (const [field, amount] of Object.entries(hash)) {
        const [second, name = ''] = field.split(' ');
        const reading = readings[Number(second) - first];
        if (reading) reading.counts[name] = Number(amount);
      }
    }
    return readings;
  }
}

function keyOf(subject: string, second: number): string {
  return `pulse:${subject}:${Math.floor(second / 60)}`;
}
