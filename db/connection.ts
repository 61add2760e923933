import { connect, type Socket } from 'node:net';
import type { Knex } from 'knex';
import type { Connection, SslOptions } from 'mysql2';
import { TIMING } from '../src/common/timing.ts';
import { migrationSource } from './migrations/index.ts';

// A fixed sql_mode matters: NO_BACKSLASH_ESCAPES would defeat the driver's escaping.
// The network timeouts free the locks of a client that froze in the middle of a packet.
// A long IN list is read straight from its index: not probed once more for the plan, nor copied to a table first.
// MariaDB's rowid filter would read a whole sale's index to find its few orders in a rare status.
const SESSION_SETUP = `
  SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1,
    innodb_lock_wait_timeout = 2, net_read_timeout = 3, net_write_timeout = 3,
    eq_range_index_dive_limit = 10 /*M! , in_predicate_conversion_threshold = 0,
    optimizer_switch = 'rowid_filter=off' */;
  SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED`;

interface AddressOptions {
  uri: string;
  ssl?: Pick<SslOptions, 'rejectUnauthorized' | 'verifyIdentity'>;
  stream?: () => Socket;
}

/** Turns `?ssl=true` into TLS that checks the host as well, which mysql2 by default does not. */
function addressOptions(url: string): AddressOptions {
  const address = new URL(url);
  const ssl = address.searchParams.get('ssl');
  if (ssl === 'unverified') return { uri: url, ssl: { rejectUnauthorized: false } };
  if (ssl !== 'true') return { uri: url };
  const host = address.hostname.replace(/[[\]]/g, '');
  const target = { host, port: Number(address.port || 3306), noDelay: true, keepAlive: true };
  // mysql2 does not pass an IP address on to TLS, and Node then checks for the socket's `_host`, or else "localhost".
  return { uri: url, ssl: { verifyIdentity: true }, stream: () => Object.assign(connect(target), { _host: host }) };
}

export function knexConfig(url: string, poolSize = 2): Knex.Config {
  return {
    client: 'mysql2',
    connection: {
      ...addressOptions(url),
      timezone: 'Z',
      decimalNumbers: true,
      multipleStatements: true,
      connectTimeout: TIMING.call,
      trace: false,
    },
    pool: {
      min: 0,
      max: poolSize,
      afterCreate: (connection: Connection, done: (error: Error | null) => void): void => {
        connection.query({ sql: SESSION_SETUP, timeout: TIMING.call }, (error) => {
          if (error) connection.stream.destroy();
          done(error);
        });
      },
    },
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
