import { describe } from '../../infra/log.ts';

/** `risk`: a promise can be broken. `warning`: the promises hold, but a sale may go badly. */
export type Level = 'ok' | 'warning' | 'risk';

export interface Finding {
  check: string;
  level: Level;
  detail: string;
  /** Left out where all is well. */
  mend?: string | undefined;
}

/** `detail` says what was found, be it good or bad. */
export function finding(check: string, detail: string, fault?: false | [level: Level, mend: string]): Finding {
  return fault ? { check, level: fault[0], detail, mend: fault[1] } : { check, level: 'ok', detail };
}

/** Gathers findings. If they end in an error, that is one more, so that the other servers are still checked. */
export async function gather(check: string, mend: string, findings: AsyncIterable<Finding>): Promise<Finding[]> {
  const found: Finding[] = [];
  try {
    for await (const each of findings) found.push(each);
  } catch (error) {
    found.push(finding(check, describe(error), ['risk', mend]));
  }
  return found;
}

const WARNING_SKEW_MS = 1000;
/** Past this, good tokens are refused as not yet valid, or are taken after they have expired. */
const RISKY_SKEW_MS = 30_000;

/** `read` gives a server's time in milliseconds. The time that the call takes is not counted as skew. */
export async function checkClock(server: string, read: () => Promise<number>): Promise<Finding> {
  const before = Date.now();
  const theirs = await read();
  const skew = Math.round(Math.max(0, before - theirs, theirs - Date.now()));
  return finding(
    `${server}.clock`,
    `Its clock and this machine's differ by ${skew} ms.`,
    skew > WARNING_SKEW_MS && [skew > RISKY_SKEW_MS ? 'risk' : 'warning', 'Run NTP on every machine.'],
  );
}
