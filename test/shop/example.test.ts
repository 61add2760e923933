import { readFile } from 'node:fs/promises';
import { expect } from 'chai';
import { execa } from 'execa';
import { Program } from '../support/program.ts';
import { INSTALL_MS, temporaryDir } from '../support/servers.ts';

describe('The example shop', () => {
  it('runs against the dev stack, and prints what its guide shows', async () => {
    const DATA_DIR = await temporaryDir();
    const dev = new Program(['dev'], { DATA_DIR, PORT: '0' });
    try {
      await dev.printed(/Doorbuster is running/);
      const { stdout } = await execa('tsx', ['docs/example-shop.ts'], { preferLocal: true, env: { DATA_DIR } });
      const guide = await readFile('docs/connect-a-shop.md', 'utf8');
      expect(stdout).to.equal(/\$ npx tsx docs\/example-shop\.ts\n([^`]+)\n```/.exec(guide)![1]);
    } finally {
      await dev.stop();
    }
  }).timeout(INSTALL_MS);
});
