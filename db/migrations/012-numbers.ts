import type { Knex } from 'knex';
import { createTable } from './ddl.ts';

export async function up(knex: Knex): Promise<void> {
  await createTable(knex, 'numbers', 'n INT PRIMARY KEY');
  await knex('numbers')
    .insert(Array.from({ length: 4096 }, (_, n) => ({ n })))
    .onConflict()
    .ignore();
}
