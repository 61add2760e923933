import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { startRabbitMq } from '../../src/tools/dev-stack/rabbitmq.ts';
import { ensureRabbitMqRuntime } from '../../src/tools/dev-stack/rabbitmq-runtime.ts';
import type { PrivateServer } from '../../src/tools/dev-stack/server.ts';
import { temporaryDir } from './servers.ts';

const NODES = ['one@localhost', 'two@localhost', 'three@localhost'];

/** Three nodes with an epmd of their own, all on loopback. The first node's login holds for all. */
export async function startRabbitMqCluster(defer: (stop: () => Promise<unknown>) => void) {
  const [ERL_EPMD_PORT, cookie] = [String(await getPort()), randomUUID()];
  const epmd = execa(
    join((await ensureRabbitMqRuntime()).erlangBin, 'epmd'),
    ['-port', ERL_EPMD_PORT, '-address', '127.0.0.1'],
    { reject: false },
  );
  defer(async () => epmd.kill());
  const settings = {
    'cluster_formation.peer_discovery_backend': 'classic_config',
    ...Object.fromEntries(NODES.map((node, index) => [`cluster_formation.classic_config.nodes.${index + 1}`, node])),
    'cluster_formation.discovery_retry_limit': 1,
  };
  const servers: PrivateServer[] = [];
  for (const node of NODES) {
    const dir = await temporaryDir();
    await writeFile(join(dir, '.erlang.cookie'), cookie, { mode: 0o400 });
    const port = await getPort();
    const ERL_AFLAGS = `-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} inet_dist_listen_min ${port} inet_dist_listen_max ${port}`;
    const server = await startRabbitMq({
      dir,
      settings,
      member: { node, env: { ERL_EPMD_PORT, ERL_AFLAGS, RABBITMQ_DIST_PORT: String(port) } },
    });
    defer(() => server.stop());
    servers.push(server);
  }
  return servers;
}
