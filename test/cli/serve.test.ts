import { expect } from 'chai';
import { audit } from '../support/auditor.ts';
import { useDeployment, withDeployment } from '../support/deployment.ts';
import { bodyOf, send } from '../support/http.ts';
import { ADMIN_TOKEN, JWT_SECRET } from '../support/tokens.ts';
import { atOnce } from '../support/wait.ts';

function expectSetupFault({ code, stderr }, ...words: string[]) {
  expect(code, stderr).to.equal(1);
  for (const word of words) expect(stderr).to.include(word);
  expect(stderr, 'a stack trace').not.to.match(/^\s+at /m);
}

describe('doorbuster migrate', () => {
  it(
    'is safe to run four times at once on an empty database, and again later',
    withDeployment({ broker: 'embedded', migrated: false }, async (shop) => {
      const onlyDatabase = {
        REDIS_URL: undefined,
        BROKER_URL: undefined,
        ADMIN_TOKEN: undefined,
        JWT_SECRET: undefined,
      };
      for (const { code, stderr } of await atOnce(4, () => shop.run(['migrate'], onlyDatabase))) {
        expect(code, stderr).to.equal(0);
      }
      await shop.start();
      const sale = await shop.sale();
      await shop.buy(sale);
      expect((await shop.run(['migrate'])).code).to.equal(0);
      expect(await audit(shop, sale)).to.equal(1);
    }),
  );
});

describe('doorbuster serve', () => {
  const shop = useDeployment({ instances: 0 });

  it(
    'refuses a missing schema, and a newer one',
    withDeployment({ broker: 'embedded', migrated: false }, async (fresh) => {
      expectSetupFault(await fresh.run(['serve']), 'doorbuster migrate');
      await fresh.run(['migrate']);
      await fresh.sql("INSERT INTO doorbuster_migrations (name, batch) VALUES ('999-from-the-future', 2)");
      expectSetupFault(await fresh.run(['serve']), 'newer');
    }),
  );

  it('names every missing setting at once', async () => {
    const required = ['DATABASE_URL', 'REDIS_URL', 'BROKER_URL', 'ADMIN_TOKEN', 'JWT_SECRET'];
    const unset = Object.fromEntries(required.map((name) => [name, undefined]));
    expectSetupFault(await shop.run(['serve'], unset), ...required);
  });

  it('names every wrong setting, and repeats no secret', async () => {
    const wrong = {
      DATABASE_URL: 'postgres://user:hunter2@127.0.0.1/shop',
      REDIS_URL: 'hunter2',
      BROKER_URL: 'kafka',
      ADMIN_TOKEN: 'hunter2',
      JWT_SECRET: 'hunter2',
      PORT: '70000',
      QUEUE_SIZE: '0',
      NAMESPACE: 'two words',
      LOG_LEVEL: 'loud',
    };
    const result = await shop.run(['serve'], wrong);
    expectSetupFault(result, ...Object.keys(wrong));
    expect(result.stdout + result.stderr).not.to.include('hunter2');
  });

  it('names DATABASE_URL when MySQL refuses its password', async () => {
    const url = new URL(shop.settings.DATABASE_URL!);
    url.password = 'mistyped';
    expectSetupFault(await shop.run(['serve'], { DATABASE_URL: url.href }), 'DATABASE_URL');
  });

  it('names a missing topic, with the command that makes it', async () => {
    const result = await shop.run(['serve'], { NAMESPACE: 'absent' });
    expectSetupFault(result, 'mqadmin updateTopic', 'absent-stock', '+message.type=TRANSACTION');
  });

  it('refuses an unknown role', async () => {
    expectSetupFault(await shop.run(['serve', '--role', 'cashier']), 'api', 'worker');
  });

  it('names PORT when it is taken', async () => {
    const first = await shop.start();
    expectSetupFault(await shop.run(['serve'], { PORT: new URL(first.url).port }), 'PORT');
    await first.stop();
  });

  it(
    'takes orders in the api role, and applies them in the worker role',
    withDeployment({}, async (own) => {
      const api = await own.start({ role: 'api' });
      const sale = await own.sale();
      await own.buy(sale);
      expect(await own.read(`/items/${sale.sku}`)).to.include({ stock: 5, sold: 0 });
      expect(await own.read(`/sales/${sale.id}/audit`)).to.include({ ok: true, settled: false });

      const worker = await own.start({ role: 'worker', SWEEP_AFTER_SECONDS: '3600' });
      bodyOf(await send(worker.url, 'GET', '/healthz'));
      expect((await own.order(sale, { via: worker })).status).to.equal(404);
      expect(await audit(own, sale)).to.equal(1);
      expect(await Promise.all([api.stop(), worker.stop()])).to.deep.equal([0, 0]);
    }),
  );

  it('logs JSON, with no secret and no line for each order', async () => {
    const instance = await shop.start();
    const sale = await shop.sale({ quantity: 200 });
    await atOnce(400, () => shop.order(sale));
    await instance.stop();
    const lines = instance.stdout.trim().split('\n');
    expect(lines).to.have.length.below(10);
    for (const line of lines) expect(JSON.parse(line)).to.include.keys('level', 'time', 'msg');
    for (const secret of [ADMIN_TOKEN, JWT_SECRET, new URL(shop.settings.DATABASE_URL!).password]) {
      expect(instance.stdout).not.to.include(secret);
    }
    expect(instance.stderr).to.equal('');
  });
});
