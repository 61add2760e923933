import { existsSync } from 'node:fs';
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import getPort from 'get-port';
import { findProgram } from '../../src/tools/dev-stack/install.ts';
import { unpackPackages } from '../../src/tools/dev-stack/unpack.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, send } from '../support/http.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';
import { ADMIN_TOKEN } from '../support/tokens.ts';
import { eventually } from '../support/wait.ts';

/** Debian 12 packs it with the server, and later releases by itself. */
async function ensurePromtool() {
  const unpacked = async (name: string) => join(await unpackPackages(name, [name]), 'usr/bin/promtool');
  const found = (await findProgram({ commands: ['promtool'] })) ?? (await unpacked('prometheus'));
  return existsSync(found) ? found : unpacked('promtool');
}

describe('Prometheus', function () {
  this.timeout(INSTALL_MS);
  const shop = useDeployment({ broker: 'embedded', instances: 1 });

  it('fires each alert when it should, and not before', async () => {
    const { stdout } = await execa(await ensurePromtool(), ['test', 'rules', 'test/deploy/alerts.test.yml']);
    expect(stdout).to.include('SUCCESS');
  });

  it('scrapes an instance with deploy/prometheus.yml and a key, and loads the alerts', async () => {
    const [dir, address] = [await temporaryDir(), `127.0.0.1:${await getPort()}`];
    const config = (await readFile('deploy/prometheus.yml', 'utf8')).replace(
      /targets: .*/,
      `targets: ["${new URL(shop.instances[0]!.url).host}"]`,
    );
    await writeFile(join(dir, 'prometheus.yml'), config.replaceAll('15s', '1s'));
    await writeFile(join(dir, 'doorbuster-token'), `${(await shop.key('metrics')).token}\n`);
    await copyFile('deploy/alerts.yml', join(dir, 'alerts.yml'));
    const program =
      (await findProgram({ commands: ['prometheus'] })) ??
      join(await unpackPackages('prometheus', ['prometheus']), 'usr/bin/prometheus');
    const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
    const server = execa(program, args, { cwd: dir, reject: false });
    const read = async (path: string) => bodyOf(await send(`http://${address}`, 'GET', `/api/v1/${path}`)).data;
    await eventually(async () => {
      expect((await read('query?query=doorbuster_server_up')).result.map(({ value }) => value[1])).to.deep.equal([
        '1',
        '1',
        '1',
      ]);
      const [{ rules }] = (await read('rules')).groups;
      expect(new Set(rules.map(({ health, state }) => `${health} ${state}`))).to.have.keys('ok inactive');
    }, 40_000).finally(() => server.kill('SIGKILL'));
  });

  it('finds no fault in the metrics, which hold all that the alerts name', async () => {
    const input = bodyOf(await shop.call('GET', '/metrics', { token: ADMIN_TOKEN }));
    const { exitCode, stderr } = await execa(await ensurePromtool(), ['check', 'metrics'], { input, reject: false });
    expect(exitCode, stderr).to.equal(0);
    const names = (await readFile('deploy/alerts.yml', 'utf8')).match(/doorbuster_\w+/g);
    expect(input.match(/^\w+/gm)).to.include.members([...new Set(names)]);
  });
});
