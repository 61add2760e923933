import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { createPool } from 'mysql2/promise';
import { startMysql } from '../../src/tools/dev-stack/mysql.ts';
import { startRocketMq } from '../../src/tools/dev-stack/rocketmq.ts';
import type { PrivateServer } from '../../src/tools/dev-stack/server.ts';
import { audit } from '../support/auditor.ts';
import type { Sale } from '../support/client.ts';
import { Deployment } from '../support/deployment.ts';
import { startHaproxy } from '../support/haproxy.ts';
import { startRabbitMqCluster } from '../support/rabbitmq-cluster.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';
import { atOnce, eventually } from '../support/wait.ts';

const RESUME_MS = 10_000;
const BUYERS = 16;
const SEMI_SYNC = [
  '--log-bin=binlog',
  '--sync-binlog=1',
  '--rpl-semi-sync-master-wait-point=AFTER_SYNC',
  '--rpl-semi-sync-master-timeout=86400000',
  '--rpl-semi-sync-slave-enabled=ON',
];
const STOCK_ROCKETMQ = {
  flushDiskType: 'ASYNC_FLUSH',
  transactionTimeOut: 6000,
  transactionCheckInterval: 30_000,
  transactionCheckMax: 15,
  transactionOpBatchInterval: 3000,
};

describe('A failover in a rush', function () {
  this.timeout(INSTALL_MS);
  const stops: (() => Promise<unknown>)[] = [];
  afterEach(async () => {
    for (const stop of stops.splice(0).reverse()) await stop();
  });

  function owned<Server extends { stop(): Promise<unknown> }>(server: Server) {
    stops.push(() => server.stop());
    return server;
  }

  async function openShop(settings: object) {
    const shop = new Deployment();
    stops.push(() => shop.close());
    await shop.open({ broker: 'embedded', instances: 0, settings: { ...settings } });
    return shop;
  }

  function kill({ pid, exited }: PrivateServer) {
    process.kill(pid, 'SIGKILL');
    return exited;
  }

  /** `failOver` resolves once the new server is ready. The audit then holds every answer, each 201 too, against the rows. */
  async function rushThrough(shop: Deployment, failOver: () => Promise<unknown>) {
    await atOnce(2, () => shop.start());
    const sale: Sale = await shop.sale({ quantity: 1_000_000, limitPerBuyer: 1_000_000 });
    const winsSince = (time: number) =>
      shop.history.filter(({ sentAt, outcome }) => sentAt > time && outcome?.status === 'ordered').length;
    let isOver = false;
    const rush = atOnce(BUYERS, async () => {
      while (!isOver) if ((await shop.order(sale)).status !== 201) await delay(100);
    });
    try {
      await eventually(() => expect(winsSince(0)).to.be.above(300));
      await failOver();
      const readyAt = performance.now();
      await eventually(() => expect(winsSince(readyAt), 'orders since').to.be.above(BUYERS), RESUME_MS);
      console.log(
        `      Selling went on ${Math.round(performance.now() - readyAt)} ms after the new server was ready.`,
      );
    } finally {
      isOver = true;
      await rush;
    }
    await eventually(
      async () => expect(await shop.sql('SELECT id FROM stock_logs WHERE unsettled')).to.be.empty,
      90_000,
    );
    await audit(shop, sale, { repairs: ['sweeper', 'check_back'] });
  }

  it("loses no 201 when MariaDB's primary is killed, and its semi-synchronous replica is promoted behind HAProxy", async () => {
    const [primary, replica] = await atOnce(2, async (index) => {
      const server = owned(
        await startMysql({
          dir: await temporaryDir(),
          memoryMegabytes: 64,
          args: [...SEMI_SYNC, `--server-id=${index + 1}`],
        }),
      );
      const pool = createPool({ uri: server.url, timezone: 'Z', decimalNumbers: true });
      stops.push(() => pool.end());
      return {
        ...server,
        sql: async (statement: string, ...values: unknown[]) => (await pool.query(statement, values))[0] as any[],
      };
    });
    const login = new URL(primary!.url);
    const [{ File, Position }] = await primary!.sql('SHOW MASTER STATUS');
    await replica!.sql(
      "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = ?, MASTER_USER = ?, MASTER_PASSWORD = ?, MASTER_LOG_FILE = ?, MASTER_LOG_POS = ?",
      primary!.port,
      login.username,
      login.password,
      File,
      Position,
    );
    for (const statement of ['SET GLOBAL read_only = ON', 'START SLAVE']) await replica!.sql(statement);
    await primary!.sql("GRANT ALL ON doorbuster.* TO shop@'%' IDENTIFIED BY ?", login.password);
    const { port } = owned(await startHaproxy([primary!.port, replica!.port]));
    const shop = await openShop({ DATABASE_URL: Object.assign(login, { username: 'shop', port }).href });
    shop.sql = replica!.sql;
    expect((await shop.run(['migrate'])).code).to.equal(0);
    expect((await shop.run(['doctor'])).stdout).to.match(/RISK +mysql.replication +It has 1 asynchronous/);
    await primary!.sql('SET GLOBAL rpl_semi_sync_master_enabled = ON');
    await eventually(async () =>
      expect((await shop.run(['doctor'])).stdout).to.match(/ok +mysql.replication +It is semi-synchronous/),
    );

    await rushThrough(shop, async () => {
      await kill(primary!);
      // HAProxy meanwhile sends the instances to a replica that is read-only.
      await delay(2000);
      await eventually(async () => {
        const [status] = await replica!.sql('SHOW SLAVE STATUS');
        expect(status.Exec_Master_Log_Pos).to.equal(status.Read_Master_Log_Pos);
      });
      for (const statement of ['STOP SLAVE', 'RESET SLAVE ALL', 'SET GLOBAL read_only = OFF'])
        await replica!.sql(statement);
    });
  });

  it('loses no 201 when one node of three of RabbitMQ is killed, and the consumers go on', async () => {
    const nodes = await startRabbitMqCluster((stop) => stops.push(stop));
    const { port } = owned(await startHaproxy(nodes.map((node) => node.port)));
    const shop = await openShop({ BROKER_URL: Object.assign(new URL(nodes[0]!.url), { port }).href });
    await rushThrough(shop, () => kill(nodes[0]!));
    const [last] = await shop.sql("SELECT * FROM stock_logs WHERE status = 'committed' ORDER BY id DESC LIMIT 1");
    expect(last).to.include({ stock_applied_by: 'consumer', sales_applied_by: 'consumer' });
  });

  it('loses no 201 when a RocketMQ with stock settings is killed and started again', async () => {
    const options = { dir: await temporaryDir(), topics: ['stock-stock'], brokerSettings: STOCK_ROCKETMQ };
    const broker = owned(await startRocketMq(options));
    await rushThrough(await openShop({ BROKER_URL: broker.url, NAMESPACE: 'stock' }), async () => {
      await kill(broker);
      owned(await startRocketMq({ ...options, port: broker.port }));
    });
  });
});
