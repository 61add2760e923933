import pLimit from 'p-limit';
import { rollBackLogs } from '../db/stock-logs.ts';
import { type Decider } from '../src/domain/stock-log.ts';
import type { CheckBack, Resolution } from '../src/infra/broker/broker.ts';
import { readMessage } from '../src/infra/broker/message.ts';
import { logThrottled } from '../src/infra/log.ts';
import type { Pipeline } from './pipeline.ts';

/**
 * Tries to roll back pending stock logs, and says what their message must become. The local transaction may be
 * committing the same rows at this moment. Both use `UPDATE … WHERE status = 'pending'`, so exactly one of them wins.
 * Several groups may share a message, so it is committed only when none of its stock logs is pending.
 */
export async function settleLogs(
  { database, holds }: Pick<Pipeline, 'database' | 'holds'>,
  ids: string[],
  decider: Decider,
): Promise<Resolution> {
  const logs = await database.use((session) => rollBackLogs(session, ids, decider));
  const rolledBack = logs.filter(({ status }) => status === 'rolled_back');
  // A hold expires by itself, so a failure of Redis does not change the answer.
  if (rolledBack.length > 0) holds.drop(rolledBack).catch(() => {});
  if (logs.some(({ status }) => status === 'pending')) return 'unknown';
  return logs.some(({ status }) => status === 'committed') ? 'commit' : 'rollback';
}

/** The broker calls this for a half message that was neither committed nor rolled back, as after a crash. */
export function createCheckBack(pipeline: Pick<Pipeline, 'database' | 'holds' | 'telemetry'>): CheckBack {
  // The broker sends its checks in bursts, which must not take all of MySQL's connections from the orders.
  const oneAtATime = pLimit(1);
  const check: CheckBack = async (body) => {
    const ids = readMessage(body);
    if (!ids) return 'rollback';
    try {
      return await oneAtATime(() => settleLogs(pipeline, ids, 'check_back'));
    } catch (error) {
      logThrottled('a check-back was answered "unknown"', error);
      return 'unknown';
    }
  };
  return async (body) => {
    const answer = await check(body);
    pipeline.telemetry.checkedBack(answer);
    return answer;
  };
}
