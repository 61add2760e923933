import type { Knex } from 'knex';
import { alterOnce } from './alter.ts';
import { createTable, UUID } from './ddl.ts';

async function addCampaigns(knex: Knex): Promise<void> {
  await alterOnce(
    knex,
    'campaigns',
    'capacity',
    `ADD title VARCHAR(200),
     ADD description TEXT,
     ADD image_url TEXT,
     ADD capacity INT,
     ADD claimed INT NOT NULL DEFAULT 0 COMMENT 'Counted only while there is a capacity, as is unpaid',
     ADD unpaid INT NOT NULL DEFAULT 0,
     ADD limit_by VARCHAR(255),
     ADD version BIGINT NOT NULL DEFAULT 0,
     ADD sold_out_at DATETIME(3),
     ADD created_at DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
     ADD CONSTRAINT within_capacity CHECK (claimed BETWEEN 0 AND COALESCE(capacity, 0))`,
  );
  await knex.raw(
    `UPDATE campaigns SET created_at = COALESCE((SELECT MIN(created_at) FROM sales WHERE campaign = name), created_at)`,
  );
  await alterOnce(
    knex,
    'sales',
    'early_access',
    `ADD options TEXT,
     ADD early_access TEXT,
     ADD require_code BOOLEAN NOT NULL DEFAULT FALSE,
     ADD sold_out_at DATETIME(3) COMMENT 'When an order first took its last unit'`,
  );
  await knex.raw("ALTER TABLE creation_keys MODIFY kind ENUM('item', 'sale', 'campaign', 'codes') NOT NULL");
}

async function addCodesAndPersons(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'access_codes',
    `campaign VARCHAR(64) NOT NULL,
     code VARCHAR(64) NOT NULL COMMENT 'Normalised',
     spelling VARCHAR(64) NOT NULL COMMENT 'As it was given',
     uses INT NOT NULL,
     used INT NOT NULL DEFAULT 0,
     revoked BOOLEAN NOT NULL DEFAULT FALSE,
     PRIMARY KEY (campaign, code),
     CONSTRAINT within_uses CHECK (used BETWEEN 0 AND uses)`,
  );
  await createTable(
    knex,
    'code_uses',
    `purchase_id ${UUID} PRIMARY KEY COMMENT 'A cart, or an order that is in none',
     campaign VARCHAR(64) NOT NULL,
     code VARCHAR(64) NOT NULL`,
  );
  await createTable(
    knex,
    'order_persons',
    `order_id ${UUID} PRIMARY KEY,
     person CHAR(22) CHARACTER SET ascii COLLATE ascii_bin NOT NULL COMMENT 'A keyed hash of the campaign and the claim',
     units INT NOT NULL COMMENT '0 while the order is not live',
     KEY units_of_person (person, units)`,
  );
}

async function addCarts(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'carts',
    `id ${UUID} PRIMARY KEY,
     buyer_id VARCHAR(255) NOT NULL,
     idempotency_key VARCHAR(255) NOT NULL,
     UNIQUE KEY one_cart_per_key (buyer_id, idempotency_key)`,
  );
  await createTable(
    knex,
    'cart_lines',
    `cart_id ${UUID} NOT NULL,
     position TINYINT NOT NULL,
     order_id ${UUID} NOT NULL,
     PRIMARY KEY (cart_id, position)`,
  );
  // An index here would cost every plain order, so a cart's orders are found through cart_lines.
  await alterOnce(knex, 'orders', 'cart_id', `ADD cart_id ${UUID}`);
  await alterOnce(knex, 'payments', 'cart_id', `ADD cart_id ${UUID}`);
}

export async function up(knex: Knex): Promise<void> {
  await addCampaigns(knex);
  await addCodesAndPersons(knex);
  await addCarts(knex);
}
