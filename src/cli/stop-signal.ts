import { once } from 'node:events';

/** Aborts at SIGTERM or Ctrl-C. Later signals change nothing: npm passes on a Ctrl-C that we have had already. */
export function stopSignal(): { signal: AbortSignal; stopped: Promise<unknown> } {
  const controller = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => controller.abort());
  return { signal: controller.signal, stopped: once(controller.signal, 'abort') };
}
