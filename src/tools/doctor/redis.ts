import { checkRedisWrites, connectRedis, createRedis } from '../../infra/redis/client.ts';
import type { Settings } from '../../infra/settings.ts';
import { SetupError } from '../../infra/setup-error.ts';
import type { Finding } from './finding.ts';
import { checkClock, finding } from './finding.ts';

const OLDEST_VERSION = '6.2';
const CONNECT_MS = 5000;

export async function* checkRedis({ REDIS_URL, NAMESPACE }: Settings): AsyncGenerator<Finding> {
  const redis = createRedis(REDIS_URL, NAMESPACE);
  try {
    await connectRedis(redis, AbortSignal.timeout(CONNECT_MS)).catch(async (error: unknown) => {
      // A wait that ran out does not say why, and this does.
      if (!(error instanceof SetupError)) await checkRedisWrites(redis);
      throw error;
    });
    // Hosted servers often forbid CONFIG, but not INFO.
    const info = await redis.info();
    const read = (name: string): string => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1] ?? '';
    const [version, policy] = [read('redis_version'), read('maxmemory_policy')];
    const isOld = version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) < 0;
    yield finding('redis.version', `Its version is ${version}.`, isOld && ['risk', `Use ${OLDEST_VERSION} or later.`]);
    yield finding(
      'redis.eviction',
      `maxmemory is ${read('maxmemory')}, and maxmemory-policy is ${policy}.`,
      Number(read('maxmemory')) > 0 &&
        policy !== 'noeviction' && [
          'risk',
          'In a rush it would drop places in line and spent passes. Set maxmemory-policy to noeviction.',
        ],
    );
    yield await checkClock('redis', async () => {
      const [seconds, microseconds] = await redis.time();
      return Number(seconds) * 1000 + Number(microseconds) / 1000;
    });
    await checkRedisWrites(redis);
    yield finding('redis.writes', 'It takes writes, and runs our scripts.');
  } finally {
    redis.disconnect();
  }
}
