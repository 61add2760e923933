// Changes of terms, for one sale or for all the sales of a campaign. Nothing is written unless every sale passes.

import { recordActions } from '../../../db/actions.ts';
import { insertCampaign, raiseCampaignVersions, readCampaigns, saveCampaign } from '../../../db/campaigns.ts';
import { readClock } from '../../../db/deployment.ts';
import { withLocks } from '../../../db/locks.ts';
import { readSales, saveTerms } from '../../../db/sales.ts';
import type { Session } from '../../../db/session.ts';
import { lockSupplies } from '../../../db/supply.ts';
import type { Act } from '../../domain/action.ts';
import { changeOf } from '../../domain/action.ts';
import { type Campaign, newCampaign, refuseOverCapacity, withUnitsOf } from '../../domain/campaign.ts';
import { takesEntries } from '../../domain/draw.ts';
import { refuseEntryTerms } from '../../domain/entry-terms.ts';
import { Refusal } from '../../domain/refusal.ts';
import { type Sale, type SaleTerms, stateOf } from '../../domain/sale.ts';
import { refuseTerms } from '../../domain/sale-terms.ts';
import { refuseOverPromise, type Supply, withSales } from '../../domain/supply.ts';
import { trimName } from '../../domain/trim-name.ts';

export interface LockedSales {
  sales: Sale[];
  /** Empty where the change cannot promise more of any item. */
  supplies: Supply[];
  now: number;
}

/** The campaign that `typed` names, or the name that a new one gets. */
export async function resolveCampaign(session: Session, typed: string): Promise<string> {
  const trimmed = trimName(typed);
  return trimmed !== typed && (await readCampaigns(session, [typed])).length > 0 ? typed : trimmed;
}

export async function resolveOptionalCampaign(session: Session, typed: string | null): Promise<string | null> {
  return (typed && (await resolveCampaign(session, typed))) || null;
}

/** Only a new end or another campaign can promise more of an item. Other changes, such as a pause, need not wait for its other sales. */
export async function lockForChange(session: Session, seen: Sale[], changes: Partial<SaleTerms>): Promise<LockedSales> {
  const mayPromiseMore = changes.endsAt !== undefined || changes.campaign !== undefined;
  const supplies = await lockSupplies(session, mayPromiseMore ? [...new Set(seen.map(({ sku }) => sku))] : []);
  const ids = seen.map(({ id }) => id);
  const [sales, now] = await withLocks(session, { sales: ids }, () =>
    Promise.all([readSales(session, ids), readClock(session)]),
  );
  return { sales, supplies, now };
}

/** Names the sale at fault, where the change is for several. */
function refuseOneOf(sales: Sale[], { id, sku }: Sale, refusal: Refusal): Refusal {
  if (sales.length === 1) return refusal;
  return new Refusal(
    refusal.code,
    `Nothing was changed, because of sale ${id} (${sku}). ${refusal.detail}`,
    refusal.errors,
    id,
  );
}

/** Locks the campaigns that sales join or leave, and gives them with the counts that they would then have. */
async function lockMoves(
  session: Session,
  before: Sale[],
  after: Sale[],
): Promise<{ stored: Campaign[]; added: Campaign[] }> {
  const was = new Map(before.map(({ id, campaign }) => [id, campaign]));
  const moved = after.filter(({ id, campaign }) => campaign !== was.get(id));
  const names = [
    ...new Set(moved.flatMap(({ id, campaign }) => [was.get(id), campaign]).filter((name) => typeof name === 'string')),
  ];
  const found = await withLocks(session, { campaigns: names }, () => readCampaigns(session, names));
  const stored = found.map((campaign) => {
    const joining = moved.filter((sale) => sale.campaign === campaign.name);
    const leaving = moved.filter(({ id }) => was.get(id) === campaign.name);
    return withUnitsOf(withUnitsOf(campaign, joining, 1), leaving, -1);
  });
  const isNew = (name: string): boolean =>
    moved.some(({ campaign }) => campaign === name) && !found.some((each) => each.name === name);
  return { stored, added: names.filter(isNew).map((name) => newCampaign(name)) };
}

