import { pino } from 'pino';

const QUIET_MS = 5000;

export const log = pino({
  timestamp: pino.stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
});

const troubles = new Map<string, { quietUntil: number; repeats: number }>();

/** The message of an error and of its causes. Other fields are left out, as the drivers put buyers' data there. */
export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const text = error.message || (error as NodeJS.ErrnoException).code || error.name;
  return error.cause ? `${text}: ${describe(error.cause)}` : text;
}

/** Warns of a fault that may strike thousands of times a second: once in a while, with a count. */
export function reportTrouble(what: string, error: unknown): void {
  const trouble = troubles.get(what);
  if (trouble && performance.now() < trouble.quietUntil) {
    trouble.repeats++;
    return;
  }
  troubles.set(what, { quietUntil: performance.now() + QUIET_MS, repeats: 0 });
  const stack = error instanceof TypeError || error instanceof RangeError ? error.stack : undefined;
  log.warn({ error: describe(error), stack, repeats: trouble?.repeats ?? 0 }, what);
}

/** For `catch`, where something else repairs the failure. */
export function troubleReporter(what: string): (error: unknown) => void {
  return (error) => reportTrouble(what, error);
}
