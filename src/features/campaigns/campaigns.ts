import { recordActions } from '../../../db/actions.ts';
import { insertCampaign, readCampaigns, saveCampaign } from '../../../db/campaigns.ts';
import type { Database } from '../../../db/database.ts';
import { readClock } from '../../../db/deployment.ts';
import { withLocks } from '../../../db/locks.ts';
import { readSalesOfCampaign } from '../../../db/sales.ts';
import type { Session } from '../../../db/session.ts';
import { lockSupplies } from '../../../db/supply.ts';
import type { Act } from '../../domain/action.ts';
import { changeOf } from '../../domain/action.ts';
import {
  type Campaign,
  type CampaignTerms,
  NO_SUCH_CAMPAIGN,
  refuseOverCapacity,
  withUnitsOf,
} from '../../domain/campaign.ts';
import { refuseLineChange } from '../../domain/entry-terms.ts';
import { Refusal } from '../../domain/refusal.ts';
import type { Sale, SaleTerms } from '../../domain/sale.ts';
import { refuseOverPromise, type Supply, withSales } from '../../domain/supply.ts';
import { createOnce } from '../catalog/create-once.ts';
import {
  applyChanges,
  endSales,
  type LockedSales,
  lockForChange,
  notEnded,
  resolveCampaign,
} from '../catalog/sale-changes.ts';

const EXISTS = new Refusal(
  'already_exists',
  'A campaign has this name already, perhaps because a sale named it. Change it with PATCH.',
);

export async function readCampaign(session: Session, typed: string): Promise<Campaign | Refusal> {
  const [campaign] = await readCampaigns(session, [await resolveCampaign(session, typed)]);
  return campaign ?? NO_SUCH_CAMPAIGN;
}

/** Runs `work` in a transaction, if there is such a campaign. Its row is not locked yet. */
export function withCampaign<Result>(
  database: Database,
  typed: string,
  work: (session: Session, campaign: Campaign) => Promise<Result | Refusal>,
): Promise<Result | Refusal> {
  return database.transaction(async (session) => {
    const campaign = await readCampaign(session, typed);
    return campaign instanceof Refusal ? campaign : work(session, campaign);
  });
}

export function createCampaign(
  database: Database,
  act: Act,
  typed: CampaignTerms & { name: string },
  key = '',
): Promise<Campaign | Refusal> {
  return database.transaction(async (session) => {
    const campaign = { ...typed, name: await resolveCampaign(session, typed.name) };
    const name = await createOnce(session, { kind: 'campaign', key }, campaign, async () => {
      if ((await readCampaigns(session, [campaign.name])).length > 0) return EXISTS;
      await Promise.all([
        insertCampaign(session, campaign),
        recordActions(session, changeOf(act, campaign.name, null, campaign)),
      ]);
      return campaign.name;
    });
    return name instanceof Refusal ? name : readCampaign(session, name);
  });
}

/** Locks the campaign after the items of its sales. Until it is locked a sale of another item can join, so this checks again. */
async function lockWithSupplies(session: Session, name: string): Promise<{ sales: Sale[]; supplies: Supply[] }> {
  for (let sales = await readSalesOfCampaign(session, name); ; ) {
    const skus = new Set(sales.map(({ sku }) => sku));
    const supplies = await lockSupplies(session, [...skus]);
    sales = await withLocks(session, { campaigns: [name] }, () => readSalesOfCampaign(session, name));
    if (sales.every(({ sku }) => skus.has(sku))) return { sales, supplies };
  }
}

/** The counts are taken afresh from the sales, as a campaign with no capacity has kept none. */
function withCapacity(
  stored: Campaign,
  capacity: number | null,
  sales: Sale[],
  supplies: Supply[],
  now: number,
): Campaign | Refusal {
  const soldOutAt = capacity === null ? null : stored.soldOutAt;
  const campaign = withUnitsOf({ ...stored, capacity, claimed: 0, unpaid: 0, soldOutAt }, sales, 1);
  const changed = sales.map((sale) => ({ ...sale, shared: campaign }));
  const refusals = [
    (capacity === null) !== (stored.capacity === null) ? refuseLineChange(sales, now) : undefined,
    refuseOverCapacity(campaign),
    ...supplies.map((supply) => refuseOverPromise(withSales(supply, changed))),
  ];
  return refusals.find(Boolean) ?? campaign;
}

export function changeCampaign(
  database: Database,
  act: Act,
  typed: string,
  { capacity, ...details }: Partial<CampaignTerms>,
): Promise<Campaign | Refusal> {
  return withCampaign(database, typed, async (session, { name }) => {
    const locked = capacity === undefined ? undefined : { capacity, ...(await lockWithSupplies(session, name)) };
    const [stored] = (await withLocks(session, { campaigns: [name] }, () => readCampaigns(session, [name]))) as [
      Campaign,
    ];
    const detailed = { ...stored, ...details };
    const campaign = locked
      ? withCapacity(detailed, locked.capacity, locked.sales, locked.supplies, await readClock(session))
      : detailed;
    if (campaign instanceof Refusal) return campaign;
    const logged = changeOf(act, name, stored, { ...details, capacity: campaign.capacity });
    await Promise.all([saveCampaign(session, campaign), recordActions(session, logged)]);
    return campaign;
  });
}

async function lockRunningSales(session: Session, name: string, changes: Partial<SaleTerms>): Promise<LockedSales> {
  const locked = await lockForChange(session, await readSalesOfCampaign(session, name), changes);
  return { ...locked, sales: notEnded(locked).filter(({ campaign }) => campaign === name) };
}

/** Changes all the sales that have not ended, or none. */
export function changeCampaignSales(
  database: Database,
  act: Act,
  typed: string,
  changes: Partial<SaleTerms>,
): Promise<Sale[] | Refusal> {
  return withCampaign(database, typed, async (session, { name }) =>
    applyChanges(session, act, await lockRunningSales(session, name, changes), changes),
  );
}

export function endCampaign(database: Database, act: Act, typed: string): Promise<Campaign | Refusal> {
  return withCampaign(database, typed, async (session, campaign) => {
    await endSales(session, act, await lockRunningSales(session, campaign.name, {}));
    return campaign;
  });
}
