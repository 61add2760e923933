import { expect } from 'chai';
import pTimeout from 'p-timeout';
import type { FaultProxy } from '../support/fault-proxy.ts';
import { send } from '../support/http.ts';
import { Instance } from '../support/instance.ts';
import type { Settings } from '../support/program.ts';
import { eventually } from '../support/wait.ts';
import { ConnectionPool } from './connection-pool.ts';
import type { RunLog } from './run-log.ts';

// An instance waits for its servers, and their outages may follow one another.
const START_MS = 60_000;
const DRAIN_MS = 30_000;

/** The place of one instance, with its own proxies. A new instance takes it whenever the last is ended. */
export class InstanceSlot {
  /** Set while a load balancer would send requests here. */
  pool?: ConnectionPool;
  /** Of the last instance that was ready. */
  url = '';
  #instance?: Instance;

  constructor(
    readonly name: string,
    readonly proxies: { MySQL: FaultProxy; Redis: FaultProxy },
    readonly settings: Settings,
    readonly log: RunLog,
  ) {}

  async start() {
    const { MySQL, Redis } = this.proxies;
    const instance = new Instance(['serve'], { ...this.settings, DATABASE_URL: MySQL.url, REDIS_URL: Redis.url });
    this.#instance = instance;
    void instance.exited.then((code) => {
      if (this.#instance !== instance) return;
      this.pool = undefined;
      this.log.violations.push(`${this.name} exited by itself with ${code}: ${lastWords(instance)}`);
    });
    const [listening] = await instance.printed(/^.*"msg":"listening".*\n/m);
    const { url } = JSON.parse(listening);
    await eventually(async () => expect((await send(url, 'GET', '/readyz')).status, 'ready').to.equal(200), START_MS);
    this.url = url;
    this.pool = new ConnectionPool(new URL(url), this.log);
  }

  async freezeDuring(pause: () => Promise<unknown>) {
    const [pool, instance] = [this.pool!, this.#instance!];
    pool.excusedUntil = Number.POSITIVE_INFINITY;
    instance.signal('SIGSTOP');
    await pause();
    instance.signal('SIGCONT');
    pool.excusedUntil = performance.now();
  }

  async kill() {
    if (this.pool) this.pool.excusedUntil = Number.POSITIVE_INFINITY;
    await this.#vacate()?.kill();
  }

  async terminate() {
    const instance = this.#vacate()!;
    const code = await pTimeout(instance.stop(), { milliseconds: DRAIN_MS, fallback: () => instance.kill() });
    if (code !== 0) this.log.violations.push(`${this.name} ended with ${code} on SIGTERM: ${lastWords(instance)}`);
  }

  #vacate() {
    const instance = this.#instance;
    this.#instance = undefined;
    this.pool = undefined;
    return instance;
  }
}

function lastWords({ stdout, stderr }: Instance) {
  return stdout.slice(-500) + stderr.slice(-1500);
}
