import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readDatabaseSettings, readSettings } from '../config/settings.ts';
import { startStack } from '../local/stack.ts';
import { startService } from '../service.ts';
import { demoToken, ensureDemoSale } from './demo.ts';
import { migrateAt } from './migrate.ts';
import { stopSignal } from './roomy-thread.ts';

export async function dev(broker: 'embedded' | 'rocketmq' | undefined): Promise<void> {
  const stack = await startStack({ env: process.env, broker });
  const { signal, stopped } = await stopSignal();
  try {
    const env = { LOG_LEVEL: 'warn', ...process.env, ...stack.env };
    await migrateAt(readDatabaseSettings(env).DATABASE_URL);
    const settings = readSettings(env);
    const service = await startService(settings, 'all', signal);
    const { url, parts } = service;
    try {
      const saleId = await ensureDemoSale(parts.database);
      // The quiet level is for this terminal alone: an instance that joins should log as `serve` does.
      const saved = { ...settings, PORT: new URL(url).port, LOG_LEVEL: process.env.LOG_LEVEL };
      await stack.saveEnv(
        Object.fromEntries(
          Object.entries(saved).flatMap(([name, value]) => (String(value ?? '') ? [[name, String(value)]] : [])),
        ),
      );
      const token = demoToken(settings, `buyer-${randomBytes(3).toString('hex')}`) ?? '<a token from your login>';
      console.log(`
Doorbuster is running at ${url} (broker: ${settings.BROKER_URL}).
Its settings, with the operator's ADMIN_TOKEN, are in ${join(stack.dataDir, 'env')}.

Buy from the demo sale:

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
