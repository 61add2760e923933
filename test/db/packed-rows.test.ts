import { expect } from 'chai';
import fc from 'fast-check';
import { Database } from '../../db/database.ts';
import { type Cell, insertRows, MOST_PACKED_ROWS } from '../../db/packed-rows.ts';
import { useDeployment } from '../support/deployment.ts';

const AWKWARD = ["'", '"', '\\', '?', ';', ' ', '\0', '\n', '\x1a', '-1', 'é', '鞋', '👟', '\ud83d', '\udc5f', 'a'];

describe('packed rows', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 0 });
  let database: Database;
  before(async () => {
    await shop.sql('CREATE TABLE cells (id INT PRIMARY KEY, words TEXT, amount BIGINT) CHARSET utf8mb4');
    database = new Database(shop.settings.DATABASE_URL!);
  });
  after(() => database.close());

  function store(rows: { words: Cell; amount: Cell }[]) {
    return database.transaction(async (session) => {
      await session.execute('DELETE FROM cells');
      await insertRows(session, 'cells', [...rows.entries()], {
        id: ([index]) => index,
        words: ([, { words }]) => words,
        amount: ([, { amount }]) => amount,
      });
      return session.query('SELECT words, amount FROM cells ORDER BY id');
    });
  }

  it('stores each value in its own row, whatever its neighbours hold', async () => {
    const text = fc.string({ unit: fc.constantFrom(...AWKWARD) });
    const rowsOf = (words: fc.Arbitrary<string | null>) =>
      fc.array(fc.record({ words, amount: fc.option(fc.oneof(fc.integer({ min: -1, max: 1 }), fc.maxSafeInteger())) }));
    const rows = fc.oneof(
      rowsOf(fc.option(text)),
      // These all take three bytes, and the last two would make one character if they touched.
      rowsOf(fc.constantFrom("'\\'", '鞋', '\ud83d', '\udc5f')),
      text.chain((words) => rowsOf(fc.constant(words))),
    );
    await fc.assert(
      fc.asyncProperty(rows, async (given) => {
        const inUtf8 = given.map(({ words, amount }) => ({ words: words && Buffer.from(words).toString(), amount }));
        expect(await store(given)).to.deep.equal(inUtf8);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('takes as many rows as the table has numbers, and fails rather than drop one more', async () => {
    const rows = Array.from({ length: MOST_PACKED_ROWS + 1 }, (_, amount) => ({ words: `row ${amount}`, amount }));
    expect(await store(rows.slice(1))).to.deep.equal(rows.slice(1));
    expect(await store(rows).catch(({ message }) => message)).to.equal('The table "numbers" gave 4096 of 4097 rows');
  });
});
