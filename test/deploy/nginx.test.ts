import { readFile, writeFile } from 'node:fs/promises';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { execa } from 'execa';
import getPort from 'get-port';
import { findProgram } from '../../src/tools/dev-stack/install.ts';
import { unpackPackages } from '../../src/tools/dev-stack/unpack.ts';
import { useDeployment } from '../support/deployment.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';
import { ADMIN_TOKEN, tokenFor } from '../support/tokens.ts';
import { atOnce, eventually } from '../support/wait.ts';

describe('deploy/nginx.conf', () => {
  const shop = useDeployment({
    broker: 'embedded',
    settings: { TRUST_PROXY: '1', KEEP_ALIVE_SECONDS: '620', ADDRESS_RATE_LIMIT: '5' },
  });
  let [port, ca] = [0, ''];
  let nginx: ReturnType<typeof execa>;

  function ask(method: string, path: string, token?: string, more = {}) {
    const headers = { ...(token && { authorization: `Bearer ${token}` }), 'idempotency-key': 'key', ...more };
    return new Promise<any>((resolve, reject) => {
      request({ host: '127.0.0.1', port, ca, method, path, headers }, (response) =>
        resolve(
          text(response).then((body) => ({ status: response.statusCode, cache: response.headers['x-cache'], body })),
        ),
      )
        .on('error', reject)
        .end();
    });
  }

  before(async function () {
    this.timeout(INSTALL_MS);
    const dir = await temporaryDir();
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
    await execa(
      'openssl',
      ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', 'key.pem', '-out', 'cert.pem', ...subject],
      { cwd: dir },
    );
    [port, ca] = [await getPort(), await readFile(join(dir, 'cert.pem'), 'utf8')];
    const ours = (await readFile('deploy/nginx.conf', 'utf8'))
      .replaceAll(/127\.0\.0\.1:300(\d)/g, (_, index) => new URL(shop.instances[index]!.url).host)
      .replace('listen 443', `listen 127.0.0.1:${port}`)
      .replace('/var/cache/nginx/doorbuster', 'cache')
      .replace(/\/etc\/ssl\/certs\/[^;]+/, 'cert.pem')
      .replace(/\/etc\/ssl\/private\/[^;]+/, 'key.pem');
    const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
      .map((name) => `${name}_temp_path ${name};`)
      .join('');
    await writeFile(
      join(dir, 'nginx.conf'),
      `daemon off; master_process off; user root; pid nginx.pid; events {} http { access_log off; ${folders}\n${ours} }`,
    );
    const program =
      (await findProgram({ commands: ['nginx'] })) ?? join(await unpackPackages('nginx', ['nginx']), 'usr/sbin/nginx');
    nginx = execa(program, ['-p', dir, '-e', 'error.log', '-c', 'nginx.conf'], { reject: false });
    await eventually(async () => expect((await ask('GET', '/readyz')).status).to.equal(200));
  });
  after(() => nginx?.kill('SIGKILL'));

  it("caches a sale, but nobody's orders and nothing of the operator's", async () => {
    const sale = await shop.sale();
    await eventually(async () => expect((await ask('GET', `/v1/sales/${sale.id}`)).cache).to.equal('HIT'));
    expect((await ask('POST', `/v1/sales/${sale.id}/orders`, tokenFor('first'))).status).to.equal(201);
    expect((await ask('GET', '/v1/orders', tokenFor('first'))).body).to.include(sale.id);
    expect((await ask('GET', '/v1/orders', tokenFor('second'))).body).not.to.include(sale.id);
    expect((await ask('GET', '/v1/admin/orders', ADMIN_TOKEN)).status).to.equal(200);
    expect((await ask('GET', '/v1/admin/orders')).status).to.equal(401);
    expect((await ask('GET', '/metrics', ADMIN_TOKEN)).status).to.equal(404);
  });

  it('lets no client choose its own address for the rate limit', async () => {
    const answers = await atOnce(60, (index) =>
      ask('GET', '/v1/orders', undefined, { 'x-forwarded-for': `192.0.2.${index}` }),
    );
    expect(answers.map(({ status }) => status)).to.include(429);
  });

  it('is told KEEP_ALIVE_SECONDS by the instances', async () => {
    expect((await shop.call('GET', '/readyz')).headers['keep-alive']).to.equal('timeout=620');
  });

  it('goes on selling when an instance has stopped', async () => {
    const sale = await shop.sale();
    await shop.instances[0]!.stop();
    for (const buyer of ['a', 'b', 'c', 'd']) {
      await eventually(async () =>
        expect((await ask('POST', `/v1/sales/${sale.id}/orders`, tokenFor(buyer))).status).to.equal(201),
      );
    }
  });
});
