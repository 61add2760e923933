import { randomBytes } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'chai';
import { migrateAt } from '../../src/cli/migrate.ts';
import { settled } from '../support/auditor.ts';
import { type Deployment, useDeployment } from '../support/deployment.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import { MockServer } from '../support/mock-server.ts';
import { tokenFor } from '../support/tokens.ts';
import { eventually } from '../support/wait.ts';
import { expectedEvents, expectedLists, REWRITTEN_COLUMNS } from './changes.ts';
import { loadDump, readSchema, readTables, type Tables } from './database.ts';
import { killMigrateAfter } from './interrupt.ts';
import { RELEASES, type Recording, readRecording } from './releases.ts';

const EMPTY = { broker: 'embedded', instances: 0, migrated: false } as const;
/** These record how and when knex ran, which differs after a kill. */
const BOOKKEEPING_COLUMNS = {
  doorbuster_migrations: ['id', 'batch', 'migration_time'],
  doorbuster_migrations_lock: ['index', 'is_locked'],
};
/** Their values are the buyer's or the shop's, so nothing may be added to them. */
const OPAQUE_FIELDS = ['metadata', 'shopMetadata', 'requireClaims'];

/** `actual` without the fields that were added since `recorded` was written. */
function withoutAdditions(actual: any, recorded: any): any {
  if (!actual || !recorded || typeof actual !== 'object' || typeof recorded !== 'object') return actual;
  if (Buffer.isBuffer(actual)) return actual;
  if (Array.isArray(actual)) return actual.map((each, index) => withoutAdditions(each, recorded[index]));
  return Object.fromEntries(
    Object.entries(recorded).map(([name, value]) => [
      name,
      OPAQUE_FIELDS.includes(name) ? actual[name] : withoutAdditions(actual[name], value),
    ]),
  );
}

function expectKept(actual: unknown, recorded: unknown, what?: string) {
  expect(withoutAdditions(actual, recorded), what).to.deep.equal(recorded);
}

function withoutColumns(tables: Tables, columns: Record<string, string[]>): Tables {
  const trim = (table: string, row: object) =>
    Object.fromEntries(Object.entries(row).filter(([column]) => !columns[table]?.includes(column)));
  return Object.fromEntries(
    Object.entries(tables).map(([table, rows]) => [table, rows.map((row) => trim(table, row))]),
  );
}

/** The columns that a migration fills from the clock or by chance: those on which two upgrades disagree. */
function varyingColumns(first: Tables, second: Tables) {
  const varying = Object.entries(first).map(([table, rows]) => [
    table,
    Object.keys(rows[0] ?? {}).filter((column) =>
      rows.some((row, index) => !isDeepStrictEqual(row[column], second[table][index][column])),
    ),
  ]);
  return { ...Object.fromEntries(varying), ...BOOKKEEPING_COLUMNS };
}

/** Table by table, which keeps a failure short enough to be shown. */
function expectSameTables(actual: object, expected: object, when = '') {
  expect(Object.keys(actual), when).to.deep.equal(Object.keys(expected));
  for (const table of Object.keys(expected)) expect(actual[table], `${table} ${when}`).to.deep.equal(expected[table]);
}

async function expectSuccess(shop: Deployment, command: string) {
  const { code, stdout, stderr } = await shop.run([command]);
  expect(code, stdout + stderr).to.equal(0);
  return stdout;
}

