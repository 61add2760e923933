import { log } from '../common/log.ts';
import { readSettings } from '../config/settings.ts';
import { type Role, startService } from '../service.ts';
import { stopSignal } from './roomy-thread.ts';

export async function serve(role: Role): Promise<void> {
  const { signal, stopped } = await stopSignal();
  try {
    const service = await startService(readSettings(process.env), role, signal);
    await stopped;
    log.info('draining');
    await service.stop();
  } catch (error) {
    if (error !== signal.reason) throw error;
  }
  log.info('stopped');
}