/**
 * Checks new and changed sales against their own rules, their campaigns' capacities and their items' supplies. If all
 * pass, it saves the campaigns that they join or leave, and the caller must then save the sales.
 */
export async function admitSales(session: Session, locked: LockedSales, wanted: Sale[]): Promise<Sale[] | Refusal> {
  const before = new Map(locked.sales.map((sale) => [sale.id, sale]));
  for (const sale of wanted) {
    const refusal = refuseTerms(sale, before.get(sale.id)) ?? refuseEntryTerms(sale, before.get(sale.id), locked.now);
    if (refusal) return refuseOneOf(wanted, sale, refusal);
  }
  const { stored, added } = await lockMoves(session, locked.sales, wanted);
  const campaigns = new Map([...stored, ...added].map((campaign) => [campaign.name, campaign]));
  const sales = wanted.map((sale) => ({
    ...sale,
    shared: sale.campaign === null ? null : (campaigns.get(sale.campaign) ?? sale.shared),
  }));
  const refusals = [
    ...stored.map(refuseOverCapacity),
    ...locked.supplies.map((supply) => refuseOverPromise(withSales(supply, sales))),
  ];
  const refusal = refusals.find(Boolean);
  if (refusal) return refusal;
  await Promise.all([
    ...stored.map((each) => saveCampaign(session, each)),
    ...added.map((each) => insertCampaign(session, each)),
  ]);
  return sales;
}

/** What a sale holds besides the terms that staff give it. */
const NOT_TERMS = ['id', 'itemName', 'claimed', 'unpaid', 'version', 'createdAt', 'shared', 'entries', 'reserved'];

export function recordSaleChanges(session: Session, act: Act, before: Sale[], after: Sale[]): Promise<void> {
  const stored = new Map(before.map((sale) => [sale.id, sale]));
  return recordActions(
    session,
    after.flatMap((sale) => changeOf(act, sale.id, stored.get(sale.id) ?? null, sale, NOT_TERMS)),
  );
}

/** The terms of a sale with a line decide what remains in the sales that share its capacity, so those change with it. */
async function saveAll(session: Session, act: Act, locked: LockedSales, sales: Sale[]): Promise<Sale[]> {
  await Promise.all([
    recordSaleChanges(session, act, locked.sales, sales),
    ...sales.map((sale) => saveTerms(session, sale)),
    raiseCampaignVersions(
      session,
      sales.filter((sale) => takesEntries(sale) || sale.shared?.hasLine),
    ),
  ]);
  return readSales(
    session,
    sales.map(({ id }) => id),
  );
}

export async function applyChanges(
  session: Session,
  act: Act,
  locked: LockedSales,
  changes: Partial<SaleTerms & Pick<Sale, 'quantity'>>,
): Promise<Sale[] | Refusal> {
  const named =
    changes.campaign === undefined ? {} : { campaign: await resolveOptionalCampaign(session, changes.campaign) };
  const sales = await admitSales(
    session,
    locked,
    locked.sales.map((sale) => ({ ...sale, ...changes, ...named })),
  );
  return sales instanceof Refusal ? sales : saveAll(session, act, locked, sales);
}

export function notEnded({ sales, now }: LockedSales): Sale[] {
  return sales.filter((sale) => stateOf(sale, now) !== 'ended');
}

/** An earlier end promises nothing more, so nothing can refuse it. A sale that has ended keeps its end. */
export async function endSales(session: Session, act: Act, locked: LockedSales): Promise<void> {
  await saveAll(
    session,
    act,
    locked,
    notEnded(locked).map((sale) => ({ ...sale, endsAt: new Date(locked.now) })),
  );
}
