import { join } from 'node:path';
import { privateDir, writePrivateFile } from './files.ts';
import { choosePort, LOOPBACK } from './port.ts';
import { ensureRocketMqRuntime, JAVA_ENV } from './rocketmq-runtime.ts';
import { launchServer, type PrivateServer, type ServerOptions } from './server.ts';

type Settings = Record<string, string | number | boolean>;

export interface RocketMqOptions extends ServerOptions {
  /** Transactional topics. Those that the broker lacks are added. */
  topics: string[];
  /** The same, for normal messages. */
  normalTopics?: string[];
  /** Where clients are sent, when a proxy stands in front of `port`. */
  advertisedPort?: number;
  /** Lines for broker.conf, which ignores a misspelt key in silence. */
  brokerSettings?: Settings;
}

/** One JVM, with the parts of RocketMQ that `args` ask of Launcher.java, and settings for each part. */
export interface RocketMqLaunch {
  dir: string;
  port: number;
  url: string;
  args: string[];
  names?: Settings;
  broker?: Settings | undefined;
  proxy?: Settings;
}

// Only the JVM itself uses these ports, so the system picks them.
const INNER_LISTENER: Settings = { bindAddress: LOOPBACK, listenPort: 0 };

const BROKER_SETTINGS: Settings = {
  ...INNER_LISTENER,
  // The default is the host's name, which may change between starts.
  brokerName: 'doorbuster',
  brokerIP1: LOOPBACK,
  brokerIP2: LOOPBACK,
  autoCreateTopicEnable: 'false',
  flushDiskType: 'SYNC_FLUSH',
  cleanFileForciblyEnable: 'false',
  // The default sizes take gigabytes.
  mappedFileSizeCommitLog: 64 * 1024 * 1024,
  mappedFileSizeConsumeQueue: 200_000,
  mappedFileSizeTimerLog: 4 * 1024 * 1024,
  maxHashSlotNum: 10_000,
  maxIndexNum: 400_000,
  // The defaults spend a fifth of a core while idle.
  timerFlushIntervalMs: 60_000,
  reviveQueueNum: 1,
  // Check back after seconds, where the default is half a minute.
  transactionTimeOut: 2000,
  transactionCheckInterval: 1000,
  // The default of 15 checks would drop a half message before a slow restart has ended.
  transactionCheckMax: 300,
  transactionOpBatchInterval: 200,
};

const PROXY_SETTINGS: Settings = { localServeAddr: LOOPBACK, enablePrintJstack: false };

const LOCAL_PROXY_SETTINGS: Settings = {
  proxyMode: 'LOCAL',
  minInvisibleTimeMillsForRecv: 1000,
  grpcClientConsumerMinLongPollingTimeoutMillis: 500,
};

// The broker shares its cores with the service: the optimising compiler would cost more than it saves.
// A rush is only some thirty messages a second, so code is compiled after fewer calls than usual.
const JVM_OPTIONS = [
  '-Xms256m',
  '-Xmx768m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:CompileThresholdScaling=0.1',
  '-XX:-UsePerfData',
];

export async function startRocketMq(options: RocketMqOptions): Promise<PrivateServer> {
  const dir = await privateDir(options.dir);
  const port = options.port ?? (await choosePort(dir));
  const advertisedPort = options.advertisedPort ?? port;
  return launchRocketMq({
    dir,
    port,
    url: `rocketmq://${LOOPBACK}:${advertisedPort}`,
    args: [
      'all',
      String(port),
      ...options.topics.map((topic) => `${topic}=TRANSACTION`),
      ...(options.normalTopics ?? []).map((topic) => `${topic}=NORMAL`),
    ],
    broker: options.brokerSettings,
    proxy: { ...LOCAL_PROXY_SETTINGS, grpcServerPort: advertisedPort },
  });
}

export async function launchRocketMq({ dir, port, url, args, ...settings }: RocketMqLaunch): Promise<PrivateServer> {
  const { java, classPath } = await ensureRocketMqRuntime();
  const conf = await privateDir(join(dir, 'conf'));
  await writePrivateFile(join(conf, 'namesrv.conf'), asProperties({ ...INNER_LISTENER, ...settings.names }));
  await writePrivateFile(join(conf, 'broker.conf'), asProperties({ ...BROKER_SETTINGS, ...settings.broker }));
  await writePrivateFile(join(conf, 'rmq-proxy.json'), JSON.stringify({ ...PROXY_SETTINGS, ...settings.proxy }));

  return launchServer({
    name: 'RocketMQ',
    file: java,
    args: [
      ...JVM_OPTIONS,
      '-Djava.net.preferIPv4Stack=true',
      // RocketMQ keeps its store in the home folder, and a killed broker leaves its temporary files behind.
      `-Duser.home=${dir}`,
      `-Djava.io.tmpdir=${dir}`,
      'Launcher',
      ...args,
    ],
    cwd: dir,
    env: { ...JAVA_ENV, CLASSPATH: classPath, ROCKETMQ_HOME: dir, RMQ_PROXY_HOME: dir },
    readyLine: /RocketMQ is ready/,
    url,
    port,
  });
}

function asProperties(settings: Settings): string {
  return Object.entries(settings)
    .map(([key, value]) => `${key}=${value}\n`)
    .join('');
}
