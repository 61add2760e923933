import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import pTimeout from 'p-timeout';

const START_TIMEOUT_MS = 60_000;
/** Time to drain, and to write a CPU profile. */
const STOP_TIMEOUT_MS = 30_000;
const QUIET_LEVELS = new Set(['debug', 'info']);

export interface Server {
  url: string;
  pid: number;
  stop(): Promise<void>;
}

type Settings = Record<string, string>;

/** What is measured is the compiled code, as it is deployed. */
export function compiled(path: string): string {
  return fileURLToPath(new URL(`../dist/${path}`, import.meta.url));
}

/** Programs get only the settings given, so that nothing in the caller's shell changes a default. */
export async function runProgram(args: string[], env: Settings): Promise<void> {
  await execa(process.execPath, args, { env, extendEnv: false, timeout: START_TIMEOUT_MS });
}

/** Starts a Node program, waits for it to log its address, and from then on passes on its warnings. */
export async function startServer(args: string[], env: Settings = {}): Promise<Server> {
  const child = execa(process.execPath, args, {
    env,
    extendEnv: false,
    stderr: 'inherit',
    buffer: false,
    reject: false,
    forceKillAfterDelay: STOP_TIMEOUT_MS,
  });
  const stop = async (): Promise<void> => {
    child.kill();
    await child;
  };
  const listening = new Promise<string>((resolve, reject) => {
    createInterface(child.stdout)
      .on('line', (line) => {
        const entry: { msg?: string; url?: string; level?: string } = line.startsWith('{') ? JSON.parse(line) : {};
        if (entry.msg === 'listening' && entry.url) resolve(entry.url);
        else if (!QUIET_LEVELS.has(entry.level ?? '')) console.error(line);
      })
      .on('close', () => reject(new Error(`${args.join(' ')} exited before it listened`)));
  });
  try {
    const message = `${args.join(' ')} did not listen in time`;
    return {
      url: await pTimeout(listening, { milliseconds: START_TIMEOUT_MS, message }),
      pid: Number(child.pid),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
