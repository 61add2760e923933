import type { Knex } from 'knex';
import { alterOnce } from './alter.ts';
import { createTable, UUID } from './ddl.ts';

async function addStaff(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'staff_keys',
    `id ${UUID} PRIMARY KEY,
     name VARCHAR(200) NOT NULL,
     role ENUM('owner', 'manager', 'support', 'warehouse', 'payments', 'viewer', 'metrics') NOT NULL,
     token_hash CHAR(64) CHARACTER SET ascii NOT NULL,
     created_at DATETIME(3) NOT NULL,
     expires_at DATETIME(3),
     revoked_at DATETIME(3),
     is_current BOOLEAN DEFAULT TRUE COMMENT 'NULL once it is revoked, which frees its name',
     UNIQUE KEY one_key_per_name (is_current, name)`,
  );
  await createTable(
    knex,
    'actions',
    `id BIGINT AUTO_INCREMENT PRIMARY KEY,
     created_at DATETIME(3) NOT NULL,
     actor VARCHAR(200) NOT NULL,
     action VARCHAR(64) NOT NULL,
     target VARCHAR(255) NOT NULL,
     old_fields MEDIUMTEXT,
     new_fields MEDIUMTEXT NOT NULL,
     KEY actions_on_target (target),
     KEY actions_of_actor (actor)`,
  );
}

async function addErasure(knex: Knex): Promise<void> {
  await createTable(
    knex,
    'erased_buyers',
    `sale_id ${UUID} NOT NULL COMMENT 'The row goes when this sale and its campaign have ended',
     pseudonym CHAR(22) CHARACTER SET ascii COLLATE ascii_bin NOT NULL COMMENT 'A keyed hash of the id that was erased',
     alias VARCHAR(255) NOT NULL COMMENT 'The random id that its orders and entries have now',
     PRIMARY KEY (sale_id, alias),
     KEY aliases_of_buyer (pseudonym)`,
  );
  await createTable(
    knex,
    'personal_events',
    `event_id BIGINT NOT NULL,
     order_id ${UUID} NOT NULL COMMENT 'Its snapshot in that row holds shipping details or metadata',
     PRIMARY KEY (event_id, order_id),
     KEY events_of_order (order_id)`,
  );
  const [indexes] = await knex.raw("SHOW INDEX FROM webhook_deliveries WHERE Key_name = 'deliveries_of_subject'");
  if (indexes.length === 0) await knex.raw('ALTER TABLE webhook_deliveries ADD KEY deliveries_of_subject (subject)');
}

/** Indexes the events that are stored already. */
async function findPersonalEvents(knex: Knex): Promise<void> {
  for (let after = 0; ; ) {
    const rows: { id: number; subjects: string; snapshots: string }[] = await knex('events')
      .select('id', 'subjects', 'snapshots')
      .where('id', '>', after)
      .whereNotNull('snapshots')
      .orderBy('id')
      .limit(20);
    const found = rows.flatMap(({ id, subjects, snapshots }) => {
      const parsed = JSON.parse(snapshots);
      const personal = subjects
        .split(',')
        .filter((_, index) => parsed[index]?.shipping || parsed[index]?.shopMetadata !== undefined);
      return personal.map((orderId) => ({ event_id: id, order_id: orderId }));
    });
    if (found.length > 0) await knex('personal_events').insert(found).onConflict().ignore();
    const last = rows.at(-1);
    if (!last) return;
    after = last.id;
  }
}

export async function up(knex: Knex): Promise<void> {
  await addStaff(knex);
  await addErasure(knex);
  await findPersonalEvents(knex);
  await alterOnce(
    knex,
    'feed',
    'broker_sent_to',
    `ADD broker_sent_to BIGINT NOT NULL DEFAULT 0,
     ADD broker_sender ${UUID} COMMENT 'The worker that sends events to the broker, until its lease ends',
     ADD broker_lease_until DATETIME(3),
     ADD webhooks_paused_at DATETIME(3),
     ADD webhooks_paused_url CHAR(64) CHARACTER SET ascii COMMENT 'The hash of the URL that answered 410'`,
  );
}
