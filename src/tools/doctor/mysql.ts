import { Database } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import { rejectWrongDatabaseUrl, requireCurrentSchema } from '../../../db/schema.ts';
import type { ServerFacts } from '../../../db/server-facts.ts';
import { readServerFacts, tryUpdate } from '../../../db/server-facts.ts';
import { checkDatabaseWrites } from '../../../db/write-check.ts';
import type { Settings } from '../../infra/settings.ts';
import type { Finding } from './finding.ts';
import { checkClock, finding } from './finding.ts';

const HOUR_MS = 3_600_000;

function checkReplication({ values, replicas }: ServerFacts): Finding {
  const check = 'mysql.replication';
  const prefix = ['rpl_semi_sync_master', 'rpl_semi_sync_source'].find(
    (name) => values.get(`${name}_enabled`) === 'ON',
  );
  if (!prefix) {
    const mend =
      'A failover would lose the newest orders. Turn on semi-synchronous replication with AFTER_SYNC, or never promote a replica.';
    return finding(check, `It has ${replicas} asynchronous replica(s).`, replicas > 0 && ['risk', mend]);
  }
  if (values.get(`${prefix}_status`) !== 'ON' || values.get(`${prefix}_clients`) === '0') {
    return finding(check, 'Semi-synchronous replication is on, but no replica confirms the commits.', [
      'risk',
      'Connect a replica, and let it catch up.',
    ]);
  }
  const timeout = Number(values.get(`${prefix}_timeout`));
  return finding(
    check,
    `It is semi-synchronous, and waits up to ${timeout} ms for a replica.`,
    timeout < HOUR_MS && [
      'warning',
      `After that it commits with no replica, and a failover would lose those orders. Raise ${prefix}_timeout.`,
    ],
  );
}

export function* checkSettings(facts: ServerFacts, poolSize: number): Generator<Finding> {
  const { values, replicas, tablesWithoutInnoDb } = facts;
  const show = (name: string): string => `${name} is ${values.get(name)}.`;
  yield finding('mysql.version', show('version'));
  yield finding(
    'mysql.flush',
    show('innodb_flush_log_at_trx_commit'),
    !['1', '3'].includes(values.get('innodb_flush_log_at_trx_commit') ?? '') && [
      'risk',
      'A crash would lose orders that buyers were told of. Set it to 1.',
    ],
  );
  if (values.get('log_bin') === 'ON') {
    const mend = 'After a crash, the binary log may lack committed orders. Set it to 1.';
    yield finding(
      'mysql.binlog',
      show('sync_binlog'),
      values.get('sync_binlog') !== '1' && [replicas > 0 ? 'risk' : 'warning', mend],
    );
  }
  yield checkReplication(facts);
  const isMultiPrimary =
    values.get('wsrep_on') === 'ON' || values.get('group_replication_single_primary_mode') === 'OFF';
  yield finding(
    'mysql.primaries',
    isMultiPrimary ? 'It is a node of a multi-primary cluster.' : 'It is the only primary.',
    isMultiPrimary && ['risk', 'Row locks hold on one node only. Use a server with a single primary.'],
  );
  yield finding(
    'mysql.read_only',
    show('read_only'),
    values.get('read_only') !== 'OFF' && ['risk', 'Point DATABASE_URL at the primary.'],
  );
  yield finding(
    'mysql.engine',
    `Tables that are not InnoDB: ${tablesWithoutInnoDb.join(', ') || 'none'}.`,
    tablesWithoutInnoDb.length > 0 && ['risk', 'Convert each of ours with ALTER TABLE … ENGINE = InnoDB.'],
  );
  const free = Number(values.get('max_connections')) - Number(values.get('threads_connected'));
  yield finding(
    'mysql.connections',
    `${free} more connections are allowed, and an instance takes up to ${poolSize}.`,
    free < poolSize && ['warning', 'Raise max_connections, or lower DATABASE_POOL_SIZE.'],
  );
}

export async function* checkMysql({ DATABASE_URL, DATABASE_POOL_SIZE }: Settings): AsyncGenerator<Finding> {
  const database = new Database(DATABASE_URL);
  try {
    // Connecting refuses a version or a kind of replication that cannot keep the promises.
    yield* checkSettings(await database.use(readServerFacts), DATABASE_POOL_SIZE);
    yield await database.use((session) => checkClock('mysql', () => readClock(session)));
    await requireCurrentSchema(database);
    await Promise.all([checkDatabaseWrites(database), database.use(tryUpdate)]);
    yield finding('mysql.privileges', 'The schema is current, and the user can read and write it.');
  } catch (error) {
    rejectWrongDatabaseUrl(error);
    throw error;
  } finally {
    await database.close();
  }
}