for (const release of RELEASES) {
  describe(`A database that release ${release} wrote`, () => {
    const shop = useDeployment(EMPTY);
    const other = useDeployment(EMPTY);
    let recording: Recording;
    let stored: Tables;
    let upgraded: Tables;

    const saleOf = (sku: string) => recording.lists['/sales?limit=1000'].find((sale) => sale.sku === sku);
    const orderOf = (buyerId: string) =>
      Object.values(recording.lists)
        .flat()
        .find((entry) => entry.buyerId === buyerId);
    const readFeed = async (query = '') => (await shop.read(`/events?limit=1000${query}`)).data;

    before(async () => {
      recording = readRecording(release);
      const url = shop.settings.DATABASE_URL!;
      await loadDump(url, recording.dump);
      stored = await readTables(url);
      await expectSuccess(shop, 'migrate');
      upgraded = await readTables(url);
    });

    it('keeps every stored value', () => {
      for (const [table, rows] of Object.entries(
        withoutColumns(stored, { ...REWRITTEN_COLUMNS, ...BOOKKEEPING_COLUMNS }),
      )) {
        const now = table === 'doorbuster_migrations' ? upgraded[table].slice(0, rows.length) : upgraded[table];
        expectKept(now, rows, table);
      }
    });

    it('passes the audit', async () => {
      expect(await expectSuccess(shop, 'audit')).to.include('every promise holds');
    });

    it('gets the schema of a new database', async () => {
      await expectSuccess(other, 'migrate');
      const [old, fresh] = await Promise.all([shop, other].map(({ settings }) => readSchema(settings.DATABASE_URL!)));
      expectSameTables(old, fresh);
    });

    describe('when it is served', () => {
      const delivered = new Map<string, unknown>();
      const receiver = new MockServer((request, response) => {
        void json(request).then((event: any) => {
          delivered.set(event.id, event);
          response.writeHead(204).end();
        });
      });

      // With no worker yet, nothing changes by itself.
      before(() => Promise.all([shop.start({ role: 'api' }), receiver.open()]));
      after(() => receiver.close());

      it('gives the items, sales, orders, refunds and failures that the release gave', async () => {
        for (const [path, entries] of Object.entries(expectedLists(recording))) {
          expectKept((await shop.read(path)).data, entries, path);
        }
        for (const item of recording.lists['/items?limit=1000']) {
          expectKept(await shop.read(`/items/${encodeURIComponent(item.sku)}`), item);
        }
      });

      it('gives the same events under the same ids, and the rest after an old cursor', async () => {
        const events = expectedEvents(recording);
        const numbered = events.filter(({ id }) => Number(id) <= Number(recording.cursor));
        const later = await readFeed(`&after=${recording.cursor}`);
        const unnumbered = events.slice(numbered.length);
        expectKept(
          later,
          unnumbered.map((event, index) => ({ ...event, id: later[index]?.id })),
        );
        const feed = await readFeed();
        expect(feed).to.have.length(events.length);
        for (const [index, event] of [...numbered, ...later].entries()) expectKept(feed[index], event, event.type);
        const ids = [recording.cursor, ...later.map(({ id }) => id)].map(Number);
        expect(ids).to.deep.equal([...new Set(ids)].sort((a, b) => a - b));
      });

      it('finishes the stock logs and the webhooks that were in flight', async () => {
        const WEBHOOK_SECRET = `whsec_${randomBytes(32).toString('base64')}`;
        await shop.start({ role: 'worker', SWEEP_AFTER_SECONDS: '1', WEBHOOK_URL: receiver.url, WEBHOOK_SECRET });
        bodyOf(await shop.admin('POST', '/failing-webhooks/retry'));
        await settled(shop, saleOf('kettle'));
        const [{ eventId: firstUnsent }] = recording.lists['/failing-webhooks?limit=1000'];
        const unsent = await readFeed(`&after=${firstUnsent - 1}`);
        await eventually(() => expect([...delivered.values()]).to.have.deep.members(unsent));
      });

      it('remembers keys, limits and payments', async () => {
        const sale = saleOf('kettle');
        const order = orderOf('张三');
        const purchase = { buyer: order.buyerId, quantity: order.quantity };
        expectKept(await shop.buy(sale, { ...purchase, key: order.idempotencyKey }), order);
        expectProblem(await shop.order(sale, purchase), 409, 'limit_reached');
        expectProblem(await shop.order(saleOf('last-one')), 409, 'sold_out');
        expect(bodyOf(await shop.restock(`/sales/${sale.id}`, 20, 'delivery-1')).quantity).to.equal(sale.quantity);
        for (const paid of ['twin-1', 'twin-2', 'free-paid'].map(orderOf)) {
          expectKept(bodyOf(await shop.pay(paid, { paymentId: paid.paymentId })), paid);
        }
        expectProblem(await shop.pay(orderOf('again'), { paymentId: 'pay-again' }), 409, 'refund_due');
      });

      it('admits the buyers whom the stored claims admitted, and no others', async () => {
        const order = (sku: string, claims: object) => shop.order(saleOf(sku), { token: tokenFor('new', claims) });
        expectProblem(await order('bare-list', { groups: ['staff'], verified: true }), 403, 'not_eligible');
        bodyOf(await order('bare-list', { groups: ['berlin', 'staff'], verified: true }), 201);
        expectProblem(await order('dotted-name', { 'https://shop.example.com/tier': 'tin' }), 403, 'not_eligible');
        bodyOf(await order('dotted-name', { 'https://shop.example.com/tier': 'gold' }), 201);
      });

      it('goes on selling, and takes stored orders through their next steps', async () => {
        for (const sale of ['kettle', 'kettle '].map(saleOf)) {
          const { currency } = await shop.change(sale, await shop.read(`/sales/${sale.id}`));
          expect(bodyOf(await shop.pay(await shop.buy(sale), { currency })).status).to.equal('paid');
        }
        for (const buyer of ['张三', 'free-unpaid', 'expired']) {
          expect(bodyOf(await shop.pay(orderOf(buyer))).status, buyer).to.equal('paid');
        }
        bodyOf(await shop.cancel(orderOf('extended')));
        bodyOf(await shop.transition('ship', orderOf('paid')));
        bodyOf(await shop.receive(orderOf('shipped')));
        bodyOf(await shop.transition('cancel', orderOf('twin-2')));
        const [refund] = (await shop.read(`/refunds?orderId=${orderOf('twin-2').id}`)).data;
        expect(bodyOf(await shop.admin('POST', `/refunds/${refund.id}/complete`)).paymentId).to.equal('pay-twins');
        // The service was down for the upgrade, which gives the stored orders their grace.
        await shop.sql('DELETE FROM outages');
        await shop.expire(orderOf('member'));
        await eventually(async () => expect(await expectSuccess(shop, 'audit')).to.include('nothing is in flight'));
      });
    });

    describe('when migrate is killed', () => {
      it('between any two statements, comes to the same once it is run again', async function () {
        this.timeout(20 * 60_000);
        const url = other.settings.DATABASE_URL!;
        const schema = await readSchema(shop.settings.DATABASE_URL!);
        await loadDump(url, recording.dump);
        await migrateAt(url);
        const varying = varyingColumns(upgraded, await readTables(url));
        for (let writes = 0; ; writes++) {
          await loadDump(url, recording.dump);
          const next = await killMigrateAfter(writes, url);
          const when = next ? `killed before ${next}` : 'not killed';
          await migrateAt(url).catch((error) => expect.fail(`${when}: ${error.message}`));
          expectSameTables(await readSchema(url), schema, when);
          expectSameTables(withoutColumns(await readTables(url), varying), withoutColumns(upgraded, varying), when);
          if (!next) break;
        }
      });
    });
  });
}
