import { Refusal } from './refusal.ts';

export interface CampaignTerms {
  title: string | null;
  description: string | null;
  imageUrl: string | null;
  /** The most units in the live orders of all its sales together. */
  capacity: number | null;
  /** The claim whose value identifies a person, for the limit over several accounts. */
  limitBy: string | null;
}

/** What every sale of a campaign is judged by. */
export interface SharedTerms extends Pick<CampaignTerms, 'capacity' | 'limitBy'> {
  /** These two are counted only while there is a capacity, so that other campaigns pay nothing for them. */
  claimed: number;
  unpaid: number;
  /** Raised by every change of the row. */
  version: number;
  /** With a capacity: one of its sales has waiting entries or a draw to come. It is read only with a sale. */
  hasLine?: boolean;
}

export interface Campaign extends CampaignTerms, SharedTerms {
  name: string;
  /** When the capacity was first used up. */
  soldOutAt: Date | null;
  createdAt: Date;
}

export const NO_SUCH_CAMPAIGN = Refusal.missing('campaign');

/** Infinity where there is no capacity. */
export function capacityLeftOf(shared: SharedTerms | null): number {
  return shared && shared.capacity !== null ? shared.capacity - shared.claimed : Number.POSITIVE_INFINITY;
}

export function newCampaign(name: string, terms: Partial<CampaignTerms> = {}): Campaign {
  const none = { title: null, description: null, imageUrl: null, capacity: null, limitBy: null };
  return { name, ...none, ...terms, claimed: 0, unpaid: 0, version: 0, soldOutAt: null, createdAt: new Date() };
}

/** The campaign with the units of these sales added to its counts, or with a `sign` of -1 taken off them. */
export function withUnitsOf(
  campaign: Campaign,
  sales: readonly Pick<SharedTerms, 'claimed' | 'unpaid'>[],
  sign: 1 | -1,
): Campaign {
  if (campaign.capacity === null) return campaign;
  const sum = (count: 'claimed' | 'unpaid'): number =>
    sales.reduce((total, sale) => total + sign * sale[count], campaign[count]);
  return { ...campaign, claimed: sum('claimed'), unpaid: sum('unpaid') };
}

export function refuseOverCapacity(campaign: Campaign): Refusal | undefined {
  if (capacityLeftOf(campaign) >= 0) return undefined;
  const message = `must be at least ${campaign.claimed}, the units that are sold`;
  const detail = `The sales of campaign ${campaign.name} have sold ${campaign.claimed} units, which is more than a capacity of ${campaign.capacity}.`;
  return new Refusal('not_enough_stock', detail, [{ field: 'capacity', message }]);
}
