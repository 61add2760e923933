import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runChild } from './child.ts';
import { cacheDir } from './files.ts';
import { ensureProgram, findProgram, type Program } from './install.ts';
import { withLock } from './lock.ts';

const ERLANG_PARTS = 'base asn1 crypto eldap inets mnesia os-mon public-key runtime-tools ssl syntax-tools tools xmerl';

const RABBITMQ: Program = {
  title: 'RabbitMQ',
  commands: ['rabbitmq-server'],
  apt: ['rabbitmq-server'],
  brew: 'rabbitmq',
  accepts: async (path) => existsSync(join(await scriptsOf(path), 'rabbitmq-env')),
};

export interface RabbitMqRuntime {
  script: string;
  /** A folder for the front of the PATH, where the script looks for `erl`. */
  erlangBin: string;
}

/** The machine's RabbitMQ, or else one that is fetched on first use. */
export async function ensureRabbitMqRuntime(): Promise<RabbitMqRuntime> {
  if (!(await findProgram(RABBITMQ)) && (await findProgram({ commands: ['apt-get'] }))) {
    const lib = join(await unpackOnce(), 'usr', 'lib');
    return { script: join(lib, 'rabbitmq/bin/rabbitmq-server'), erlangBin: join(lib, 'erlang/bin') };
  }
  const found = await ensureProgram(RABBITMQ);
  const erl = await findProgram({ commands: [join(dirname(found), 'erl'), 'erl'] });
  return { script: join(await scriptsOf(found), 'rabbitmq-server'), erlangBin: dirname(erl ?? found) };
}

/** What is on the PATH is often a wrapper that runs the system's node, as the system's user. */
async function scriptsOf(program: string): Promise<string> {
  return dirname(await realpath(program));
}

/** Installing Debian's packages would start two system services, open to the network. Unpacking needs no root. */
async function unpackOnce(): Promise<string> {
  const cache = await cacheDir('rabbitmq');
  const unpacked = join(cache, 'debian');
  if (existsSync(unpacked)) return unpacked;

  await withLock(cache, async () => {
    if (existsSync(unpacked)) return;
    const draft = join(cache, 'draft');
    await rm(draft, { recursive: true, force: true });
    await mkdir(join(draft, 'lists', 'partial'), { recursive: true });
    await downloadPackages(draft);
    for (const name of (await readdir(draft)).filter((each) => each.endsWith('.deb'))) {
      const args = ['--extract', name, 'root'];
      await runChild(`unpack ${name}`, { file: 'dpkg-deb', args, cwd: draft, log: join(draft, 'dpkg.log') });
    }
    const erl = join(draft, 'root/usr/lib/erlang/bin/erl');
    const launcher = await readFile(erl, 'utf8');
    await writeFile(erl, launcher.replaceAll(/\bROOTDIR=.*/g, 'ROOTDIR="$(dirname "$(dirname "$0")")"'));
    await rename(join(draft, 'root'), unpacked);
    await rm(draft, { recursive: true });
  });
  return unpacked;
}

async function downloadPackages(draft: string): Promise<void> {
  const download = ['download', ...RABBITMQ.apt, ...ERLANG_PARTS.split(' ').map((part) => `erlang-${part}`)];
  console.error(`Downloading RabbitMQ (about 35 MB, once) into ${dirname(draft)}: apt-get ${download.join(' ')}`);
  const ownLists = ['-o', `Dir::State::Lists=${join(draft, 'lists')}`, '-o', `Dir::Cache=${draft}`];
  const aptGet = { file: 'apt-get', cwd: draft, log: join(draft, 'apt.log') };
  // One unreachable source fails the update but not the download, so only that counts.
  await runChild('list the packages', { ...aptGet, args: [...ownLists, 'update'] }).catch(() => {});
  await runChild('download RabbitMQ', { ...aptGet, args: [...ownLists, ...download] });
}
