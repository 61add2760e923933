import type { Socket } from 'node:net';
import { callbackify } from 'node:util';
import type { Knex } from 'knex';
import type { Connection } from 'mysql2';
import { TIMING } from '../src/infra/timing.ts';
import { driverOptions } from './driver-options.ts';
import { migrationSource } from './migrations/index.ts';
import {
  READ_SEMI_SYNC,
  requireLosslessSemiSync,
  requireSupportedVersion,
  type ServerVariable,
} from './server-requirements.ts';

/** Whatever could change a result is set here, as the server's defaults and its `init_connect` may be anything. */
const SESSION_SETUP = [
  // A server may ignore the character set that the handshake asks for.
  'SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci',
  // NO_BACKSLASH_ESCAPES would defeat the driver's escaping.
  "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
  "SET time_zone = '+00:00', timestamp = DEFAULT",
  "SET autocommit = 1, completion_type = 'NO_CHAIN'",
  'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED',
  'SET unique_checks = 1 /*M! , check_constraint_checks = 1 */',
  // These safeguards are meant for interactive users. They would truncate our results, or refuse our statements.
  'SET sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0',
  // A buyer's id takes up to 1,020 bytes, and must be compared whole.
  'SET max_sort_length = 1024, sql_auto_is_null = 0',
  // The network timeouts free the locks of a client that froze in the middle of a packet.
  'SET innodb_lock_wait_timeout = 1, net_read_timeout = 3, net_write_timeout = 3',
  // A long IN list is read straight from its index: not probed once more for the plan, nor copied to a table first.
  // MariaDB's rowid filter would read a whole sale's index to find its few orders in a rare status.
  "SET eq_range_index_dive_limit = 10 /*M! , in_predicate_conversion_threshold = 0, optimizer_switch = 'rowid_filter=off' */",
].join(';');

function query<Result>(connection: Connection, sql: string, timeout?: number): Promise<Result> {
  return new Promise((resolve, reject) => {
    connection.query({ sql, timeout }, (error, result) => (error ? reject(error) : resolve(result as Result)));
  });
}

/** Sets each new connection up, and gives out none to a server that cannot keep the promises. */
function poolHooks(): Pick<Knex.PoolConfig, 'afterCreate' | 'validate'> {
  let checkedAt = Number.NEGATIVE_INFINITY;

  async function checkReplication(connection: Connection, timeout?: number): Promise<void> {
    const askedAt = performance.now();
    requireLosslessSemiSync(await query<ServerVariable[]>(connection, READ_SEMI_SYNC, timeout));
    checkedAt = askedAt;
  }

  return {
    afterCreate: callbackify(async (connection: Connection): Promise<void> => {
      try {
        // First, as a server that is too old would only complain of some variable.
        const [{ version }] = await query<[{ version: string }]>(connection, 'SELECT VERSION() version', TIMING.call);
        requireSupportedVersion(version);
        await query(connection, SESSION_SETUP, TIMING.call);
        await checkReplication(connection, TIMING.call);
      } catch (error) {
        connection.stream.destroy();
        throw error;
      }
    }),
    // Replication can be switched on at any time. The check runs ahead of the caller's statements, under its deadline.
    validate: (connection: Connection): boolean => {
      if (performance.now() - checkedAt > TIMING.freshness && !connection.stream.destroyed) {
        checkReplication(connection).catch(() => connection.stream.destroy());
      }
      return true;
    },
  };
}

export function knexConfig(url: string, poolSize = 2): Knex.Config {
  return {
    client: 'mysql2',
    connection: {
      ...driverOptions(url),
      timezone: 'Z',
      decimalNumbers: true,
      multipleStatements: true,
      connectTimeout: TIMING.call,
      trace: false,
    },
    pool: { min: 0, max: poolSize, ...poolHooks() },
    acquireConnectionTimeout: TIMING.database,
    // Every failure reaches its caller, who reports it once.
    log: { warn: () => {}, error: () => {} },
    migrations: { migrationSource, tableName: 'doorbuster_migrations', disableTransactions: true },
  };
}

declare module 'mysql2' {
  interface Connection {
    stream: Socket;
  }
}
