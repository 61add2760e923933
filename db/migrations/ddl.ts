import type { Knex } from 'knex';

export const UUID = 'CHAR(36) CHARACTER SET ascii COLLATE ascii_bin';

/**
 * DDL is not transactional, so a migration that was killed half-way must be able to run again.
 * Text gets the server's binary NO PAD collation: the usual ones ignore case, accents or trailing spaces.
 */
export async function createTable(knex: Knex, name: string, definition: string): Promise<void> {
  const [[{ version }]] = (await knex.raw('SELECT VERSION() AS version')) as [[{ version: string }]];
  const collation = version.includes('MariaDB') ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin';
  await knex.raw(
    `CREATE TABLE IF NOT EXISTS ${name} (${definition}) ENGINE InnoDB CHARSET utf8mb4 COLLATE ${collation}`,
  );
}
