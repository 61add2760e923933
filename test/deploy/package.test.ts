import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { parseEnv } from 'node:util';
import { expect } from 'chai';
import { build } from 'esbuild';
import { execa, type ResultPromise } from 'execa';
import { bodyOf, send } from '../support/http.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';
import { eventually } from '../support/wait.ts';

const PAGES = ['storefront', 'console'];
const BUYER = `
import { Doorbuster, type Order, Problem } from 'doorbuster';

export async function buy(url: string, token: string): Promise<Order['status'] | Problem['code']> {
  const client = new Doorbuster({ url, token });
  const [sale] = (await client.sales()).data;
  try {
    const order = await client.buy(sale.id);
    // @ts-expect-error Were the types lost, this would pass.
    order.status satisfies 'no such status';
    return order.status;
  } catch (error) {
    if (error instanceof Problem) return error.code;
    throw error;
  }
}`;

// `npm run` hands down its own project's folder and programs, which a shop would not have.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name !== 'npm_config_local_prefix'));
env.PATH = env.PATH!.replace(/[^:]*node_modules\/\.bin:/g, '');
const inside = (cwd: string) => execa({ cwd, env, extendEnv: false });

async function filesIn(dir: string) {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return paths.map((path) => path.slice(dir.length + 1)).filter((path) => !path.startsWith('node_modules/'));
}

/** The working tree, with its uncommitted changes, as a repository of its own. */
async function copyOfRepository() {
  const dir = await temporaryDir();
  const { stdout } = await execa`git ls-files -z --cached --others --exclude-standard`;
  for (const file of stdout.split('\0').filter(existsSync)) await cp(file, join(dir, file));
  await inside(dir)`git init --quiet`;
  await inside(dir)`git add --all`;
  await inside(dir)`git -c user.name=Test -c user.email=test@example.com commit --quiet --no-gpg-sign -m Copy`;
  return dir;
}

async function tarballOf(repository: string) {
  await symlink(resolve('node_modules'), join(repository, 'node_modules'));
  await mkdir(join(repository, 'dist/src'), { recursive: true });
  await writeFile(join(repository, 'dist/src/stale.js'), '');
  const { stdout } = await inside(repository)`npm pack --silent`;
  return join(repository, stdout.split('\n').at(-1)!);
}

async function packagesBundledBy(entryPoints: string[], absWorkingDir: string) {
  const { metafile } = await build({
    entryPoints,
    absWorkingDir,
    bundle: true,
    platform: 'browser',
    format: 'esm',
    loader: { '.svg': 'dataurl' },
    outdir: 'unwritten',
    write: false,
    metafile: true,
  });
  const inputs = Object.keys(metafile.inputs);
  const names = inputs.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []);
  return { inputs, names: [...new Set(names)] };
}

