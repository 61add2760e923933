import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';

/** From the lowest. A file may import its own layer and those below. */
const LAYERS = [
  ['src/domain/'],
  ['src/infra/'],
  ['db/'],
  ['producers/', 'consumers/'],
  ['src/http/'],
  ['src/features/'],
  ['src/service.ts'],
  ['src/cli/', 'src/tools/'],
];
const BROWSER_CODE = ['src/client/', 'src/web/'];

const isIn = (file: string, folders: string[]) => folders.some((folder) => file.startsWith(folder));
const layerOf = (file: string) => LAYERS.findIndex((folders) => isIn(file, folders));
const featureOf = (file: string) => /^src\/features\/([^/]+)/.exec(file)?.[1];

const files = ['src', 'db', 'producers', 'consumers']
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).map((name) => join(root, name)))
  .filter((file) => /\.tsx?$/.test(file));

const imports = files.flatMap((from) =>
  [...readFileSync(from, 'utf8').matchAll(/(?:^(?:im|ex)port (type )?[^;']*from |import\()'([^']+)'/gm)].map(
    ([, type, path]) => {
      const isPackage = !path.startsWith('.');
      return { from, to: isPackage ? path : join(dirname(from), path), isPackage, isTypeOnly: Boolean(type) };
    },
  ),
);

function expectNoImport(isForbidden: (each: (typeof imports)[number]) => unknown) {
  expect(imports.filter(isForbidden).map(({ from, to }) => `${from} imports ${to}`)).to.deep.equal([]);
}

describe('the layout', () => {
  it('has every file in a layer', () => {
    expect(files.filter((file) => layerOf(file) < 0 && !isIn(file, BROWSER_CODE))).to.deep.equal([]);
    expect(imports).to.deep.include({
      from: 'consumers/increase-sales.ts',
      to: 'db/items.ts',
      isPackage: false,
      isTypeOnly: false,
    });
  });

  it('has layers that import only downwards', () => {
    // A command may call a service through the package's client, as any program does.
    const usesClient = (from, to) => from.startsWith('src/cli/') && to === 'src/client/index.ts';
    expectNoImport(
      ({ from, to }) =>
        layerOf(from) >= 0 && (layerOf(to) > layerOf(from) || (isIn(to, BROWSER_CODE) && !usesClient(from, to))),
    );
  });

  it('has features that import one another in one direction', () => {
    function reachedFrom(feature: string, reached = new Set<string>()) {
      for (const { from, to } of imports) {
        const next = featureOf(to);
        if (featureOf(from) === feature && next && next !== feature && !reached.has(next))
          reachedFrom(next, reached.add(next));
      }
      return reached;
    }
    expect(readdirSync('src/features').filter((feature) => reachedFrom(feature).has(feature))).to.deep.equal([]);
  });

  it('keeps I/O out of the domain', () => {
    expectNoImport(
      ({ from, to, isPackage }) => layerOf(from) === 0 && isPackage && !['uuid', 'node:util'].includes(to),
    );
  });

  it('lets the client and the pages import only the domain, and types', () => {
    expectNoImport(({ from, to, isTypeOnly }) => isIn(from, BROWSER_CODE) && layerOf(to) > 0 && !isTypeOnly);
  });

  it("keeps Koa out of the pipeline, and the brokers' drivers in one folder", () => {
    expectNoImport(({ from, to }) => to === 'koa' && !isIn(from, ['src/http/', 'src/features/']));
    expectNoImport(({ from, to }) => /^(rocketmq|amqplib)/.test(to) && !from.startsWith('src/infra/broker/'));
  });
});
