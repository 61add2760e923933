import { z } from 'zod';
import { readCampaigns } from '../../../db/campaigns.ts';
import { readItems } from '../../../db/items.ts';
import { readFirstCurrencies } from '../../../db/sales.ts';
import type { Session } from '../../../db/session.ts';
import type { Campaign } from '../../domain/campaign.ts';
import { capacityLeftOf } from '../../domain/campaign.ts';
import { entryFiguresOf } from '../../domain/draw.ts';
import { type Item } from '../../domain/item.ts';
import { availabilityOf, returnableOf, type Sale } from '../../domain/sale.ts';
import type { Sendable } from '../../http/route.ts';
import { publicSaleSchema } from './schemas.ts';

/** By name. */
export async function readCampaignsOf(session: Session, sales: Sale[]): Promise<Map<string | null, Campaign>> {
  const names = new Set(sales.flatMap(({ campaign }) => campaign ?? []));
  return new Map((await readCampaigns(session, [...names])).map((campaign) => [campaign.name, campaign]));
}

/** Sales as anyone may see them. */
export async function toPublicSales(
  session: Session,
  sales: Sale[],
  campaigns: ReadonlyMap<string | null, Campaign>,
  now: number,
): Promise<(Sendable<z.output<typeof publicSaleSchema>> & { id: string })[]> {
  if (sales.length === 0) return [];
  const items = await readItems(session, [...new Set(sales.map(({ sku }) => sku))]);
  const bySku = new Map(items.map((item) => [item.sku, item]));
  const priced = items.filter(({ listPrice }) => listPrice !== null).map(({ sku }) => sku);
  // An item's list price names no currency, so it is taken to be in that of the item's first sale.
  const currencies = await readFirstCurrencies(session, priced);
  return sales.map((sale) => {
    const { sku, name, description, imageUrl, listPrice: itemListPrice } = bySku.get(sale.sku) as Item;
    const listPrice = sale.listPrice ?? (currencies.get(sku) === sale.currency ? itemListPrice : null);
    const { shared } = sale;
    const campaign = campaigns.get(sale.campaign);
    return {
      id: sale.id,
      item: { sku, name, description, imageUrl, listPrice },
      price: sale.price,
      listPrice,
      currency: sale.currency,
      quantity: sale.quantity,
      ...availabilityOf(sale, now),
      unpaid: sale.unpaid,
      returnable: returnableOf(sale),
      startsAt: sale.startsAt,
      endsAt: sale.endsAt,
      limitPerBuyer: sale.limitPerBuyer,
      maxAbandonedOrders: sale.maxAbandonedOrders,
      payWithinSeconds: sale.payWithinSeconds,
      campaign: sale.campaign,
      campaignTitle: campaign?.title ?? null,
      campaignImageUrl: campaign?.imageUrl ?? null,
      capacity:
        shared && shared.capacity !== null ? { total: shared.capacity, remaining: capacityLeftOf(shared) } : null,
      gate: sale.gate,
      shippingRate: sale.shippingRate,
      shippingCountries: sale.shippingCountries,
      waitlist: sale.waitlist,
      draw: sale.draw,
      ...entryFiguresOf(sale, now),
      options: sale.options,
      requireCode: sale.requireCode,
      earlyAccess: sale.earlyAccess.map(({ startsAt, requireCode, requireClaims }) => ({
        startsAt,
        requireCode,
        requiresClaims: requireClaims !== null,
      })),
    };
  });
}
