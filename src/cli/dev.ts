import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { BrokerName } from '../infra/broker/names.ts';
import { QUICK_SWEEP_SECONDS } from '../infra/broker/url.ts';
import { readDatabaseSettings, readSettings } from '../infra/settings.ts';
import { startService } from '../service.ts';
import { startStack } from '../tools/dev-stack/stack.ts';
import { demoToken, ensureDemo } from './demo.ts';
import { demoRoutes } from './demo-routes.ts';
import { migrateAt } from './migrate.ts';
import { stopSignal } from './stop-signal.ts';

function withoutLogin(url: string): string {
  return url.replace(/\/\/.*@/, '//');
}

export async function dev(broker: BrokerName | undefined): Promise<void> {
  const stack = await startStack({ env: process.env, broker });
  const { signal, stopped } = await stopSignal();
  try {
    // The private RocketMQ checks back within seconds, so the sweeper need not wait as long as for a stock one.
    const sweepAfter = broker ? { SWEEP_AFTER_SECONDS: String(QUICK_SWEEP_SECONDS) } : {};
    const env = { LOG_LEVEL: 'warn', ...sweepAfter, ...process.env, ...stack.env };
    await migrateAt(readDatabaseSettings(env).DATABASE_URL);
    const settings = readSettings(env);
    let saved: Record<string, string> = {};
    const service = await startService(settings, 'all', signal, {
      demoRoutesFor: (services) => demoRoutes(services, () => saved),
    });
    const { url, services } = service;
    try {
      const saleId = await ensureDemo(services);
      // The quiet level is for this terminal alone: an instance that joins should log as `serve` does.
      const inUse = Object.entries({ ...settings, PORT: new URL(url).port, LOG_LEVEL: process.env.LOG_LEVEL });
      saved = Object.fromEntries(inUse.map(([name, value]) => [name, String(value ?? '')]).filter(([, text]) => text));
      await stack.saveEnv(saved);
      // A token that was given may be a real shop's, so it stays off the screen.
      const signIn = process.env.ADMIN_TOKEN ? '' : `#/?token=${settings.ADMIN_TOKEN}`;
      const token = demoToken(settings, `buyer-${randomBytes(3).toString('hex')}`) ?? '<a token from your login>';
      console.log(`
Doorbuster is running at ${url} (broker: ${withoutLogin(settings.BROKER_URL)}).
Its settings, with the operator's ADMIN_TOKEN, are in ${join(stack.dataDir, 'env')}.
${settings.STOREFRONT ? `\n  Storefront  ${url}/` : ''}
  Console     ${url}/admin${signIn}

The storefront has a demo sale, a drop, a concert and a draw. Buy from the sale there, or here:

  curl -X POST ${url}/v1/sales/${saleId}/orders -H 'Idempotency-Key: first-try' -H 'Authorization: Bearer ${token}'

Ctrl-C stops it, and the data is kept.`);
      await Promise.race([stopped, stack.failed]);
    } finally {
      await service.stop();
    }
  } catch (error) {
    if (error !== signal.reason) throw error;
  } finally {
    await stack.stop();
  }
}
