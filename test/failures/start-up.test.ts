import { expect } from 'chai';
import { audit } from '../support/auditor.ts';
import { useDeployment } from '../support/deployment.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { bodyOf, expectProblem, send } from '../support/http.ts';
import { Instance } from '../support/instance.ts';
import { expectSellingResumes } from '../support/outage.ts';

const SERVERS = { MySQL: 'DATABASE_URL', Redis: 'REDIS_URL', RocketMQ: 'BROKER_URL' };

describe('An instance that starts before its servers', () => {
  const shop = useDeployment({ instances: 1 });

  async function startWaitingFor(server: string, url: string) {
    const instance = new Instance(['serve'], { ...shop.settings, [SERVERS[server]]: url });
    const [line] = await instance.printed(/^.*"msg":"listening".*\n/m);
    instance.url = JSON.parse(line).url;
    await instance.printed(new RegExp(`"msg":"waiting for ${server}"`));
    return instance;
  }

  for (const [server, setting] of Object.entries(SERVERS)) {
    it(`waits for ${server} and is not ready, then sells; or exits 0 at SIGTERM`, async () => {
      const sale = await shop.sale();
      const link = await FaultProxy.open(shop.settings[setting]!);
      link.breakAll('cut');
      const starts = [startWaitingFor(server, link.url), startWaitingFor(server, link.url)] as const;
      const [patient, stopped] = await Promise.all(starts);
      try {
        bodyOf(await send(patient.url, 'GET', '/healthz'));
        bodyOf(await send(patient.url, 'GET', '/readyz'), 503);
        expectProblem(await shop.order(sale, { via: patient }), 503, 'unavailable');
        expect(await stopped.stop(), stopped.stderr).to.equal(0);

        link.heal();
        shop.instances.push(patient);
        await expectSellingResumes(shop, sale);
        bodyOf(await send(patient.url, 'GET', '/readyz'));
        expect(await audit(shop, sale)).to.equal(2);
      } finally {
        shop.instances = shop.instances.filter((instance) => instance !== patient);
        await Promise.all([patient.stop(), stopped.kill()]);
        await link.close();
      }
    });
  }

  it('does not wait when Redis refuses its password, but names REDIS_URL', async () => {
    for (const password of ['mistyped', '']) {
      const url = new URL(shop.settings.REDIS_URL!);
      url.password = password;
      const { code, stdout, stderr } = await shop.run(['serve'], { REDIS_URL: url.href });
      expect(code, stderr).to.equal(1);
      expect(stderr).to.include('password in REDIS_URL');
      expect(stdout + stderr).not.to.include('mistyped');
    }
  });
});
