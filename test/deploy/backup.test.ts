import { readFile } from 'node:fs/promises';
import { expect } from 'chai';
import { execa } from 'execa';
import { ensureProgram } from '../../src/tools/dev-stack/install.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf } from '../support/http.ts';
import { follow } from '../support/orders.ts';
import { INSTALL_MS } from '../support/servers.ts';
import { eventually } from '../support/wait.ts';

const clientProgram = (...commands: string[]) =>
  ensureProgram({ title: "MariaDB's client", commands, apt: ['mariadb-client'], brew: 'mariadb' });

describe("The runbook's backup and restore", () => {
  const shop = useDeployment({ broker: 'embedded', instances: 1 });

  it('bring back the orders, payments and keys of the backup, and the shop sells on', async function () {
    this.timeout(INSTALL_MS);
    const [dumper, loader] = [await clientProgram('mariadb-dump'), await clientProgram('mariadb')];
    const options = /^mysqldump (.*) doorbuster > /m.exec(await readFile('docs/backups.md', 'utf8'))![1].split(' ');
    const { hostname, port, username, password, pathname } = new URL(shop.settings.DATABASE_URL!);
    const [login, name] = [['--no-defaults', `-h${hostname}`, `-P${port}`, `-u${username}`], pathname.slice(1)];
    const client = execa({ env: { MYSQL_PWD: password } });

    const sale = await shop.sale({ quantity: 3 });
    const kept = await shop.buy(sale, { buyer: '李雷 😀', metadata: { note: "it's \\ here" } });
    const paid = bodyOf(await shop.pay(kept));
    const { token } = await shop.key('viewer');
    const { stdout: backup } = await client(dumper, [...login, ...options, name]);
    const lost = await shop.buy(sale, { quantity: 1 });
    const lastLostEvent = (await shop.eventsOf(lost)).at(-1);

    await shop.instances[0]!.stop();
    await client(loader, [...login, '-e', `DROP DATABASE ${name}; CREATE DATABASE ${name}`]);
    await client(loader, [...login, name], { input: backup });
    await shop.emptyRedis();
    for (const command of ['migrate', 'doctor']) expect((await shop.run([command])).code, command).to.equal(0);
    await shop.start();

    expect(bodyOf(await shop.admin('GET', `/orders/${kept.id}`, undefined, { token }))).to.deep.equal(paid);
    expect((await shop.admin('GET', `/orders/${lost.id}`)).status).to.equal(404);
    await shop.pay(lost, { paymentId: 'of a lost order' });
    const { data: unmatched } = await shop.read('/payments?status=unmatched');
    expect(unmatched.map(({ paymentId }) => paymentId)).to.deep.equal(['of a lost order']);

    const sold = [await shop.buy(sale), await shop.buy(sale)];
    expect((await shop.order(sale)).body.code).to.equal('sold_out');
    const { events } = await follow(shop, lastLostEvent.id);
    expect(events.map(({ data }) => data.id)).to.include.members(sold.map(({ id }) => id));
    await eventually(async () => expect((await shop.run(['audit'])).code).to.equal(0));
  });
});
