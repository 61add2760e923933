// The first release did not set its session's character set. A server that imposed its own, such as latin1, took each
// byte of UTF-8 for a character, and stored "é" as "Ã©". Left so, a buyer would lose their orders and their limit.
import knex, { type Knex } from 'knex';
import type { ResultSetHeader } from 'mysql2';
import { knexConfig } from './connection.ts';

/** The columns of the first release that hold users' text. */
const TEXT_COLUMNS = {
  items: ['sku', 'name', 'description', 'image_url'],
  campaigns: ['name'],
  sales: ['sku', 'campaign', 'required_claims'],
  stock_logs: ['sku'],
  orders: ['buyer_id', 'idempotency_key', 'sku', 'item_name', 'metadata'],
  restocks: ['target_id', 'idempotency_key'],
  payments: ['payment_id'],
};

/** The character set in which the server reads the statements of a session that sets none. */
async function readImposedCharset(url: string): Promise<string> {
  const plain = knex({ ...knexConfig(url), pool: { min: 0, max: 1 } });
  try {
    const [[{ name }]] = (await plain.raw('SELECT @@character_set_client AS name LIMIT 1')) as [[{ name: string }]];
    return name;
  } finally {
    await plain.destroy();
  }
}

/** The driver read the bytes 80 to 9F as control characters, where MySQL's latin1 has "€", "‰" and the like. */
function withoutControlCharacters(column: string): string {
  const bytes = Array.from({ length: 32 }, (_, index) => (0x80 + index).toString(16));
  return bytes.reduce(
    (text, byte) => `REPLACE(${text}, _utf8mb4 x'c2${byte}', CONVERT(_latin1 x'${byte}' USING utf8mb4))`,
    column,
  );
}

/** Changes a value only if garbling the result gives that value back. Resolves to whether any was changed. */
async function decodeColumn(migrator: Knex, table: string, column: string, charset: string): Promise<boolean> {
  const reread = (text: string, from: string, as: string): string =>
    `CONVERT(CAST(CONVERT(${text} USING ${from}) AS BINARY) USING ${as})`;
  const stored = withoutControlCharacters(column);
  const decoded = reread(stored, charset, 'utf8mb4');
  const garbledAgain = `CONVERT(${reread(decoded, 'utf8mb4', charset)} USING utf8mb4)`;
  // Without IGNORE, a value that is not garbled would fail the statement as soon as it is converted.
  const [{ affectedRows }] = (await migrator.raw(
    `UPDATE IGNORE ${table} SET ${column} = ${decoded}
     WHERE LENGTH(${column}) > CHAR_LENGTH(${column}) AND CHAR_LENGTH(${decoded}) < CHAR_LENGTH(${column})
       AND HEX(${garbledAgain}) = HEX(${stored})`,
  )) as [ResultSetHeader];
  return affectedRows > 0;
}

/** Does nothing on a server that obeys its clients. It can run again after being killed half-way. */
export async function repairGarbledText(migrator: Knex, url: string): Promise<void> {
  const charset = await readImposedCharset(url);
  if (charset.startsWith('utf8')) return;
  for (const [table, columns] of Object.entries(TEXT_COLUMNS)) {
    for (const column of columns) {
      // Text that was read and stored again, as an item's name is for each order, was garbled each time.
      while (await decodeColumn(migrator, table, column, charset));
    }
  }
}
