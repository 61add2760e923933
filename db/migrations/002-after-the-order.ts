import type { Knex } from 'knex';
import { createTable, UUID } from './ddl.ts';

export async function up(knex: Knex): Promise<void> {
  // Its rows are only ever locked: the sales of a campaign share their buyers' limit.
  await createTable(knex, 'campaigns', 'name VARCHAR(64) PRIMARY KEY');

  await createTable(
    knex,
    'payments',
    `id ${UUID} PRIMARY KEY,
     order_id ${UUID} NOT NULL,
     payment_id VARCHAR(255) NOT NULL,
     amount BIGINT NOT NULL,
     currency CHAR(3) NOT NULL,
     accepted BOOLEAN NOT NULL COMMENT 'It made the order paid',
     refund ENUM('due', 'refunded'),
     refund_reason ENUM('expired', 'cancelled', 'second_payment'),
     refund_due_at DATETIME(3),
     refunded_at DATETIME(3),
     created_at DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
     UNIQUE KEY once_per_order (order_id, payment_id),
     KEY by_payment_id (payment_id),
     KEY refunds (refund),
     CONSTRAINT kept_or_owed CHECK (accepted OR refund IS NOT NULL)`,
  );

  await createTable(
    knex,
    'events',
    `id BIGINT AUTO_INCREMENT PRIMARY KEY,
     type VARCHAR(32) NOT NULL,
     subjects MEDIUMTEXT CHARACTER SET ascii NOT NULL COMMENT 'Ids of orders or payments, one for each event',
     size INT NOT NULL,
     last_position BIGINT COMMENT 'Given after the commit, by the first reader',
     created_at DATETIME(3) NOT NULL,
     UNIQUE KEY feed_order (last_position)`,
  );

  await createTable(
    knex,
    'feed',
    `id TINYINT PRIMARY KEY,
     head BIGINT NOT NULL DEFAULT 0,
     webhooks_queued_to BIGINT NOT NULL DEFAULT 0`,
  );
  await knex.raw('INSERT INTO feed (id) VALUES (1) ON DUPLICATE KEY UPDATE id = id');

  await createTable(
    knex,
    'webhook_deliveries',
    `position BIGINT PRIMARY KEY,
     type VARCHAR(32) NOT NULL,
     subject ${UUID} NOT NULL,
     happened_at DATETIME(3) NOT NULL,
     failures INT NOT NULL DEFAULT 0,
     last_error VARCHAR(255),
     next_attempt_at DATETIME(3) COMMENT 'NULL once it is given up',
     KEY due_deliveries (next_attempt_at)`,
  );
}