describe('The package', function () {
  this.timeout(INSTALL_MS);
  const running: ResultPromise[] = [];
  const stopAll = async () => {
    const codes: unknown[] = [];
    for (const command of running.splice(0).reverse()) {
      command.stdout?.resume();
      command.kill();
      codes.push((await command).exitCode);
    }
    return codes;
  };
  afterEach(stopAll);

  it('cannot be published, and locks no download address', async () => {
    expect(JSON.parse(await readFile('package.json', 'utf8')).private).to.equal(true);
    expect(await readFile('package-lock.json', 'utf8')).not.to.include('"resolved"');
  });

  const ways = { 'a tarball': tarballOf, 'a git URL': async (repository: string) => `git+file://${repository}` };
  for (const [way, sourceOf] of Object.entries(ways)) {
    describe(`installed from ${way}`, () => {
      let shop: string;
      let installed: string;

      before(async () => {
        shop = await temporaryDir();
        installed = join(shop, 'node_modules/doorbuster');
        await writeFile(join(shop, 'package.json'), '{ "private": true, "type": "module" }');
        await writeFile(join(shop, 'buyer.ts'), BUYER);
        const source = await sourceOf(await copyOfRepository());
        await inside(shop)`npm install --prefer-offline --no-audit --no-fund ${source}`;
      });

      /** Starts the command through npm's link, and waits for `pattern` in its output. */
      async function start(name: string, settings: object, pattern: RegExp) {
        const command = execa(join(shop, 'node_modules/.bin/doorbuster'), [name], {
          cwd: shop,
          env: { PATH: env.PATH, HOME: env.HOME, XDG_CACHE_HOME: env.XDG_CACHE_HOME, ...settings, PORT: '0' },
          extendEnv: false,
          reject: false,
        });
        running.push(command);
        for await (const line of createInterface(command.stdout)) {
          const match = pattern.exec(line);
          if (match) return match[1]!;
        }
        throw new Error(`Exited before printing ${pattern}:\n${(await command).stderr}`);
      }

      it('holds what runs and nothing else', async () => {
        const sources = await Promise.all(
          ['src', 'db', 'producers', 'consumers'].map(async (dir) =>
            (await filesIn(dir)).map((file) => join(dir, file)),
          ),
        );
        const built = sources
          .flat()
          .filter((file) => !file.startsWith('src/web/') || file.endsWith('.svg'))
          .map((file) => join('dist', file.replace(/\.ts$/, '.js')));
        const pages = PAGES.flatMap((page) => [`${page}.js`, `${page}.css`]);
        const files = (await filesIn(installed)).filter((file) => !/\.d\.ts$|^dist\/licenses\//.test(file));
        expect(files).to.have.members([
          'LICENSE',
          'README.md',
          'package.json',
          ...built,
          ...pages.map((page) => `dist/src/web/${page}`),
        ]);
      });

      it('has the licence of each library in the pages', async () => {
        const { names } = await packagesBundledBy(
          PAGES.map((page) => `src/web/${page}/main.tsx`),
          process.cwd(),
        );
        expect(names).to.include('preact');
        expect((await filesIn(join(installed, 'dist/licenses'))).map(dirname)).to.have.members(names);
      });

      it("gives a browser's bundler the client, and none of the server", async () => {
        const { inputs, names } = await packagesBundledBy(['buyer.ts'], shop);
        expect(names).to.have.members(['doorbuster', 'jwt-decode', 'uuid']);
        for (const path of inputs.filter((each) => each.includes('/doorbuster/'))) {
          expect(path).to.match(/\/dist\/src\/(client|domain)\//);
        }
      });

      it('has types that pass in a strict project with no @types', async () => {
        const strict = ['--strict', '--skipLibCheck', 'false', '--noEmit', '--lib', 'es2022,dom', '--types', ''];
        for (const module of ['nodenext', 'preserve']) {
          await inside(shop)`${resolve('node_modules/.bin/tsc')} ${strict} --module ${module} buyer.ts`;
        }
      });

      it('runs dev and serve, and sells to the client', async () => {
        expect((await inside(shop)`npx --offline --no -- doorbuster --help`).stdout).to.include('serve');
        const token = await start('dev', {}, /Bearer ([^']+)'/);
        const settings = parseEnv(await readFile(join(shop, '.doorbuster/env'), 'utf8'));
        const url = await start('serve', settings, /"url":"([^"]+)".*"listening"/);
        await eventually(async () => bodyOf(await send(url, 'GET', '/readyz')));
        for (const page of ['/', '/admin']) {
          const [, script] = /<script .*src="([^"]+)"/.exec(bodyOf(await send(url, 'GET', page)))!;
          bodyOf(await send(url, 'GET', script!));
        }

        await build({ entryPoints: ['buyer.ts'], absWorkingDir: shop, outfile: 'buyer.js' });
        const buy = `import('./buyer.js').then(({ buy }) => buy('${url}', '${token}')).then(console.log)`;
        expect((await inside(shop)`node --eval ${buy}`).stdout).to.equal('unpaid');
        expect(await stopAll()).to.deep.equal([0, 0]);
      });

      it("loads its patches to RocketMQ's client, on the version that they were written for", async () => {
        const versionIn = async (dir: string) =>
          JSON.parse(await readFile(join(dir, 'node_modules/rocketmq-client-nodejs/package.json'), 'utf8')).version;
        expect(await versionIn(shop)).to.equal(await versionIn('.'));
        await inside(shop)`node ${join(installed, 'dist/src/infra/broker/rocketmq-clients.js')}`;
      });
    });
  }
});
