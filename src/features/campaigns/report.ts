import pLimit from 'p-limit';
import { readSellOuts, sumOrdersOfCampaign, sumRefundsOfCampaign } from '../../../db/campaign-report.ts';
import type { Database } from '../../../db/database.ts';
import { readSalesOfCampaign } from '../../../db/sales.ts';
import { type CampaignReport, reportOn } from '../../domain/campaign-report.ts';
import { Refusal } from '../../domain/refusal.ts';
import { readCampaign } from './campaigns.ts';

const REPORT_MS = 2 * 60_000;

/** A report reads all of a campaign's orders, and several at once would take the pool from the buyers. */
const oneAtATime = pLimit(1);

/** It reads one snapshot and takes no lock, so it is safe during a rush. */
export function readReport(database: Database, typed: string): Promise<CampaignReport | Refusal> {
  return oneAtATime(() =>
    database.snapshot(async (session) => {
      const campaign = await readCampaign(session, typed);
      if (campaign instanceof Refusal) return campaign;
      const [sales, orders, refunds, sellOuts] = await Promise.all([
        readSalesOfCampaign(session, campaign.name),
        sumOrdersOfCampaign(session, campaign.name),
        sumRefundsOfCampaign(session, campaign.name),
        readSellOuts(session, campaign.name),
      ]);
      return reportOn({ campaign, sales, orders, refunds, sellOuts });
    }, REPORT_MS),
  );
}
