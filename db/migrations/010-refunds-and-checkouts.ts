import type { Knex } from 'knex';
import { alterOnce } from './alter.ts';
import { createTable, UUID } from './ddl.ts';

const PROVIDER_ID = 'VARCHAR(255)';

async function addShipping(knex: Knex): Promise<void> {
  await alterOnce(
    knex,
    'orders',
    'shipping',
    `MODIFY status ENUM('unpaid', 'paid', 'shipped', 'received', 'cancelled', 'expired', 'refunded') NOT NULL DEFAULT 'unpaid',
     ADD shipping TEXT,
     ADD refunded_quantity INT NOT NULL DEFAULT 0 COMMENT 'Of quantity, the units that have left the order',
     ADD refunded_at DATETIME(3)`,
  );
  await alterOnce(
    knex,
    'sales',
    'shipping_rate',
    'ADD shipping_rate BIGINT NOT NULL DEFAULT 0, ADD shipping_countries TEXT',
  );
  await knex.raw(
    "ALTER TABLE stock_logs MODIFY kind ENUM('purchase', 'cancellation', 'expiry', 'late_payment', 'return', 'write_off') NOT NULL",
  );
}

/** Each refund that a payment's row held becomes a row of its own, with the same id. */
async function moveRefunds(knex: Knex): Promise<void> {
  // The two times are renamed first, so that an old instance that still runs cannot add a refund which is not copied.
  await alterOnce(
    knex,
    'payments',
    'amount_refunded',
    `CHANGE refund_due_at copied_due_at DATETIME(3),
     CHANGE refunded_at copied_refunded_at DATETIME(3),
     ADD provider ENUM('stripe') COMMENT 'NULL if the shop reported it',
     ADD adjustments TEXT,
     ADD adjustment_total BIGINT NOT NULL DEFAULT 0,
     ADD amount_refunded BIGINT NOT NULL DEFAULT 0 COMMENT 'The sum of its refunds, except reversed ones',
     ADD amount_pending BIGINT NOT NULL DEFAULT 0 COMMENT 'The part of that which has not been paid back yet',
     ADD CONSTRAINT within_payment CHECK (amount_refunded BETWEEN 0 AND amount)`,
  );
  await createTable(
    knex,
    'refunds',
    `id ${UUID} PRIMARY KEY,
     payment_row ${UUID} COMMENT 'NULL where units leave an order for which nothing was paid',
     order_id ${UUID} NOT NULL,
     cart_id ${UUID},
     payment_id VARCHAR(255),
     amount BIGINT NOT NULL,
     currency CHAR(3),
     reason ENUM('expired', 'cancelled', 'second_payment', 'unmatched', 'return', 'goodwill', 'chargeback', 'dashboard') NOT NULL,
     status ENUM('due', 'sending', 'refunded', 'failed', 'reversed') NOT NULL,
     quantity INT NOT NULL DEFAULT 0,
     restock BOOLEAN NOT NULL DEFAULT FALSE,
     idempotency_key VARCHAR(255),
     due_at DATETIME(3) NOT NULL,
     refunded_at DATETIME(3),
     failure VARCHAR(500),
     provider_id ${PROVIDER_ID} COMMENT 'Of the refund or the dispute at Stripe that settles it',
     round INT NOT NULL DEFAULT 0 COMMENT 'Raised when it is sent again after a failure',
     next_attempt_at DATETIME(3),
     UNIQUE KEY one_refund_per_key (order_id, idempotency_key),
     KEY refunds_of_payment (payment_id),
     KEY refunds_in_status (status),
     KEY refunds_to_send (next_attempt_at)`,
  );
  if (!(await knex.schema.hasColumn('payments', 'copied_due_at'))) return;
  await knex.raw(
    `INSERT INTO refunds (id, payment_row, order_id, cart_id, payment_id, amount, currency, reason, status, due_at, refunded_at)
     SELECT id, id, order_id, cart_id, payment_id, amount, currency, refund_reason, refund, copied_due_at, copied_refunded_at
     FROM payments WHERE refund IS NOT NULL ON DUPLICATE KEY UPDATE payment_row = payments.id`,
  );
  await knex.raw(
    "UPDATE payments SET amount_refunded = amount, amount_pending = IF(refund = 'due', amount, 0) WHERE refund IS NOT NULL",
  );
  await knex.raw('ALTER TABLE payments DROP copied_due_at, DROP copied_refunded_at');
}

async function addStripe(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'checkouts',
    `purchase_id ${UUID} PRIMARY KEY COMMENT 'A cart, or an order that is in none. The row goes when its page has ended',
     id ${UUID} NOT NULL,
     order_id ${UUID} NOT NULL COMMENT 'The order, or the first of the cart',
     status ENUM('creating', 'open', 'processing') NOT NULL,
     request TEXT NOT NULL COMMENT 'What Stripe is asked for, which a repeat under the same key must match',
     session_id ${PROVIDER_ID},
     url TEXT,
     created_at DATETIME(3) NOT NULL,
     next_check_at DATETIME(3) NOT NULL,
     KEY checkouts_to_check (next_check_at)`,
  );
  await createTable(
    knex,
    'stripe_repayments',
    `id ${PROVIDER_ID} PRIMARY KEY COMMENT 'Of a refund or a dispute',
     kind ENUM('refund', 'dispute') NOT NULL,
     payment_id VARCHAR(255) NOT NULL,
     amount BIGINT NOT NULL,
     progress TINYINT NOT NULL COMMENT '0 pending, 1 made, 2 failed. It only rises',
     refund_id VARCHAR(64) COMMENT 'With round, set if we sent it',
     round INT,
     failure VARCHAR(500),
     created_at DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
     next_attempt_at DATETIME(3) COMMENT 'NULL once it has been applied',
     KEY repayments_to_apply (next_attempt_at)`,
  );
  await createTable(
    knex,
    'stripe_cursor',
    `id TINYINT PRIMARY KEY,
     read_to DATETIME(3) NOT NULL COMMENT 'The events before this have been applied',
     next_read_at DATETIME(3) NOT NULL`,
  );
}

export async function up(knex: Knex): Promise<void> {
  await addShipping(knex);
  await moveRefunds(knex);
  await addStripe(knex);
}
