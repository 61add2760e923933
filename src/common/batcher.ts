import { setImmediate } from 'node:timers/promises';

/** Runs one pass at a time, each over whatever arrived during the last, up to a cap. There is no timer. */
export class Batcher<T> {
  readonly #cap: number;
  readonly #pass: (batch: T[]) => Promise<void>;
  #waiting: T[] = [];
  #running = false;

  /** `pass` answers for its own failures: it must not reject. */
  constructor(cap: number, pass: (batch: T[]) => Promise<void>) {
    this.#cap = cap;
    this.#pass = pass;
  }

  get idle(): boolean {
    return !this.#running;
  }

  add(item: T): void {
    this.#waiting.push(item);
    if (!this.#running) void this.#run();
  }

  /** For items that have had their turn and must keep their place. */
  putBack(items: T[]): void {
    this.#waiting = items.concat(this.#waiting);
    if (!this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    this.#running = true;
    while (this.#waiting.length > 0) {
      // Requests that are already in the sockets' buffers join this pass.
      await setImmediate();
      await this.#pass(this.#waiting.splice(0, this.#cap));
    }
    this.#running = false;
  }
}

/** Turns a function of many inputs into a function of one, whose concurrent calls share a pass. */
export function batched<In, Out>(cap: number, pass: (inputs: In[]) => Promise<Out[]>): (input: In) => Promise<Out> {
  const batcher = new Batcher<{ input: In; resolve: (output: Out) => void; reject: (error: unknown) => void }>(
    cap,
    async (calls) => {
      try {
        const outputs = await pass(calls.map(({ input }) => input));
        for (const [index, { resolve }] of calls.entries()) resolve(outputs[index] as Out);
      } catch (error) {
        for (const { reject } of calls) reject(error);
      }
    },
  );
  return (input) => new Promise((resolve, reject) => batcher.add({ input, resolve, reject }));
}
