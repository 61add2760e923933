// Keeps an erased buyer's limits in force while their sales run, with a keyed hash in place of their id.
import mysql from 'mysql2';
import { createPseudonymise, type Pseudonymise } from '../src/infra/pseudonyms.ts';
import type { Session } from './session.ts';

const FORGOTTEN_AT_ONCE = 1000;

function pseudonymOf(pseudonymise: Pseudonymise, buyerId: string): string {
  return pseudonymise('erased', buyerId);
}

export async function insertErasedBuyer(
  session: Session,
  { buyerId, alias, saleIds }: { buyerId: string; alias: string; saleIds: string[] },
  pseudonymise: Pseudonymise,
): Promise<void> {
  if (saleIds.length === 0) return;
  const pseudonym = pseudonymOf(pseudonymise, buyerId);
  await session.execute('INSERT INTO erased_buyers (sale_id, pseudonym, alias) VALUES ?', [
    saleIds.map((saleId) => [saleId, pseudonym, alias]),
  ]);
}

/**
 * Maps each alias that these buyers had in these sales, or in their campaigns, to its buyer. Nearly always nobody has
 * been erased there. It then costs one statement, which is queued before this returns, and no hash.
 */
export async function readAliases(
  session: Session,
  buyerIds: string[],
  saleIds: string[],
): Promise<Map<string, string>> {
  const wanted = mysql.escape(saleIds);
  const [found] = await session.query<{ signingKey: Buffer }>(
    `SELECT signing_key AS signingKey FROM deployment WHERE EXISTS (SELECT 1 FROM erased_buyers) AND (
       EXISTS (SELECT 1 FROM erased_buyers WHERE sale_id IN (${wanted}))
       OR EXISTS (SELECT 1 FROM (SELECT DISTINCT campaign FROM sales WHERE id IN (${wanted})) named
         STRAIGHT_JOIN sales ON sales.campaign = named.campaign STRAIGHT_JOIN erased_buyers ON sale_id = sales.id))`,
  );
  if (!found) return new Map();
  const pseudonymise = createPseudonymise(found.signingKey);
  const buyers = new Map(buyerIds.map((buyerId) => [pseudonymOf(pseudonymise, buyerId), buyerId]));
  const rows = await session.query<{ pseudonym: string; alias: string }>(
    'SELECT pseudonym, alias FROM erased_buyers WHERE pseudonym IN (?)',
    [[...buyers.keys()]],
  );
  return new Map(rows.map(({ pseudonym, alias }) => [alias, buyers.get(pseudonym) as string]));
}

/**
 * Drops the keyed hashes of buyers and of persons, where their sale and its campaign have ended. Resolves to whether there
 * may be more. With `alias` it is for that one buyer.
 */
export async function forgetErasedBuyers(session: Session, alias?: string): Promise<boolean> {
  const rows = await session.query<{ alias: string; saleId: string }>(
    `SELECT alias, sale_id AS saleId FROM erased_buyers LEFT JOIN sales ON sales.id = sale_id
     WHERE (? IS NULL OR alias = ?) AND (sales.id IS NULL OR ends_at <= NOW(3))
       AND NOT EXISTS (SELECT 1 FROM sales other WHERE other.campaign = sales.campaign AND (other.ends_at IS NULL OR other.ends_at > NOW(3)))
     LIMIT ?`,
    [alias ?? null, alias ?? null, FORGOTTEN_AT_ONCE],
  );
  await Promise.all(
    rows.flatMap((row) => {
      const values = [row.alias, row.saleId];
      return [
        session.execute(
          `UPDATE orders STRAIGHT_JOIN order_persons ON order_id = orders.id SET person = RIGHT(buyer_id, 22)
           WHERE buyer_id = ? AND sale_id = ?`,
          values,
        ),
        session.execute(
          'UPDATE entries FORCE INDEX (entries_of_buyer) SET person = NULL WHERE buyer_id = ? AND sale_id = ?',
          values,
        ),
        session.execute('DELETE FROM erased_buyers WHERE alias = ? AND sale_id = ?', values),
      ];
    }),
  );
  return rows.length === FORGOTTEN_AT_ONCE;
}
