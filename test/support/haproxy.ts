import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { ensureProgram } from '../../src/tools/dev-stack/install.ts';
import { temporaryDir } from './servers.ts';
import { eventually } from './wait.ts';

const HAPROXY = { title: 'HAProxy', commands: ['haproxy'], apt: ['haproxy'], brew: 'haproxy' };

/** Sends TCP to the first of these ports on loopback that answers. */
export async function startHaproxy(ports: number[]) {
  const [port, file] = [await getPort(), join(await temporaryDir(), 'haproxy.cfg')];
  const servers = ports.map((each, index) => `  server node${index} 127.0.0.1:${each} ${index > 0 ? 'backup' : ''}`);
  await writeFile(
    file,
    `global
  maxconn 200
listen servers
  mode tcp
  bind 127.0.0.1:${port}
  timeout connect 1s
  timeout client 1h
  timeout server 1h
  default-server check inter 500ms fall 2 on-marked-down shutdown-sessions
${servers.join('\n')}
`,
  );
  const child = execa(await ensureProgram(HAPROXY), ['-db', '-f', file], { reject: false });
  await eventually(async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
  });
  return { port, stop: async () => void child.kill() };
}
