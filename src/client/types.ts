import type { z } from 'zod';
import type { publicCampaignSchema, publicSaleSchema } from '../features/catalog/schemas.ts';
import type { cartSchema, orderSchema } from '../features/ordering/schemas.ts';

export type { RefusalCode } from '../domain/refusal.ts';

export type Order = z.output<typeof orderSchema>;
export type Cart = z.output<typeof cartSchema>;
export type PublicCampaign = z.output<typeof publicCampaignSchema>;
export type PublicSale = z.output<typeof publicSaleSchema>;

export interface Page<Entry> {
  data: Entry[];
  next: string | null;
}
