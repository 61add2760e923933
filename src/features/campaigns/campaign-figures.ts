import type { z } from 'zod';
import { type CampaignFigures, readCampaignFigures } from '../../../db/campaigns.ts';
import type { Database } from '../../../db/database.ts';
import type { Campaign } from '../../domain/campaign.ts';
import type { SaleState } from '../../domain/sale.ts';
import type { Sendable } from '../../http/route.ts';
import type { campaignSchema } from './schemas.ts';

export type ShownCampaign = Sendable<z.output<typeof campaignSchema>>;
type Figures = Omit<CampaignFigures, 'campaign'>;

const NO_SALES: Figures = {
  saleCount: 0,
  quantity: 0,
  claimed: 0,
  unpaid: 0,
  unsold: 0,
  started: 0,
  upcoming: 0,
  paused: 0,
  onSale: 0,
};

function stateOf({ saleCount, started, upcoming, paused, onSale }: Figures, capacityLeft: number): SaleState {
  if (onSale > 0 && capacityLeft > 0) return 'open';
  if (upcoming > 0 || saleCount === 0) return 'upcoming';
  if (paused > 0) return 'paused';
  return started > 0 ? 'sold_out' : 'ended';
}

export async function withFigures(database: Database, campaigns: Campaign[]): Promise<ShownCampaign[]> {
  const all = await database.use((session) =>
    readCampaignFigures(
      session,
      campaigns.map(({ name }) => name),
    ),
  );
  return campaigns.map((campaign) => {
    const figures = all.find((each) => each.campaign === campaign.name) ?? NO_SALES;
    const { saleCount, paused, quantity, claimed, unpaid, unsold } = figures;
    const capacity = campaign.capacity ?? Number.POSITIVE_INFINITY;
    const capacityLeft = Math.max(0, capacity - claimed);
    return {
      ...campaign,
      saleCount,
      pausedCount: paused,
      quantity: Math.min(quantity, capacity),
      claimed,
      unpaid,
      remaining: Math.min(unsold, capacityLeft),
      state: stateOf(figures, capacityLeft),
    };
  });
}
