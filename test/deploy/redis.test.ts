import { expect } from 'chai';
import { audit } from '../support/auditor.ts';
import { makeCertificates } from '../support/certificates.ts';
import { type Deployment, useDeployment } from '../support/deployment.ts';
import { bodyOf } from '../support/http.ts';
import { expectSameOrder, expectSellingResumes, win } from '../support/outage.ts';
import { Program } from '../support/program.ts';
import { together } from '../support/together.ts';
import { tokenFor } from '../support/tokens.ts';
import { atOnce, eventually } from '../support/wait.ts';
import { ENCODED_PASSWORD, expectNoPassword, expectRefusal, UNCERTIFIED_HOSTS } from './logins.ts';
import { RedisGroup, type RedisNode } from './redis-groups.ts';

function withGroup(tls: boolean, test: (shop: Deployment, group: RedisGroup) => Promise<void>) {
  return async (shop: Deployment) => {
    const group = new RedisGroup(shop.settings.NAMESPACE!, tls);
    shop.settings.NODE_EXTRA_CA_CERTS = (await makeCertificates()).ca;
    await test(shop, group).finally(() => group.close());
    for (const instance of shop.instances) expectNoPassword(instance);
  };
}

function startOn(shop: Deployment, REDIS_URL: string) {
  // So high that it refuses nobody, but its script runs.
  return shop.start({ REDIS_URL, BUYER_RATE_LIMIT: '1000000' });
}

/** Has the service send every kind of command that it knows. */
async function useEveryCommand(shop: Deployment, { admin }: RedisNode) {
  const sale = await shop.sale({ gate: { captcha: true } });
  const prefix = `{${shop.settings.NAMESPACE}}:`;
  const post = async (path: string, json?: unknown) =>
    bodyOf(await shop.call('POST', `/v1/sales/${sale.id}/${path}`, { token: tokenFor('ann'), json }), 201);
  const { id } = await post('challenges');
  const answer = await admin.get(`${prefix}challenge:${sale.id}:${id}:ann`);
  const { pass } = await post('passes', { challengeId: id, answer });
  expect(await shop.read(`/sales/${sale.id}/waiting-room`)).to.deep.equal({ waiting: 0, passesOut: 1 });
  await shop.buy(sale, { buyer: 'ann', pass });
  await eventually(async () => {
    const { seconds } = await shop.read(`/sales/${sale.id}/pulse`);
    expect(seconds.filter(({ orders }) => orders === 1)).to.have.length(1);
  });

  // Only Redis knows why a ticket was refused: a pipeline writes it, and MGET reads it.
  const open = await shop.sale();
  await shop.buy(open, { buyer: 'bob' });
  expect(await shop.outcome(await shop.enqueue(open, { buyer: 'bob' }))).to.include({ code: 'limit_reached' });
  expect(await admin.keys(`${prefix}refusal:*`)).not.to.be.empty;
  expect(await admin.call('ACL', 'LOG'), 'commands that were denied').to.deep.equal([]);
}

/** Buyers keep coming until `change` is over and selling has resumed. Gives the statuses that they got. */
async function rushThrough(shop: Deployment, change: () => Promise<unknown>) {
  const sale = await shop.sale({ quantity: 1_000_000 });
  const winner = await win(shop, sale);
  const statuses: number[] = [];
  let rushing = true;
  const rush = atOnce(4, async () => {
    while (rushing) statuses.push((await shop.order(sale)).status);
  });
  try {
    await eventually(() => expect(statuses).to.have.length.above(20));
    await change();
    await expectSellingResumes(shop, sale);
  } finally {
    rushing = false;
    await rush;
  }
  await expectSameOrder(shop, sale, winner);
  expect([201, 202, 503]).to.include.members([...new Set(statuses)]);

  // Leaves the auditor ten units to buy.
  for (const attempt of shop.history) await shop.outcome(attempt);
  const sold = (await shop.sql('SELECT id FROM orders WHERE sale_id = ?', sale.id)).length;
  bodyOf(await shop.restock(`/sales/${sale.id}`, sold + 10 - sale.quantity));
  bodyOf(await shop.restock(`/items/${sale.sku}`, sold + 10 - sale.quantity));
  expect(await audit(shop, { ...sale, quantity: sold + 10 })).to.equal(sold);
  return statuses;
}

async function killInMidRush(shop: Deployment, { primary, replica }: { primary: RedisNode; replica: RedisNode }) {
  const statuses = await rushThrough(shop, async () => {
    await primary.kill();
    await eventually(async () => expect((await shop.read('/status')).servers.redis).to.equal('down'));
    await untilPrimary(replica);
  });
  expect(statuses).to.include(503);
  await useEveryCommand(shop, replica);
}

function untilPrimary({ admin }: RedisNode) {
  return eventually(async () => expect(await admin.info('replication')).to.include('role:master'), 45_000);
}

for (const tls of [false, true]) {
  describe(`Redis with a login, ${tls ? 'over' : 'without'} TLS`, function () {
    this.timeout(120_000);
    together(
      { broker: 'embedded' },
      {
        'sells on one server': withGroup(tls, async (shop, group) => {
          const server = await group.start();
          await startOn(shop, group.url('', [server]));
          await useEveryCommand(shop, server);
          await audit(shop, await shop.sale());
        }),

        'follows the sentinels when the primary is killed in mid-rush': withGroup(tls, async (shop, group) => {
          const servers = await group.withSentinels();
          await startOn(shop, servers.url);
          await killInMidRush(shop, servers);
          await servers.firstInUrl.kill();
          await shop.buy(await shop.sale(), { via: await startOn(shop, servers.url) });
        }),

        'follows a cluster when the primary is killed in mid-rush': withGroup(tls, async (shop, group) => {
          const servers = await group.asCluster();
          await startOn(shop, servers.url);
          await killInMidRush(shop, servers);
        }),
      },
    );
  });
}

