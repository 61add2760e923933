import type { Knex } from 'knex';
import { createTable, UUID } from './ddl.ts';

export async function up(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'pruned_stock_logs',
    `sale_id ${UUID} PRIMARY KEY,
     quantity BIGINT NOT NULL COMMENT 'The sum of the committed ones, which both consumers had applied',
     last_id ${UUID} NOT NULL`,
  );
  if (!(await knex.schema.hasColumn('feed', 'pruned_to'))) {
    await knex.raw('ALTER TABLE feed ADD pruned_to BIGINT NOT NULL DEFAULT 0');
  }
}
