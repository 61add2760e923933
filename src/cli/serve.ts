import cluster from 'node:cluster';
import { log } from '../infra/log.ts';
import { readSettings } from '../infra/settings.ts';
import { JOINS_OTHERS } from '../infra/worker-number.ts';
import { type Role, startService } from '../service.ts';
import { warmUp } from '../tools/warm-up/warm-up.ts';
import { stopSignal } from './stop-signal.ts';

export async function serve(role: Role): Promise<void> {
  const { signal, stopped } = await stopSignal();
  try {
    const settings = readSettings(process.env);
    const service = await startService(settings, role, signal, {
      warmUp: settings.WARM_UP && role !== 'worker' ? warmUp : undefined,
      listensWhenReady: JOINS_OTHERS,
    });
    cluster.worker?.send('ready');
    await stopped;
    log.info('draining');
    await service.stop();
  } catch (error) {
    if (error !== signal.reason) throw error;
  }
  log.info('stopped');
}
