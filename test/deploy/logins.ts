import { expect } from 'chai';
import type { Deployment } from '../support/deployment.ts';
import type { Settings } from '../support/program.ts';

/** Has every character that means something in a URL. Its first word is easy to find in a log, encoded or not. */
export const PASSWORD = 'hunter2 p@ss:/?#%+&=,é';
export const ENCODED_PASSWORD = encodeURIComponent(PASSWORD);

/** Both reach a server on 127.0.0.1, under a name and an address that its certificate lacks. */
export const UNCERTIFIED_HOSTS = ['127.1', '0.0.0.0'];

export function expectNoPassword({ stdout, stderr }: { stdout: string; stderr: string }) {
  expect(stdout + stderr).not.to.include('hunter2');
}

/** The command must end by itself, with advice and with neither a stack nor a password. */
export async function expectRefusal(shop: Deployment, command: string, settings: Settings, ...words: string[]) {
  const result = await shop.run([command], settings);
  expect(result.code, result.stderr).to.equal(1);
  for (const word of words) expect(result.stderr).to.include(word);
  expect(result.stderr, 'a stack trace').not.to.match(/^\s+at /m);
  expectNoPassword(result);
}
