import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import { type Command, failureWithLog, spawnChild } from './child.ts';

export interface PrivateServer {
  url: string;
  port: number;
  /** The server process itself, not a wrapper. */
  pid: number;
  exited: Promise<void>;
  /** Also works on a server that is dead or frozen. */
  stop(): Promise<void>;
}

export interface ServerOptions {
  dir: string;
  port?: number;
}

export type Starter = (options: ServerOptions) => Promise<PrivateServer>;

interface Launch extends Omit<Command, 'log'> {
  name: string;
  url: string;
  port: number;
  /** What the server prints once it takes clients. A probe of the port could be answered by another program. */
  readyLine: RegExp;
}

// Long enough for crash recovery on a busy machine.
const START_TIMEOUT_MS = 180_000;
// Killing a slow server loses nothing: each has written whatever it acknowledged.
const STOP_TIMEOUT_MS = 10_000;
const POLL_MS = 20;

export function serverLog(dir: string): string {
  return join(dir, 'server.log');
}

export async function launchServer({ name, url, port, readyLine, ...command }: Launch): Promise<PrivateServer> {
  const log = serverLog(command.cwd);
  const child = await spawnChild({ ...command, log });
  let running = true;
  const exited = child.ended.then(() => {
    running = false;
  });

  async function stop(): Promise<void> {
    child.kill('SIGTERM');
    child.kill('SIGCONT');
    await pTimeout(exited, { milliseconds: STOP_TIMEOUT_MS, fallback: () => child.kill('SIGKILL') });
    await exited;
  }

  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!readyLine.test(await readFile(log, 'utf8'))) {
    if (!running || performance.now() > deadline) {
      await stop();
      throw failureWithLog(`${name} did not start on port ${port}`, log);
    }
    await sleep(POLL_MS);
  }
  return { url, port, pid: child.pid, exited, stop };
}
