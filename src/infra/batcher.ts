import { setImmediate } from 'node:timers/promises';
import { UnavailableError } from './failure.ts';
import { TIMING } from './timing.ts';

/** Runs one batch at a time, each over whatever arrived during the last, up to a cap. There is no timer. */
export class Batcher<T> {
  readonly #cap: number;
  readonly #handle: (batch: T[]) => Promise<void>;
  #waiting: T[] = [];
  #running = false;

  /** `handle` must not reject: it deals with its own failures. */
  constructor(cap: number, handle: (batch: T[]) => Promise<void>) {
    this.#cap = cap;
    this.#handle = handle;
  }

  get length(): number {
    return this.#waiting.length;
  }

  get idle(): boolean {
    return !this.#running;
  }

  add(item: T): void {
    this.#waiting.push(item);
    if (!this.#running) void this.#run();
  }

  /** Puts items back at the front of the queue. */
  putBack(items: T[]): void {
    this.#waiting = items.concat(this.#waiting);
    if (!this.#running) void this.#run();
  }

  /** Removes and returns the waiting items that fit. The others keep their order. */
  take(fits: (item: T) => boolean): T[] {
    const taken: T[] = [];
    this.#waiting = this.#waiting.filter((item) => !(fits(item) && taken.push(item)));
    return taken;
  }

  async #run(): Promise<void> {
    this.#running = true;
    while (this.#waiting.length > 0) {
      // Requests that are already in the sockets' buffers join this batch.
      await setImmediate();
      await this.#handle(this.#waiting.splice(0, this.#cap));
    }
    this.#running = false;
  }
}

interface Call<In, Out> {
  input: In;
  resolve: (output: Out) => void;
  reject: (error: unknown) => void;
  timer: NodeJS.Timeout;
  overdue: boolean;
}

function giveUp(call: Call<unknown, never>): void {
  call.overdue = true;
  call.reject(new UnavailableError('No answer came in time'));
}

/**
 * Turns a function of many inputs into a function of one, whose concurrent calls share a batch.
 * A call has a deadline of its own, by `performance.now()`, as it waits for the batches before it too.
 */
export function batched<In, Out>(
  cap: number,
  handle: (inputs: In[]) => Promise<Out[]>,
): (input: In, options?: { deadline: number }) => Promise<Out> {
  const batcher = new Batcher<Call<In, Out>>(cap, async (waiting) => {
    const calls = waiting.filter(({ overdue }) => !overdue);
    try {
      const outputs = calls.length > 0 ? await handle(calls.map(({ input }) => input)) : [];
      for (const [index, { resolve }] of calls.entries()) resolve(outputs[index] as Out);
    } catch (error) {
      for (const { reject } of calls) reject(error);
    }
    for (const { timer } of calls) clearTimeout(timer);
  });
  return (input, options) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => giveUp(call),
        options ? Math.max(1, options.deadline - performance.now()) : TIMING.request,
      );
      const call: Call<In, Out> = { input, resolve, reject, timer, overdue: false };
      batcher.add(call);
    });
}

const ANSWERS_PER_TURN = 32;

/** Gives out answers a few in each turn, so that the next batch's statements run in between and MySQL is not left idle. */
export function createAnswerQueue<Answer>(): Batcher<[receive: (answer: Answer) => void, Answer]> {
  return new Batcher(ANSWERS_PER_TURN, async (answers) => {
    for (const [receive, answer] of answers) receive(answer);
  });
}