describe('Redis with sentinels or in a cluster', () => {
  together(
    { broker: 'embedded' },
    {
      'follows a failover that the sentinels were asked for': withGroup(false, async (shop, group) => {
        const { url, replica, firstInUrl } = await group.withSentinels();
        await startOn(shop, url);
        await rushThrough(shop, async () => {
          await eventually(() => firstInUrl.admin.call('SENTINEL', 'FAILOVER', 'sale'));
          await eventually(async () => expect(await replica.admin.client('LIST')).to.include('user=shop'));
        });
        await useEveryCommand(shop, replica);
      }),

      'follows its slot to another node of the cluster': withGroup(false, async (shop, group) => {
        const { url, primary, others, slot } = await group.asCluster();
        const target = others[0]!;
        await expectRefusal(shop, 'serve', { REDIS_URL: group.url('', [target]) }, 'MOVED', 'redis+cluster://');
        await startOn(shop, url);
        await rushThrough(shop, async () => {
          const [from, to] = await Promise.all([primary, target].map(({ admin }) => admin.cluster('MYID')));
          await target.admin.cluster('SETSLOT', slot, 'IMPORTING', from!);
          await primary.admin.cluster('SETSLOT', slot, 'MIGRATING', to!);
          const destination = [
            '127.0.0.1',
            target.port,
            '',
            0,
            5000,
            'REPLACE',
            'AUTH',
            target.admin.options.password!,
          ];
          await eventually(async () => {
            const keys = await primary.admin.cluster('GETKEYSINSLOT', slot, 1000);
            if (keys.length > 0) await primary.admin.call('MIGRATE', ...destination, 'KEYS', ...keys);
            expect(keys).to.be.empty;
          });
          for (const { admin } of [target, primary]) await admin.cluster('SETSLOT', slot, 'NODE', to!);
        });
        await useEveryCommand(shop, target);
      }),

      'takes a certificate for the host in the URL from a node that is named by address': withGroup(
        true,
        async (shop, group) => {
          const node = await group.startClusterNode(`announce-ip ${UNCERTIFIED_HOSTS[1]}`);
          await node.admin.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
          await startOn(shop, group.url('+cluster', [node]));
          await audit(shop, await shop.sale());
        },
      ),

      'waits while no sentinel or node answers, and exits 0 at SIGTERM': withGroup(false, async (shop, group) => {
        const link = await shop.proxy('REDIS_URL');
        link.breakAll('cut');
        const away = [{ port: link.port }];
        for (const REDIS_URL of [group.sentinelUrl(away), group.url('+cluster', away)]) {
          const program = new Program(['serve'], { ...shop.settings, REDIS_URL });
          await program.printed(/"msg":"waiting for Redis"/);
          expect(await program.stop(), program.stderr).to.equal(0);
          expectNoPassword(program);
        }
      }),
    },
  );
});

describe('A wrong REDIS_URL', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 0 });
  let group: RedisGroup;
  let urls: Record<'single' | 'sentinel' | 'cluster', string>;

  before(async () => {
    shop.settings.NODE_EXTRA_CA_CERTS = (await makeCertificates()).ca;
    group = new RedisGroup(shop.settings.NAMESPACE!, true);
    const [server, clusterNode] = await Promise.all([group.start(), group.startClusterNode()]);
    await clusterNode.admin.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
    urls = {
      single: group.url('', [server]),
      sentinel: group.sentinelUrl([await group.startSentinel(server, 1)]),
      cluster: group.url('+cluster', [clusterNode]),
    };
  });
  after(() => group?.close());

  const refused = (REDIS_URL: string, advice: string, settings = {}) =>
    expectRefusal(shop, 'serve', { REDIS_URL, ...settings }, 'REDIS_URL', advice);
  const inEachForm = (check: (url: string) => Promise<void>) => Promise.all(Object.values(urls).map(check));

  it('is named when the CA is not trusted', () =>
    inEachForm((url) => refused(url, 'NODE_EXTRA_CA_CERTS', { NODE_EXTRA_CA_CERTS: undefined })));

  it("is named when the certificate is another host's", () =>
    inEachForm((url) => refused(url.replace('localhost', UNCERTIFIED_HOSTS[0]!), 'does not match')));

  it('is named when the password is wrong', () =>
    inEachForm((url) => refused(url.replace(ENCODED_PASSWORD, 'hunter2'), 'user and password')));

  it("is named when the sentinels' password, or the primary's name, is wrong", () =>
    Promise.all([
      refused(`${urls.sentinel}x`, 'sentinelPassword'),
      refused(urls.sentinel.replace('/sale', '/other'), 'no primary called "other"'),
    ]));

  it('is named when its user may not touch our keys', () => refused(urls.single, '~{', { NAMESPACE: 'other' }));

  it('is named when the server is of another kind', () =>
    Promise.all([
      refused(urls.single.replace('://', '+cluster://'), 'for one server'),
      refused(urls.sentinel.replace('+sentinel', '').replace(/\/sale.*/, ''), 'for sentinels'),
    ]));
});
