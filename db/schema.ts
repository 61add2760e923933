import knex from 'knex';
import { SetupError } from '../src/common/setup-error.ts';
import { knexConfig } from './connection.ts';
import { type Database, errorCode } from './database.ts';
import { MIGRATION_NAMES } from './migrations/index.ts';

const MIGRATION_WAIT_SECONDS = 3600;
const WRONG_URL_CODES = ['ER_ACCESS_DENIED_ERROR', 'ER_ACCESS_DENIED_NO_PASSWORD_ERROR', 'ER_DBACCESS_DENIED_ERROR'];

/** Throws a `SetupError` if waiting would not cure `error`. */
export function rejectWrongDatabaseUrl(error: unknown): void {
  const code = errorCode(error) ?? '';
  const said = `MySQL said: ${(error as Error).message}.`;
  if (WRONG_URL_CODES.includes(code)) throw new SetupError(`${said} Check the user and password in DATABASE_URL.`);
  if (code === 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED') {
    throw new SetupError(
      'MySQL will not take a password in the clear. Add ?ssl={} to DATABASE_URL or, on a network that you trust, ?allowPublicKeyRetrieval=true.',
    );
  }
  if (code === 'ER_BAD_DB_ERROR') throw new SetupError(`${said} Run CREATE DATABASE for it, or correct DATABASE_URL.`);
}

/** Resolves to the migrations that are still to run, and refuses a schema from a later version. */
async function missingMigrations(database: Database): Promise<string[]> {
  const rows = await database
    .use((session) => session.rows<{ name: string }>('SELECT name FROM doorbuster_migrations'))
    .catch((error: unknown) => {
      if (errorCode(error) === 'ER_NO_SUCH_TABLE') return [];
      throw error;
    });
  const applied = rows.map(({ name }) => name);
  const unknown = applied.filter((name) => !MIGRATION_NAMES.includes(name));
  if (unknown.length > 0) {
    throw new SetupError(
      `The database has a newer schema than this version knows (${unknown.join(', ')}). Upgrade Doorbuster.`,
    );
  }
  return MIGRATION_NAMES.filter((name) => !applied.includes(name));
}

export async function requireCurrentSchema(database: Database): Promise<void> {
  const missing = await missingMigrations(database);
  if (missing.length > 0) {
    throw new SetupError(`The database schema lacks ${missing.join(', ')}. Run "doorbuster migrate" first.`);
  }
}

/** Resolves to the names of the migrations that it ran. */
export async function migrate(database: Database, url: string): Promise<string[]> {
  const migrator = knex(knexConfig(url));
  try {
    // knex's own lock is a row, which outlives a killed process and fails the next; this one dies with its connection.
    return await database.use(async (session) => {
      const lock = "CONCAT('doorbuster:', LEFT(SHA2(DATABASE(), 256), 32))";
      await session.rows(`SELECT GET_LOCK(${lock}, ?)`, [MIGRATION_WAIT_SECONDS * 2]);
      const missing = await missingMigrations(database);
      if (missing.length > 0) {
        await migrator.migrate.forceFreeMigrationsLock();
        await migrator.migrate.latest();
      }
      await session.rows(`SELECT RELEASE_LOCK(${lock})`);
      return missing;
    }, MIGRATION_WAIT_SECONDS * 1000);
  } finally {
    await migrator.destroy();
  }
}
