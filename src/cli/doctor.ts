import { log } from '../infra/log.ts';
import { readSettings } from '../infra/settings.ts';
import { checkBroker } from '../tools/doctor/broker.ts';
import type { Level } from '../tools/doctor/finding.ts';
import { gather } from '../tools/doctor/finding.ts';
import { checkLogin } from '../tools/doctor/login.ts';
import { checkMachine } from '../tools/doctor/machine.ts';
import { checkMysql } from '../tools/doctor/mysql.ts';
import { checkRedis } from '../tools/doctor/redis.ts';

const LABELS: Record<Level, string> = { ok: 'ok', warning: 'warning', risk: 'RISK' };

export async function doctorCommand(json: boolean): Promise<void> {
  log.level = 'silent';
  const settings = readSettings(process.env);
  const groups = await Promise.all([
    gather('mysql', 'Check the server and DATABASE_URL.', checkMysql(settings)),
    gather('redis', 'Check the server and REDIS_URL.', checkRedis(settings)),
    gather('broker', 'Check the server and BROKER_URL.', checkBroker(settings)),
    gather('machine', 'Check the machine.', checkMachine(settings)),
    gather('login.keys', 'Check your login and JWKS_URL.', checkLogin(settings)),
  ]);
  const findings = groups.flat();
  const risks = findings.filter(({ level }) => level === 'risk').length;
  if (risks > 0) process.exitCode = 1;
  if (json) return console.log(JSON.stringify({ ok: risks === 0, findings }));
  for (const { level, check, detail, mend } of findings) {
    console.log(`${LABELS[level].padEnd(8)}${check.padEnd(20)}${detail}${mend ? `\n${' '.repeat(28)}${mend}` : ''}`);
  }
  console.log(risks === 0 ? '\nNo promise is at risk.' : `\n${risks} finding(s) put a promise at risk.`);
}
