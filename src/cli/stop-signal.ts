import { once } from 'node:events';
import { parentPort, type Worker } from 'node:worker_threads';

/** Later signals change nothing: npm passes on a Ctrl-C that we have had already. */
function onStop(listener: () => void): void {
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, listener);
}

/** Only the main thread gets signals. Until the command in `thread` asks for them, they end the process as usual. */
export function relaySignalsTo(thread: Worker): void {
  thread.once('message', () => {
    onStop(() => thread.postMessage('stop'));
    thread.postMessage('relaying');
  });
}

/** Aborts at SIGTERM or Ctrl-C. */
export async function stopSignal(): Promise<{ signal: AbortSignal; stopped: Promise<unknown> }> {
  const controller = new AbortController();
  const stopped = once(controller.signal, 'abort');
  const mainThread = parentPort;
  if (!mainThread) onStop(() => controller.abort());
  else {
    await new Promise((relaying) => {
      mainThread.on('message', (message) => (message === 'stop' ? controller.abort() : relaying(message)));
      mainThread.postMessage('relay signals');
    });
  }
  return { signal: controller.signal, stopped };
}
