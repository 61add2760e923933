import cluster, { type Worker } from 'node:cluster';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '../infra/log.ts';
import { relayScrapes } from '../infra/metrics/all-workers.ts';
import { readSettings } from '../infra/settings.ts';
import { workerEnvironment } from '../infra/worker-number.ts';
import { PROCESS_FLAGS } from './large-heap.ts';
import { stopSignal } from './stop-signal.ts';

/** Keeps a worker that cannot start from taking a whole core. */
const RESTART_PAUSE_MS = 1000;

interface Started {
  /** Resolves to false if it exits first. */
  isReady: Promise<boolean>;
  /** Resolves to its exit code, or to null after a signal. */
  exited: Promise<number | null>;
}

/** The primary of `serve --workers`. It serves nothing itself. If it is killed, Node ends the workers. */
class Primary {
  readonly #ready = new Set<Worker>();
  readonly #signal: AbortSignal;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /** Resolves to the exit code, once all workers have stopped. */
  async run(count: number): Promise<number> {
    // The first goes alone. It answers the probes meanwhile, and says only once what is wrong with a server or the port.
    const first = this.#start(1);
    if (!(await first.isReady) || this.#signal.aborted) return this.#exitCode([await first.exited]);
    const others = Array.from({ length: count - 1 }, (_, index) => this.#start(index + 2));
    return this.#exitCode(await Promise.all([first, ...others].map((each, index) => this.#keep(index + 1, each))));
  }

  /** A worker that is stopped before it has set its handlers ends by the signal, and has accepted nothing. */
  #exitCode(codes: (number | null)[]): number {
    return codes.every((code) => code === 0 || (code === null && this.#signal.aborted)) ? 0 : 1;
  }

  async #keep(number: number, started: Started): Promise<number | null> {
    for (let current = started; ; current = this.#start(number)) {
      const code = await current.exited;
      if (this.#signal.aborted) return code;
      log.warn({ worker: number, code }, 'a worker has ended, and is replaced');
      await sleep(RESTART_PAUSE_MS);
      if (this.#signal.aborted) return 0;
    }
  }

  #start(number: number): Started {
    const worker = cluster.fork(workerEnvironment(number, this.#ready.size > 0));
    const stop = (): void => void worker.process.kill('SIGTERM');
    this.#signal.addEventListener('abort', stop);
    relayScrapes(worker, this.#ready);
    // Writing to a worker that has just died fails, and its exit follows.
    worker.on('error', () => {});
    const exited = new Promise<number | null>((resolve) => worker.once('exit', resolve)).finally(() => {
      this.#ready.delete(worker);
      this.#signal.removeEventListener('abort', stop);
    });
    const isReady = new Promise<boolean>((resolve) => {
      worker.on('message', (message) => message === 'ready' && resolve(Boolean(this.#ready.add(worker))));
      void exited.then(() => resolve(false));
    });
    return { isReady, exited };
  }
}

export async function serveWithWorkers(count: number): Promise<void> {
  log.level = readSettings(process.env).LOG_LEVEL;
  // Each worker accepts for itself. Handed out by the primary, a connection would wait for a whole turn of a busy worker.
  cluster.schedulingPolicy = cluster.SCHED_NONE;
  cluster.setupPrimary({ execArgv: [...process.execArgv, ...PROCESS_FLAGS] });
  const { signal } = await stopSignal();
  setMaxListeners(count + 1, signal);
  process.exitCode = await new Primary(signal).run(count);
}
