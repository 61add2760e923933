import type { Knex } from 'knex';
import { alterOnce } from './alter.ts';
import { createTable, UUID } from './ddl.ts';

const STATUS = "ENUM('waiting', 'won', 'lost', 'withdrawn', 'rejected') NOT NULL";

async function addEntries(knex: Knex): Promise<void> {
  await alterOnce(
    knex,
    'sales',
    'waiting_entries',
    `ADD waitlist_pay_seconds INT COMMENT 'NULL if it has no waiting list',
     ADD draw_pay_seconds INT COMMENT 'NULL if it has no draw',
     ADD draw_closes_at DATETIME(3),
     ADD draw_status ENUM('open', 'closed', 'placing', 'drawn') NOT NULL DEFAULT 'open',
     ADD draw_entries INT NOT NULL DEFAULT 0,
     ADD later_entries INT NOT NULL DEFAULT 0 COMMENT 'Those that were ever made outside a draw',
     ADD waiting_entries INT NOT NULL DEFAULT 0,
     ADD has_line BOOLEAN AS (waiting_entries > 0 OR (draw_closes_at IS NOT NULL AND draw_status <> 'drawn')) STORED,
     ADD KEY sales_with_line (has_line, campaign)`,
  );
  await createTable(
    knex,
    'entries',
    `id ${UUID} PRIMARY KEY,
     sale_id ${UUID} NOT NULL,
     buyer_id VARCHAR(255) NOT NULL,
     person CHAR(22) CHARACTER SET ascii COLLATE ascii_bin,
     code VARCHAR(64) COMMENT 'The access code of which it took a use',
     quantity INT NOT NULL,
     unit_price BIGINT NOT NULL,
     currency CHAR(3) NOT NULL,
     metadata TEXT,
     in_draw BOOLEAN NOT NULL COMMENT 'Cleared if it ends before the draw closes',
     status ${STATUS} DEFAULT 'waiting',
     reason ENUM('operator', 'limit_reached', 'too_many_abandoned'),
     order_id ${UUID},
     created_at DATETIME(3) NOT NULL,
     ended_at DATETIME(3),
     KEY entries_of_buyer (buyer_id, status),
     KEY entries_of_person (person, status),
     KEY entries_of_sale (sale_id, id, in_draw, quantity),
     KEY entries_in_status (sale_id, status)`,
  );
  await createTable(
    knex,
    'entry_counts',
    `sale_id ${UUID} NOT NULL,
     status ${STATUS},
     period DATETIME NOT NULL,
     entries INT NOT NULL COMMENT 'How many got this status in the period',
     PRIMARY KEY (sale_id, status, period)`,
  );
}

async function addLines(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'entry_lines',
    `id ${UUID} PRIMARY KEY COMMENT 'The id of a sale, or one made from the name of a campaign',
     first_place INT NOT NULL,
     last_place INT NOT NULL,
     departures INT NOT NULL`,
  );
  await createTable(
    knex,
    'line_places',
    `sale_id ${UUID} NOT NULL,
     number INT NOT NULL COMMENT 'From 1 in each sale: the drawn order, then the order of arrival',
     place INT NOT NULL COMMENT 'In a line, which several sales may share',
     entry_id ${UUID} NOT NULL,
     wanted INT NOT NULL COMMENT '0 once the entry no longer waits',
     PRIMARY KEY (sale_id, number),
     KEY place_of_entry (entry_id),
     KEY first_that_fits (sale_id, wanted, place)`,
  );
  await createTable(
    knex,
    'line_demand',
    `sale_id ${UUID} NOT NULL,
     quantity INT NOT NULL,
     entries INT NOT NULL COMMENT 'Those that have a place and wait for this quantity',
     PRIMARY KEY (sale_id, quantity)`,
  );
  await createTable(
    knex,
    'line_departures',
    `line_id ${UUID} NOT NULL,
     node INT NOT NULL COMMENT 'Of a Fenwick tree over the places',
     departures INT NOT NULL,
     PRIMARY KEY (line_id, node)`,
  );
}

async function addDraws(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'draws',
    `sale_id ${UUID} PRIMARY KEY,
     seed BINARY(32) NOT NULL,
     first_place INT COMMENT 'Shared by the draws of one line that close together, as is next_place',
     next_place INT COMMENT 'The first that has not been written yet',
     leased_until DATETIME(3)`,
  );
  await createTable(
    knex,
    'draw_leavers',
    `sale_id ${UUID} NOT NULL,
     entry_id ${UUID} NOT NULL COMMENT 'It ended after the draw closed, and before it had its place',
     PRIMARY KEY (sale_id, entry_id)`,
  );
}

export async function up(knex: Knex): Promise<void> {
  await addEntries(knex);
  await addLines(knex);
  await addDraws(knex);
}
