import { signal } from '@preact/signals';
import { shop } from './session.ts';

const RETRY_MS = 3000;

/** The service's time, to the second. A visitor's own clock may be minutes out. */
export const now = signal(Date.now());
/** Until it is, nothing may be judged by `now`. */
export const clockIsSet = signal(false);

let offset = 0;
let timer: number | undefined;

function tick(): void {
  now.value = Date.now() + offset;
  clearTimeout(timer);
  timer = window.setTimeout(tick, 1000 - (now.value % 1000));
}

async function setClock(): Promise<void> {
  try {
    offset = await shop.clockOffset();
    tick();
    clockIsSet.value = true;
  } catch {
    setTimeout(() => void setClock(), RETRY_MS);
  }
}

export function startClock(): void {
  void setClock();
  document.addEventListener('visibilitychange', () => document.hidden || void setClock());
}
