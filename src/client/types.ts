import type { z } from 'zod';
import type { publicCampaignSchema, publicSaleSchema } from '../features/catalog/schemas.ts';
import type { drawSchema, entrySchema } from '../features/entries/schemas.ts';
import type { cartSchema, orderSchema } from '../features/ordering/schemas.ts';
import type { orderMoneySchema } from '../features/payments/schemas.ts';

export type { RefusalCode } from '../domain/refusal.ts';

export type Order = z.output<typeof orderSchema>;
export type OrderMoney = z.output<typeof orderMoneySchema>;
export type Cart = z.output<typeof cartSchema>;
export type Entry = z.output<typeof entrySchema>;
export type Draw = z.output<typeof drawSchema>;
export type PublicCampaign = z.output<typeof publicCampaignSchema>;
export type PublicSale = z.output<typeof publicSaleSchema>;

export interface Page<Row> {
  data: Row[];
  next: string | null;
}
