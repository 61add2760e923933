import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { keptSecret, privateDir, writePrivateFile } from './files.ts';
import { choosePort, LOOPBACK } from './port.ts';
import { ensureRabbitMqRuntime } from './rabbitmq-runtime.ts';
import { launchServer, type PrivateServer, type ServerOptions } from './server.ts';

export interface RabbitMqOptions extends ServerOptions {
  /** Lines for rabbitmq.conf. */
  settings?: Record<string, string | number>;
  /** For a node of a cluster: its name, and the environment that lets it reach the others. */
  member?: { node: string; env: Record<string, string> };
}

// No epmd, and no port for other nodes. RabbitMQ asks for that port all the same, and is told one that nothing uses.
// These go in the environment, as RabbitMQ runs a second `erl` each minute just to start epmd.
const NO_DISTRIBUTION = { ERL_AFLAGS: '-start_epmd false -dist_listen false -erl_epmd_port 1', ERL_EPMD_PORT: '0' };

export async function startRabbitMq(options: RabbitMqOptions): Promise<PrivateServer> {
  const { script, erlangBin } = await ensureRabbitMqRuntime();
  const dir = await privateDir(options.dir);
  const port = options.port ?? (await choosePort(dir));
  const password = await keptSecret(join(dir, 'password'));

  const { node, env } = options.member ?? { node: 'doorbuster@localhost', env: NO_DISTRIBUTION };

  const settings = {
    'listeners.tcp.1': `${LOOPBACK}:${port}`,
    default_user: 'doorbuster',
    default_pass: password,
    'log.console': 'true',
    'log.console.use_colors': 'off',
    'log.file': 'false',
    ...options.settings,
  };
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${value}\n`);
  await writePrivateFile(join(dir, 'rabbitmq.conf'), lines.join(''));

  // A first start that was cut short may have left tables, but no user.
  const [data, hasStarted] = [join(dir, 'data'), join(dir, 'has-started')];
  if (!existsSync(hasStarted)) await rm(data, { recursive: true, force: true });

  // The machine's own node may be set up in the environment. An empty variable counts as not set.
  const inherited = Object.keys(process.env).filter((name) => /^(RABBITMQ|ERL)_/.test(name));
  const server = await launchServer({
    name: 'RabbitMQ',
    file: script,
    // A node that already has its name does not look for epmd.
    args: ['-sname', node],
    cwd: dir,
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, ''])),
      ...env,
      PATH: [erlangBin, process.env.PATH].join(delimiter),
      HOME: dir,
      LC_ALL: 'C.UTF-8',
      // Makes the script become the server, where it would fork it.
      RUNNING_UNDER_SYSTEMD: 'true',
      RABBITMQ_NODENAME: node,
      RABBITMQ_SCHEDULER_BIND_TYPE: 'u',
      RABBITMQ_CONFIG_FILE: join(dir, 'rabbitmq.conf'),
      RABBITMQ_MNESIA_BASE: data,
      RABBITMQ_LOG_BASE: dir,
      // None of these exists. Their defaults are the system's.
      RABBITMQ_CONFIG_FILES: join(dir, 'conf.d'),
      RABBITMQ_CONF_ENV_FILE: join(dir, 'rabbitmq-env.conf'),
      RABBITMQ_ADVANCED_CONFIG_FILE: join(dir, 'advanced.config'),
      RABBITMQ_ENABLED_PLUGINS_FILE: join(dir, 'enabled_plugins'),
    },
    readyLine: /Server startup complete/,
    url: `amqp://doorbuster:${password}@${LOOPBACK}:${port}`,
    port,
  });
  await writePrivateFile(hasStarted, '');
  return server;
}
