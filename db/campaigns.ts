import type { Campaign, CampaignTerms } from '../src/domain/campaign.ts';
import { sharesCapacity } from '../src/domain/line.ts';
import type { UnitMove } from '../src/domain/order-changes.ts';
import type { Sale } from '../src/domain/sale.ts';
import { keysByValue, type Page, type PageRequest, type Session } from './session.ts';

const COLUMNS = `name, title, description, image_url AS imageUrl, capacity, claimed, unpaid, limit_by AS limitBy, version,
  sold_out_at AS soldOutAt, created_at AS createdAt`;

/** Sums over a campaign's sales. */
export interface CampaignFigures extends Pick<Sale, 'quantity' | 'claimed' | 'unpaid'> {
  campaign: string;
  saleCount: number;
  /** In the sales that have not ended, whatever the capacity. */
  unsold: number;
  /** How many sales are in each state. `started` are neither upcoming, paused nor ended. */
  started: number;
  upcoming: number;
  paused: number;
  /** In the started sales. */
  onSale: number;
}

export async function readCampaigns(session: Session, names: string[]): Promise<Campaign[]> {
  return names.length === 0 ? [] : session.query(`SELECT ${COLUMNS} FROM campaigns WHERE name IN (?)`, [names]);
}

export function listCampaigns(session: Session, page: PageRequest): Promise<Page<Campaign>> {
  return session.page<Campaign>(
    { table: 'campaigns', columns: COLUMNS, key: 'name', keyOf: ({ name }) => name },
    {},
    page,
  );
}

/** A campaign that has no sale is left out. */
export async function readCampaignFigures(session: Session, names: string[]): Promise<CampaignFigures[]> {
  if (names.length === 0) return [];
  return session.query(
    `SELECT campaign, COUNT(*) AS saleCount, SUM(quantity) AS quantity, SUM(claimed) AS claimed, SUM(unpaid) AS unpaid,
       SUM(IF(state = 'ended', 0, quantity - claimed)) AS unsold, SUM(IF(state = 'started', quantity - claimed, 0)) AS onSale,
       SUM(state = 'started') AS started, SUM(state = 'upcoming') AS upcoming, SUM(state = 'paused') AS paused
     FROM (SELECT campaign, quantity, claimed, unpaid, CASE WHEN ends_at <= NOW(3) THEN 'ended' WHEN paused THEN 'paused'
       WHEN starts_at > NOW(3) THEN 'upcoming' ELSE 'started' END AS state FROM sales WHERE campaign IN (?)) states
     GROUP BY campaign`,
    [names],
  );
}

/** Fails with a duplicate key if another transaction has created it meanwhile. */
export async function insertCampaign(session: Session, campaign: CampaignTerms & { name: string }): Promise<void> {
  const { name, title, description, imageUrl, capacity, limitBy } = campaign;
  await session.execute('INSERT INTO campaigns (name, title, description, image_url, capacity, limit_by) VALUES (?)', [
    [name, title, description, imageUrl, capacity, limitBy],
  ]);
}

/** The caller holds the campaign's lock. */
export async function saveCampaign(session: Session, campaign: Campaign): Promise<void> {
  const { name, title, description, imageUrl, capacity, claimed, unpaid, limitBy, soldOutAt } = campaign;
  await session.execute(
    `UPDATE campaigns SET title = ?, description = ?, image_url = ?, capacity = ?, claimed = ?, unpaid = ?, limit_by = ?,
       sold_out_at = ?, version = version + 1 WHERE name = ?`,
    [title, description, imageUrl, capacity, claimed, unpaid, limitBy, soldOutAt, name],
  );
}

/**
 * Adds the units of these sales to the counts of their campaigns, where those have a capacity. The caller holds the
 * campaigns' locks. Each gets one sum, as the `CHECK` could refuse a unit that is taken before another is returned.
 */
export function moveCapacityUnits(
  session: Session,
  moves: Iterable<[Pick<Sale, 'campaign' | 'shared'>, UnitMove]>,
): Promise<unknown> {
  const sums = new Map<string, UnitMove>();
  for (const [{ campaign, shared }, { claimed, unpaid, writtenOff }] of moves) {
    if (campaign === null || !shared || shared.capacity === null) continue;
    const sum = sums.get(campaign) ?? { claimed: 0, unpaid: 0, writtenOff: 0 };
    sums.set(campaign, {
      claimed: sum.claimed + claimed,
      unpaid: sum.unpaid + unpaid,
      writtenOff: sum.writtenOff + writtenOff,
    });
  }
  return Promise.all(
    keysByValue(sums).map(([{ claimed, unpaid, writtenOff }, names]) =>
      session.execute(
        `UPDATE campaigns SET claimed = claimed + ?, unpaid = unpaid + ?, capacity = capacity - ?, version = version + 1,
           sold_out_at = COALESCE(sold_out_at, IF(claimed = capacity, NOW(3), NULL)) WHERE name IN (?)`,
        [claimed, unpaid, writtenOff, names],
      ),
    ),
  );
}

/** For the campaigns of those sales that share a capacity. */
export async function raiseCampaignVersions(session: Session, sales: readonly Sale[]): Promise<void> {
  const names = new Set(sales.filter(sharesCapacity).map(({ campaign }) => campaign));
  if (names.size > 0)
    await session.execute('UPDATE campaigns SET version = version + 1 WHERE name IN (?)', [[...names]]);
}
