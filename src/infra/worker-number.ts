/** The primary of `serve --workers` sets these for each process that it starts. They are not settings. */
export const WORKER_NUMBER = process.env.DOORBUSTER_WORKER_NUMBER;
/** Other workers serve the port already, so this one must not take connections before it is ready. */
export const JOINS_OTHERS = process.env.DOORBUSTER_JOINS_OTHERS === 'true';

export function workerEnvironment(number: number, joinsOthers: boolean): Record<string, string> {
  return { DOORBUSTER_WORKER_NUMBER: String(number), DOORBUSTER_JOINS_OTHERS: String(joinsOthers) };
}
