import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export type Settings = Record<string, string | undefined>;

/** Tests poll, and repeat requests, far faster than any buyer. */
export const NO_RATE_LIMITS = { BUYER_RATE_LIMIT: '0', ADDRESS_RATE_LIMIT: '0' };

const CLI = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
const SHOWN_CHARACTERS = 8000;
const running = new Set<Program>();
let transcript = '';

/** The compiled CLI as a real process, which sees the given settings and none of the developer's own. */
export class Program {
  stdout = '';
  stderr = '';
  /** The exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  readonly #child: ChildProcess;

  constructor(args: string[], settings: Settings) {
    const { PATH, HOME, TZ, JAVA_HOME, XDG_CACHE_HOME } = process.env;
    // The tests start hundreds of instances, and a warm-up takes each some seconds.
    const env = { PATH, HOME, TZ, JAVA_HOME, XDG_CACHE_HOME, WARM_UP: 'off', ...settings };
    this.#child = spawn(process.execPath, [CLI, ...args], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of ['stdout', 'stderr'] as const) {
      this.#child[stream]!.setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
        transcript = `${transcript}[${args[0]} ${this.#child.pid}] ${text}`.slice(-SHOWN_CHARACTERS);
      });
    }
    running.add(this);
    this.exited = once(this.#child, 'close').then(([code]) => {
      running.delete(this);
      return code;
    });
  }

  /** Waits for `pattern` on stdout, and fails with the program's own words if it exits first. */
  async printed(pattern: RegExp) {
    for (;;) {
      const match = pattern.exec(this.stdout);
      if (match) return match;
      if (!running.has(this)) throw new Error(`Exited before printing ${pattern}:\n${this.stdout}${this.stderr}`);
      await Promise.race([once(this.#child.stdout!, 'data'), this.exited]);
    }
  }

  signal(signal: NodeJS.Signals) {
    this.#child.kill(signal);
  }

  stop() {
    this.signal('SIGTERM');
    return this.exited;
  }

  kill() {
    this.signal('SIGKILL');
    return this.exited;
  }
}

/** Runs a command to its end. */
export async function run(args: string[], settings: Settings = {}) {
  const program = new Program(args, settings);
  const code = await program.exited;
  return { code, stdout: program.stdout, stderr: program.stderr };
}

/** What all programs have written since the last call. */
export function recentOutput() {
  const output = transcript;
  transcript = '';
  return output;
}

export async function killPrograms() {
  await Promise.all([...running].map((program) => program.kill()));
}
