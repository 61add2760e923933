import { join } from 'node:path';
import { expect } from 'chai';
import { createPool, type Pool } from 'mysql2/promise';
import type { BrokerName } from '../../src/infra/broker/names.ts';
import { brokerServer } from '../../src/tools/dev-stack/brokers.ts';
import { privateDir } from '../../src/tools/dev-stack/files.ts';
import { startMysql } from '../../src/tools/dev-stack/mysql.ts';
import { choosePort } from '../../src/tools/dev-stack/port.ts';
import { startRedis } from '../../src/tools/dev-stack/redis.ts';
import type { PrivateServer, ServerOptions, Starter } from '../../src/tools/dev-stack/server.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { NO_RATE_LIMITS, run, type Settings } from '../support/program.ts';
import { temporaryDir } from '../support/servers.ts';
import { ADMIN_TOKEN, JWT_SECRET } from '../support/tokens.ts';
import { InstanceSlot } from './instance-slot.ts';
import type { RunLog } from './run-log.ts';

export const INSTANCES = 3;
export type ServerName = 'MySQL' | 'Redis' | 'the broker';

/** A private server that comes back on the same port, with the same files. */
class Server {
  running?: PrivateServer;

  constructor(
    readonly launch: Starter,
    readonly options: ServerOptions & { advertisedPort?: number },
  ) {}

  async start() {
    this.running = await this.launch(this.options);
  }

  async freezeDuring(pause: () => Promise<unknown>) {
    process.kill(this.running!.pid, 'SIGSTOP');
    await pause();
    process.kill(this.running!.pid, 'SIGCONT');
  }

  async kill() {
    if (!this.running) return;
    const { pid, exited } = this.running;
    this.running = undefined;
    process.kill(pid, 'SIGKILL');
    await exited;
  }
}

/** Servers that no other test shares, and the instances on them. */
export class Cluster {
  readonly servers = {} as Record<ServerName, Server>;
  readonly slots: InstanceSlot[] = [];
  /** Clients go to the one port that RocketMQ advertises, so all instances share this proxy. */
  brokerProxy?: FaultProxy;
  settings: Settings = {};
  #pool?: Pool;
  readonly #proxies: FaultProxy[] = [];

  async open(broker: BrokerName, log: RunLog, settings: Settings) {
    const root = await temporaryDir();
    const place = async (name: string) => {
      const dir = await privateDir(join(root, name));
      return { dir, port: await choosePort(dir) };
    };
    this.servers.MySQL = new Server(startMysql, await place('mysql'));
    this.servers.Redis = new Server(startRedis, await place('redis'));
    const ownBroker = brokerServer(broker, 'doorbuster');
    if (ownBroker) {
      const options = await place(broker);
      this.brokerProxy = await this.#proxy(`tcp://127.0.0.1:${options.port}`);
      this.servers['the broker'] = new Server(ownBroker.start, { ...options, advertisedPort: this.brokerProxy.port });
    }
    await Promise.all(Object.values(this.servers).map((server) => server.start()));

    const [DATABASE_URL, REDIS_URL] = [this.servers.MySQL.running!.url, this.servers.Redis.running!.url];
    const BROKER_URL = this.servers['the broker']?.running!.url.replace(/\d+$/, `${this.brokerProxy!.port}`) ?? broker;
    this.settings = {
      PORT: '0',
      DATABASE_URL,
      REDIS_URL,
      BROKER_URL,
      ADMIN_TOKEN,
      JWT_SECRET,
      ...NO_RATE_LIMITS,
      ...settings,
    };
    // As under `dev`: the private RocketMQ checks back within seconds.
    this.settings.SWEEP_AFTER_SECONDS = '10';
    this.#pool = createPool({ uri: DATABASE_URL, timezone: 'Z', decimalNumbers: true });
    const { code, stderr } = await run(['migrate'], this.settings);
    expect(code, stderr).to.equal(0);

    for (let number = 1; number <= INSTANCES; number++) {
      const proxies = { MySQL: await this.#proxy(DATABASE_URL), Redis: await this.#proxy(REDIS_URL) };
      this.slots.push(new InstanceSlot(`instance ${number}`, proxies, this.settings, log));
    }
    await Promise.all(this.slots.map((slot) => slot.start()));
  }

  /** Goes straight to MySQL, past the proxies. */
  async sql(statement: string, ...values: unknown[]) {
    const [rows] = await this.#pool!.query(statement, values);
    return rows as any[];
  }

  async close() {
    await Promise.all(this.slots.map((slot) => slot.kill()));
    await Promise.all(this.#proxies.map((proxy) => proxy.close()));
    await this.#pool?.end();
    await Promise.all(Object.values(this.servers).map((server) => server.kill()));
  }

  async #proxy(serverUrl: string) {
    const proxy = await FaultProxy.open(serverUrl);
    this.#proxies.push(proxy);
    return proxy;
  }
}
