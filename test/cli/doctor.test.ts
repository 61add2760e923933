import { expect } from 'chai';
import { Redis } from 'ioredis';
import { Database } from '../../db/database.ts';
import { readServerFacts } from '../../db/server-facts.ts';
import { startRedis } from '../../src/tools/dev-stack/redis.ts';
import { checkClock } from '../../src/tools/doctor/finding.ts';
import { checkSettings } from '../../src/tools/doctor/mysql.ts';
import { withDeployment } from '../support/deployment.ts';
import { MockServer } from '../support/mock-server.ts';
import { usePrivateMysql } from '../support/private-mysql.ts';
import { temporaryDir } from '../support/servers.ts';

/** Gives the findings that put a promise at risk, by their check. */
async function risksOf(shop, settings = {}) {
  const { code, stdout, stderr } = await shop.run(['doctor', '--json'], settings);
  expect(stdout, stderr).to.match(/^\{/);
  const { ok, findings } = JSON.parse(stdout);
  const risks = findings.filter(({ level }) => level === 'risk');
  expect([code, ok]).to.deep.equal(risks.length > 0 ? [1, false] : [0, true]);
  return Object.fromEntries(risks.map(({ check, detail, mend }) => [check, `${detail} ${mend}`]));
}

describe('doorbuster doctor', () => {
  it(
    "finds no risk on the private servers, and times RocketMQ's check-back beside an instance",
    withDeployment({ instances: 1, settings: { BROKER_EVENTS: 'on' } }, async (shop) => {
      const { code, stdout } = await shop.run(['doctor']);
      expect(code, stdout).to.equal(0);
      expect(stdout)
        .to.match(/ok +broker.check_back +It checked back after/)
        .and.include('takes events')
        .and.include('No promise is at risk');
      expect((await risksOf(shop, { NAMESPACE: 'unknown' })).broker).to.include('mqadmin updateTopic');
    }),
  );

  it('warns of a clock that is seconds off, and calls a minute a risk', async () => {
    const levelAt = async (skewMs) => (await checkClock('redis', async () => Date.now() + skewMs)).level;
    expect(await Promise.all([0, 10_000, -10_000, 60_000].map(levelAt))).to.deep.equal([
      'ok',
      'warning',
      'warning',
      'risk',
    ]);
  });

  describe('on servers that are set up badly', () => {
    const shop = usePrivateMysql();

    it('names a schema that is missing', async () => {
      expect((await risksOf(shop)).mysql).to.include('doorbuster migrate');
      expect((await shop.run(['migrate'])).code).to.equal(0);
      expect(await risksOf(shop)).to.deep.equal({});
    });

    for (const [check, words, harm, mend] of [
      [
        'mysql.flush',
        'Set it to 1',
        'SET GLOBAL innodb_flush_log_at_trx_commit = 2',
        'SET GLOBAL innodb_flush_log_at_trx_commit = 1',
      ],
      ['mysql.read_only', 'the primary', 'SET GLOBAL read_only = ON', 'SET GLOBAL read_only = OFF'],
      ['mysql.engine', 'restocks', 'CREATE TABLE restocks_copy (id INT) ENGINE = MyISAM', 'DROP TABLE restocks_copy'],
      [
        'mysql',
        'needs SELECT, INSERT, UPDATE',
        "REVOKE UPDATE ON doorbuster.* FROM shop@'%'",
        "GRANT UPDATE ON doorbuster.* TO shop@'%'",
      ],
    ] as const) {
      it(`reports "${harm}"`, async () => {
        await shop.sql(harm);
        const risks = await risksOf(shop).finally(() => shop.sql(mend));
        expect(risks[check]).to.include(words);
      });
    }

    it('tells a node of Galera, or of multi-primary Group Replication, by its variables', async () => {
      const database = new Database(shop.settings.DATABASE_URL!);
      const facts = await database.use(readServerFacts).finally(() => database.close());
      const risksWith = (name, value) =>
        [...checkSettings({ ...facts, values: new Map(facts.values).set(name, value) }, 2)]
          .filter(({ level }) => level === 'risk')
          .map(({ check }) => check);
      expect(risksWith('wsrep_on', 'ON')).to.deep.equal(['mysql.primaries']);
      expect(risksWith('group_replication_single_primary_mode', 'OFF')).to.deep.equal(['mysql.primaries']);
      expect(risksWith('group_replication_single_primary_mode', 'ON')).to.deep.equal([]);
    });

    it('reports a Redis that evicts and a login with no key, together', async () => {
      const server = await startRedis({ dir: await temporaryDir() });
      const login = await new MockServer((_, response) => response.end('{"keys": []}')).open();
      const redis = new Redis(server.url);
      try {
        await redis.config('SET', 'maxmemory', '1gb');
        await redis.config('SET', 'maxmemory-policy', 'allkeys-lru');
        const jwks = { JWT_SECRET: undefined, JWKS_URL: login.url, JWT_ISSUER: 'shop', JWT_AUDIENCE: 'sale' };
        expect(await risksOf(shop, { REDIS_URL: server.url, ...jwks })).to.have.keys('redis.eviction', 'login.keys');
      } finally {
        redis.disconnect();
        login.close();
        await server.stop();
      }
      expect((await risksOf(shop, { REDIS_URL: server.url })).redis).to.include('ECONNREFUSED');
    });
  });
});
